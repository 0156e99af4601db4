"""What background work has yet to write to the items of version 0.1.0. The upgrade fills these, and nothing else."""

from django.db import models

from queues.models.fields import UNCHECKED, RowIdField


class BatchBackfill(models.Model):
    """A follow-up whose batch is not yet on its `Item`, nor on its finished row. `FollowUpCount` has counted it."""

    item = RowIdField("queues.Item", primary_key=True, related_name="+", **UNCHECKED)
    queue = models.ForeignKey("queues.Queue", related_name="+", **UNCHECKED)
    batch = models.ForeignKey("queues.Batch", related_name="+", **UNCHECKED)


class FailureKindBackfill(models.Model):
    """A queue's exceptions that have no kind of failure yet: those before this, by when they failed and then by id."""

    queue = models.OneToOneField("queues.Queue", models.CASCADE, primary_key=True, related_name="+")
    before_time = models.BigIntegerField()
    before_item = models.BigIntegerField()
