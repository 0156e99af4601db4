"""How far batches have got, in their own queue and in those that their follow-ups reached."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Min, QuerySet, Sum

from queues.domain import states
from queues.models import Batch, BatchBackfill, FinishedItem, FollowUpCount, OpenItem, Queue
from queues.models.state_count import Counts

# An item in one of these goes no further unless a person acts.
STOPPED = (states.EXCEPTION, states.UNKNOWN, states.AWAITING_APPROVAL, states.ON_HOLD, states.CANCELLED)


def _finished(counts: Counts) -> int:
    return sum(counts[state] for state in states.FINISHED)


class BatchProgress(NamedTuple):
    batch: Batch
    # Its own items, without follow-ups.
    counts: Counts

    @property
    def state(self) -> str:
        return "finished" if self.batch.finished_at else "working" if self.batch.closed_at else "loading"

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def removed(self) -> int:
        """Those that are counted, but that retention or erasure has removed."""
        return sum(self.batch.removed.values())

    @property
    def finished(self) -> int:
        return _finished(self.counts)


class Stage(NamedTuple):
    """A batch's items in one queue."""

    queue_id: int
    queue: str
    counts: Counts

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def finished(self) -> int:
        return _finished(self.counts)


def of(batches: Sequence[Batch]) -> list[BatchProgress]:
    counts = {batch.id: dict.fromkeys(states.ALL, 0) | batch.removed for batch in batches}
    kept = [(batch.id, *each) for batch in batches if batch.kept_counts for each in batch.count_from_kept().items()]
    counted = Batch.count_items([batch.id for batch in batches if batch.kept_counts is None])
    for batch_id, state, count in kept + counted:
        counts[batch_id][state] += count
    return [BatchProgress(batch, counts[batch.id]) for batch in batches]


def stages(progresses: Sequence[BatchProgress], visible: QuerySet[Queue]) -> list[list[Stage]]:
    """For each batch, its own queue and then the `visible` ones, in the order in which its items reached them."""
    by_batch = {
        batch.id: defaultdict(lambda: dict.fromkeys(states.ALL, 0), {batch.queue_id: dict(counts)})
        for batch, counts in progresses
    }
    shares = FollowUpCount.objects.filter(batch__in=by_batch).values_list("batch", "queue", "state")
    for batch_id, queue_id, state, count, _first in shares.annotate(Sum("items"), first=Min("first_item")).order_by(
        "first"
    ):
        by_batch[batch_id][queue_id][state] += count
    queue_ids = {queue_id for by_queue in by_batch.values() for queue_id in by_queue}
    names = dict(visible.filter(id__in=queue_ids).values_list("id", "name"))
    return [
        [Stage(queue_id, names[queue_id], counts) for queue_id, counts in by_queue.items() if queue_id in names]
        for by_queue in by_batch.values()
    ]


def follow_up_total(batch_id: int) -> int | None:
    """None if it never had one."""
    return FollowUpCount.objects.filter(batch=batch_id).aggregate(total=Sum("items"))["total"]


def stopped_ids(batch: Batch, shown: Sequence[Stage], limit: int) -> list[int]:
    """Some of the items in a `STOPPED` state, those that most need a person first."""
    found: dict[int, None] = {}
    unwritten = BatchBackfill.objects.filter(batch=batch.id)
    unwritten_in = set(unwritten.values_list("queue", flat=True).distinct())
    for state, stage in ((state, stage) for state in STOPPED for stage in shown if stage.counts[state]):
        in_state = (FinishedItem if state in states.FINISHED else OpenItem).objects.filter(state=state)
        own = [in_state.filter(batch=batch.id)] if stage.queue_id == batch.queue_id else []
        follow_ups = [in_state.filter(origin_batch=batch.id, queue=stage.queue_id)]
        if stage.queue_id in unwritten_in:
            listed = unwritten.filter(queue=stage.queue_id).values("item")
            # First, since background work moves them from this to the other.
            follow_ups.insert(0, in_state.filter(origin_batch=None, item__in=listed))
        for items in (*own, *follow_ups):
            found |= dict.fromkeys(sorted(items.values_list("item", flat=True)[: limit - len(found)]))
    return list(found)
