"""Removes what a queue has kept for longer than its retention, in steps between which bots work."""

import time
from contextlib import suppress
from functools import partial

from django.db.models import F, Q, QuerySet
from django.db.transaction import atomic

from queues.access.authorization import QueueAccess, Right
from queues.common import clock, codec
from queues.common.errors import NotFound
from queues.common.isolation import Failures
from queues.domain import flags, states
from queues.engine.core import transaction
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.privacy import old_audit_events, purge, reencryption, typed_traces
from queues.engine.rules import removed_keys
from queues.models import AuditEvent, Batch, FinishedItem, Import, Queue
from queues.operations import jobs
from queues.operations.imports import row_removal, rows_of_items
from queues.operations.logs import upkeep as log_upkeep
from queues.queries import sizes
from queues.storage import encryption

STEP = 500
_EVENT = "queue.retention_applied"
# The next round of housekeeping carries on, so one large queue keeps neither the others nor other tasks waiting.
_SECONDS_A_QUEUE = 20


def _cutoff(days: int) -> int:
    return clock.now() - days * clock.DAY


def due(queue_id: int, days: int) -> QuerySet[FinishedItem]:
    old = FinishedItem.objects.filter(queue=queue_id, state__in=states.FINISHED, updated_at__lt=_cutoff(days))
    return old.exclude(flags__in=flags.values_with(flags.DOUBLE_WORK))


def would_delete(target: QueueAccess, days: int) -> int:
    return due(target.require(Right.MANAGE).id, days).count()


def apply_everywhere() -> None:
    queues = Queue.objects.exclude(state=Queue.State.DELETED).filter(retention_days__isnull=False)
    # A backup may have been restored for the very items that are due, so they stay until the queue is resumed.
    queue_ids = queues.filter(restored_from=None).values_list("id", flat=True)
    with Failures() as failures:
        for queue_id in queue_ids:
            with failures.isolated(f"Retention in queue {queue_id}"), suppress(NotFound):
                jobs.in_steps(partial(_step, queue_id, time.monotonic() + _SECONDS_A_QUEUE))


def _step(queue_id: int, until: float) -> bool:
    # Looked at first without the lock, since mostly nothing is due.
    queue = transaction.current_queue(queue_id)
    days = queue.retention_days
    if not days or time.monotonic() > until or reencryption.is_masking(queue):
        return False
    # A file of history may have several rows of one key, and the later ones are judged by the earlier.
    if Import.objects.filter(queue=queue_id, state=Import.State.RUNNING, by_state__isnull=False).exists():
        return False
    if due(queue_id, days).exists():
        return _delete_some(queue_id, days)
    return _clear_the_rest(queue_id, days)


def _delete_some(queue_id: int, days: int) -> bool:
    with transaction.exclusive(queue_id) as unit:
        if unit.queue.retention_days == days and not reencryption.is_masking(unit.queue):
            item_ids = sizes.in_step(list(due(queue_id, days).values_list("item", flat=True)[:STEP]))
            rows = list(unit.load(item_ids, finished_too=True).values())
            removed_keys.remember(unit, rows)
            purge.purge_items(unit, rows)
            _count_in_audit_log(unit, len(rows))
    return True


def _count_in_audit_log(unit: UnitOfWork, count: int) -> None:
    """One event counts for a day, since a busy queue has something due every minute."""
    recent = AuditEvent.objects.filter(action=_EVENT, at__gt=unit.now - clock.DAY).alias(of=F("queue") + 0)
    if event := recent.filter(of=unit.queue.id).first():
        count += codec.loads(encryption.decrypt(event.after or ""))["items"]
        recent.filter(id=event.id).update(after=codec.dumps({"items": count}))
    else:
        unit.audit(None, _EVENT, after={"items": count})


def _clear_the_rest(queue_id: int, days: int) -> bool:
    cutoff = _cutoff(days)
    if _sweep_an_upload(queue_id, cutoff) or log_upkeep.delete_some_before(queue_id, cutoff):
        return True
    bulk_actions = typed_traces.uncleared_bulk_actions(queue_id).filter(finished_at__lt=cutoff)
    if not (bulk_actions.exists() or old_audit_events.has_any(queue_id, cutoff)):
        return False
    with transaction.exclusive(queue_id) as unit:
        if unit.queue.retention_days == days:
            typed_traces.clear_bulk_actions(queue_id, list(bulk_actions[:100]))
            old_audit_events.clear_some(queue_id, cutoff)
    return True


def _sweep_an_upload(queue_id: int, cutoff: int) -> bool:
    """Once a day, since a file is written anew each time, and at once when its last item has gone."""
    now = clock.now()
    is_due = Q(swept_at=None) | Q(swept_at__lte=now - clock.DAY) | ~Batch.has_own_items("batch")
    uploads = Import.objects.filter(is_due, queue=queue_id, erased_at=None, finished_at__lt=cutoff)
    if (job_id := uploads.values_list("id", flat=True).first()) is None:
        return False
    row_removal.until_settled(job_id, rows_of_items.erase_those_gone)
    with atomic():
        Import.objects.filter(id=job_id).update(swept_at=now)
    return True
