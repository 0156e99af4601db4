from django.db import models

from queues.models.fields import UNCHECKED, ExactTextField


class TakenKey(models.Model):
    """A key that no other item of its queue may have. It is a salted digest, so it can outlive the item."""

    pk = models.CompositePrimaryKey("queue", "digest")
    queue = models.ForeignKey("queues.Queue", related_name="+", **UNCHECKED)
    digest = ExactTextField()
    item_id = models.BigIntegerField(db_index=True)
