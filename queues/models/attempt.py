from django.db import models

from queues.models.fields import UNCHECKED, InstantField


class Attempt(models.Model):
    """A claim that has ended. The one still running is on the item's `progress`."""

    pk = models.CompositePrimaryKey("item", "number")
    item = models.ForeignKey("queues.Item", related_name="ended_attempts", **UNCHECKED)
    number = models.IntegerField()
    queue = models.ForeignKey("queues.Queue", related_name="+", **UNCHECKED)
    account = models.ForeignKey("queues.Account", related_name="+", **UNCHECKED)
    lease = models.BigIntegerField()
    started_at = InstantField()
    ended_at = InstantField()
    outcome = models.TextField()
    worker = models.TextField(null=True)
    # "system" or "business", for an exception.
    kind = models.TextField(null=True)
    reason = models.TextField(null=True)
    # A digest of what the bot reported, to tell a repeat from a different result.
    fingerprint = models.BigIntegerField(null=True)
    # What the bot reported after it had lost the lease: the work may have been done twice.
    late_outcome = models.TextField(null=True)
