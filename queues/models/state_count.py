from collections.abc import Iterable, Sequence

from django.db import models

from queues import db
from queues.domain import states
from queues.models.fields import UNCHECKED

Counts = dict[str, int]

_COLUMNS = ", ".join(f'CAST(sum("{state}") AS bigint)' for state in states.ALL)
SUMS = f"SELECT queue_id, {_COLUMNS} FROM queues_tally WHERE queue_id {db.among('$1')} GROUP BY queue_id"


class StateCount(models.Model):
    """A share of a queue's counts, written with the change that it counts.

    One row a queue would make bots wait for each other's commits, so each connection writes its own slot.
    """

    pk = models.CompositePrimaryKey("queue", "slot")
    queue = models.ForeignKey("queues.Queue", related_name="+", **UNCHECKED)
    slot = models.SmallIntegerField()

    pending = models.BigIntegerField()
    locked = models.BigIntegerField()
    retrying = models.BigIntegerField()
    staged = models.BigIntegerField()
    deferred = models.BigIntegerField()
    on_hold = models.BigIntegerField()
    awaiting_approval = models.BigIntegerField(default=0)
    unknown = models.BigIntegerField()
    completed = models.BigIntegerField()
    exception = models.BigIntegerField()
    cancelled = models.BigIntegerField()

    # For waiting claims: how often a pending item has been written, and when the queue last changed.
    offered = models.BigIntegerField(default=0)
    changed_at = models.BigIntegerField(default=0)

    class Meta:
        db_table = "queues_tally"

    @staticmethod
    def counts(queue_ids: Iterable[int]) -> dict[int, Counts]:
        counts = {queue_id: dict.fromkeys(states.ALL, 0) for queue_id in queue_ids}
        return counts | StateCount.by_queue(db.query(SUMS, db.id_list(counts)))

    @staticmethod
    def by_queue(sums: Iterable[Sequence[int]]) -> dict[int, Counts]:
        return {queue_id: dict(zip(states.ALL, numbers, strict=True)) for queue_id, *numbers in sums}
