"""The second half of a withdrawal: the batch's follow-ups, in whichever queues they are."""

from collections import defaultdict

from queues.engine.actions import repair, withdrawal
from queues.engine.core import action_types, audit_groups
from queues.engine.core.transaction import Transaction
from queues.engine.core.unit_of_work import UnitOfWork
from queues.models import BatchBackfill, BulkAction, FollowUpCount, Item


def hold(txn: Transaction, job: BulkAction, batch_id: int) -> dict[int, UnitOfWork]:
    """Locks every stage, and keeps the batch's items there from bots. Returns nothing if the job has stopped."""
    units: dict[int, UnitOfWork] = {}
    # A bot may begin another stage until all those that could feed it are locked.
    while missing := {job.queue_id, *FollowUpCount.queue_ids(batch_id)} - units.keys():
        units |= {queue_id: txn.enter(queue_id, exclusive=True) for queue_id in sorted(missing)}
    job.refresh_from_db(fields=["state", "follow_ups_after"])
    if job.state != BulkAction.State.RUNNING:
        return {}
    for unit in units.values():
        withdrawal.begin(unit, job.id, batch_id)
    return units


def step(txn: Transaction, job: BulkAction, action: action_types.Withdraw, size: int) -> bool:
    """Returns whether more is left. A follow-up has a higher id than its parent, so one pass by id reaches all."""
    if not (units := hold(txn, job, action.batch)):
        return False
    ahead = Item.objects.filter(batch=action.batch, id__gt=job.follow_ups_after).order_by("id")
    queue_ids = FollowUpCount.queue_ids(action.batch)
    unwritten = BatchBackfill.objects.filter(batch=action.batch, queue__in=queue_ids, item__gt=job.follow_ups_after)
    found = list(unwritten.order_by("item_id").values_list("item", "queue")[:size])
    for queue_id in queue_ids:
        found += ahead.filter(queue=queue_id).values_list("id", "queue")[:size]
    found = sorted(found)[:size]
    is_last = len(found) < size
    if (fitting := len(repair.in_step(action, [item_id for item_id, _queue in found]))) < len(found):
        found, is_last = found[:fitting], False
    by_queue = defaultdict(list)
    for item_id, queue_id in found:
        by_queue[queue_id].append(item_id)
    for queue_id, item_ids in by_queue.items():
        with units[queue_id].audit_together(audit_groups.of_bulk_action(job.id), about={"bulk_action": job.id}):
            repair.apply(units[queue_id], job.account_id, action, item_ids)
    if found:
        BulkAction.objects.filter(id=job.id).update(follow_ups_after=found[-1][0])
    if is_last:
        for queue_id in units.keys() - {job.queue_id}:
            del units[queue_id].flow.withdrawing[job.id]
    return not is_last
