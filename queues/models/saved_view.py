from django.db import models


class SavedView(models.Model):
    """A name for a filter, an order and a choice of columns."""

    queue = models.ForeignKey("queues.Queue", models.CASCADE, related_name="saved_views")
    account = models.ForeignKey("queues.Account", models.CASCADE, related_name="+")
    name = models.TextField()
    name_key = models.TextField()
    shared = models.BooleanField(default=False)
    # `operations.saved_views.Layout`, as JSON.
    layout = models.TextField()
