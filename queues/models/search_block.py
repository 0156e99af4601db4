from django.db import models
from django.db.models import Q

from queues.models.fields import UNCHECKED


class SearchBlock(models.Model):
    """The values of a queue's items in a range of ids, by which a search passes over the range unread."""

    queue = models.ForeignKey("queues.Queue", related_name="+", **UNCHECKED)
    first_id = models.BigIntegerField()
    last_id = models.BigIntegerField()
    # Given out before the items are read, and withdrawn when one of them changes.
    ticket = models.BigIntegerField(null=True)
    is_due = models.BooleanField(default=True)
    # Each distinct line of `Item.search`. Null rules nothing out. Last, as SQLite reads a row from its start.
    lines = models.TextField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["queue", "last_id", "first_id"], name="search_block_by_range"),
            models.Index(fields=["queue"], condition=Q(is_due=True), name="search_block_due"),
        ]
