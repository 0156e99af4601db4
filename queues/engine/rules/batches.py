"""Opening, closing, finishing and settling batches."""

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from queues.access.authorization import Actor, QueueAccess, Right
from queues.common import text
from queues.common.errors import Conflict, Forbidden, Invalid, NotFound
from queues.engine.core.requests import Add, NewBatch
from queues.engine.core.unit_of_work import UnitOfWork
from queues.models import Batch, BatchBackfill, FinishedItem, Flow, FollowUpCount, Item, OpenItem, Queue, StateCount
from queues.models.flow import FlowState
from queues.models.state_count import Counts
from queues.queries import wait_reasons

# Counting so many items takes a few milliseconds.
LARGE = 30_000
_AT_ONCE = 1_000


def open_batch(unit: UnitOfWork, account_id: int, name: str) -> Batch:
    return Batch.objects.create(
        queue_id=unit.queue.id, name=text.storable(name), created_by_id=account_id, created_at=unit.now
    )


def close(unit: UnitOfWork, batch_id: int) -> None:
    """No add is in flight under the queue's exclusive lock, so none can slip in behind this."""
    unit.require_exclusive()
    is_large = Item.objects.filter(batch=batch_id, queue=unit.queue.id)[LARGE:].exists()
    Batch.objects.filter(id=batch_id, closed_at=None).update(closed_at=unit.now, is_large=is_large)


def finish_unannounced(unit: UnitOfWork, batch_id: int) -> None:
    """For a closed batch whose items all arrived finished."""
    ready_to_finish().filter(id=batch_id).update(finished_at=unit.now, has_finished_before=True, settled_at=unit.now)


def is_loading(batch_id: int) -> bool:
    return Batch.objects.filter(id=batch_id, closed_at=None).exists()


def not_found() -> NotFound:
    return NotFound(_("The batch was not found."), code="batch_not_found")


def may_control(actor: Actor, target: QueueAccess, batch: Batch) -> bool:
    return Right.REPAIR in target.rights or (batch.created_by_id == actor.id and Right.ADD in target.rights)


def require_control(actor: Actor, target: QueueAccess, batch: Batch) -> None:
    if not may_control(actor, target, batch):
        raise Forbidden(_("Only the account that made this batch, or an owner of its queue, can change it."))


def for_add(unit: UnitOfWork, actor: Actor, target: QueueAccess, request: Add) -> int | None:
    """The batch that a request's items join, closed if the request is its last."""
    if request.batch is None:
        if request.close_batch:
            raise Invalid.at("/close_batch", _("Name the batch to close."))
        return None
    if isinstance(request.batch, NewBatch):
        batch, closing = open_batch(unit, actor.id, request.batch.name), request.close_batch is not False
    else:
        found = Batch.objects.filter(id=request.batch, queue=target.id).first()
        if found is None:
            raise not_found().under("batch")
        batch, closing = found, bool(request.close_batch)
        require_control(actor, target, batch)
        if batch.closed_at:
            raise Conflict.at("/batch", _("This batch is closed and takes no more items."), code="batch_closed")
    if closing:
        close(unit, batch.id)
    return batch.id


def ready_to_finish() -> QuerySet[Batch]:
    closed = Batch.objects.filter(closed_at__isnull=False, finished_at=None)
    return closed.exclude(Exists(OpenItem.objects.filter(batch=OuterRef("id"))))


def ready_to_settle() -> QuerySet[Batch]:
    finished = Batch.objects.filter(finished_at__isnull=False, settled_at=None)
    return finished.exclude(Exists(OpenItem.objects.filter(origin_batch=OuterRef("id"))))


def queues_with_ready(**which: int) -> set[int]:
    """The queues that have a batch to finish or settle."""
    finishing, settling = (
        ready.filter(**which).values_list("queue") for ready in (ready_to_finish(), ready_to_settle())
    )
    return {queue_id for (queue_id,) in finishing.union(settling)}


def _finish_ready(unit: UnitOfWork) -> None:
    """This looks after the results have committed, so two last items that finish together are both seen."""
    unit.require_exclusive()
    unit.flush()
    in_doubt = _in_doubt(unit.queue, unit.flow, unit.counts())
    for batch in ready_to_finish().filter(queue=unit.queue.id).exclude(id__in=in_doubt):
        Batch.objects.filter(id=batch.id).update(finished_at=unit.now, has_finished_before=True)
        if not batch.has_finished_before:
            unit.audit(None, "batch.finished", after={"batch": batch.id, "name": batch.name})


def settle_ready(unit: UnitOfWork) -> None:
    """Finishes batches, then settles them. The queue's lock lets one server do so. Later stages are not locked."""
    _finish_ready(unit)
    ready = ready_to_settle().filter(queue=unit.queue.id)
    # Whoever reopens an item holds its batch's row, so with that row locked a second look misses no open item.
    locked = list(ready.select_for_update(skip_locked=True, no_key=True).values_list("id", flat=True)[:_AT_ONCE])
    found = list(ready.filter(id__in=locked).order_by("id"))
    in_doubt = _in_doubt_in_stages(found)
    for batch in found:
        if batch.id not in in_doubt:
            Batch.objects.filter(id=batch.id).update(settled_at=unit.now)
            unit.audit(None, "batch.settled", after={"batch": batch.id, "name": batch.name})


def _in_doubt_in_stages(batches: list[Batch]) -> set[int]:
    stages = FollowUpCount.objects.filter(batch__in=batches).values("queue")
    found: set[int] = set()
    for flow in Flow.objects.filter(queue__in=stages, queue__forgive_outage_failures=True).select_related("queue"):
        found |= _in_doubt(flow.queue, flow.state, StateCount.counts([flow.queue_id])[flow.queue_id])
    return found


def _in_doubt(queue: Queue, flow: FlowState, counts: Counts) -> set[int]:
    """Batches with a failure in this queue that the outage guard may yet take back."""
    if flow.guard is None or not queue.forgives_failures or wait_reasons.is_drained(counts):
        return set()
    item_ids = [failure.item_id for failure in flow.guard.failures if failure.retryable and not failure.target_was_up]
    failed = FinishedItem.objects.filter(item__in=item_ids).values_list("batch", "origin_batch")
    unwritten = BatchBackfill.objects.filter(item__in=item_ids).values_list("batch", flat=True)
    # In this order, since background work moves the batch from the first to the second.
    return {*unwritten} | {own or origin for own, origin in failed if own or origin}
