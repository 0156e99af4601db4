from django.db import models

from queues.models.fields import UNCHECKED, InstantField
from queues.models.job import Job


class Erasure(Job):
    """Finds a text in an owner's queues, waits for their word, erases it, and looks again."""

    class Phase(models.TextChoices):
        FINDING = "finding"
        ERASING = "erasing"
        CHECKING = "checking"

    queue = None  # type: ignore[assignment]
    queue_ids = models.JSONField()
    # Encrypted if one of the queues is encrypted. Emptied in the transaction that ends the job.
    text = models.TextField()
    phase = models.CharField(max_length=10, choices=Phase, default=Phase.FINDING)
    near_matches = models.BooleanField(default=False)
    # When it began to wait for its confirmation.
    found_at = InstantField(null=True)

    # How far a look has come: the kind of place, the queue's position by id, and the last id of that kind in it.
    queues_done = models.IntegerField(default=0)
    kind = models.TextField(default="")
    after = models.BigIntegerField(default=0)

    found = models.BigIntegerField(default=0)
    # Empty until a look has been through everything with nothing more to erase.
    left = models.BigIntegerField(null=True)


class Finding(models.Model):
    """A place that has an erasure's text. It holds ids and codes, never a value."""

    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="findings", db_index=False)
    # From the second look.
    is_left = models.BooleanField(default=False)
    queue = models.ForeignKey("queues.Queue", related_name="+", **UNCHECKED)
    kind = models.TextField()
    # The id in the table of its kind.
    target = models.BigIntegerField()
    item = models.ForeignKey("queues.Item", null=True, related_name="+", **UNCHECKED)
    parts = models.JSONField()
    is_near = models.BooleanField()
    keep = models.BooleanField(default=False)
    # Why it was not erased.
    why = models.TextField(default="")

    class Meta:
        indexes = [
            models.Index(fields=["erasure", "is_left", "id"], name="finding_in_order"),
            models.Index(fields=["erasure", "kind", "target"], name="finding_by_target"),
        ]
