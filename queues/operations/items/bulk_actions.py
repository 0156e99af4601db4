"""One action on many items, as a job. The items are fixed when it is asked for, and each is reached once."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import msgspec
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues.access import authorization
from queues.access.authorization import Actor, QueueAccess, Right
from queues.common import clock, codec, limits
from queues.common.chunks import in_parts
from queues.common.errors import Conflict, Forbidden, NotFound
from queues.common.isolation import after_commit
from queues.domain import flags
from queues.domain.masks import masked_filters
from queues.engine.actions import follow_up_withdrawal, repair, withdrawal
from queues.engine.core import action_types, audit_groups, idempotency, transaction
from queues.engine.privacy import erasure, protection, secret_masks
from queues.models import AuditEvent, BulkAction, BulkStep
from queues.operations import jobs
from queues.operations.items.bulk_selection import Choice, Chosen
from queues.operations.privacy import erasure_traces
from queues.queries import value_digests
from queues.queries.items import batch_progress, flag_counts, item_authors, listing

# Bots wait while a step runs. It has fewer items if they are large.
STEP = 1_000
# A job of this size takes less time than its wait for a tick and a worker would. An erasure is slower.
AT_ONCE = 10_000
# Large items take more steps than their number suggests. After this many more, the rest is left to a worker.
_SPARE_STEPS = 20
_CONFIRM_WITHIN = clock.HOUR
_decode_action = msgspec.json.Decoder(action_types.ForMany | action_types.Withdraw).decode


def request(
    actor: Actor,
    target: QueueAccess,
    action: action_types.Action,
    choice: Choice,
    *,
    confirmed: bool = True,
    key: idempotency.IdempotencyKey | None = None,
) -> BulkAction:
    """An unconfirmed job only counts its items, and waits for `confirm`."""
    queue = transaction.current_queue(authorization.queue_by_id(actor, target.id, action.needs).id)
    repair.check(queue, action)
    action = secret_masks.masked_action(secret_masks.for_sender(actor, target, queue), action)
    selected_at = clock.now()
    chosen = Chosen(actor, queue, choice, action)
    item_ids = list(chosen.item_ids())
    # The filter of an erasure names what is to be erased.
    is_erasure, masker = isinstance(action, action_types.Erase), value_digests.QueueMasker(queue)
    wanted = None if is_erasure else msgspec.to_builtins(choice.filter)
    kept_filter = wanted and masked_filters.of_filter(masker, wanted)
    job = BulkAction(
        queue_id=queue.id,
        account_id=actor.id,
        token_issuer_id=item_authors.token_issuer(actor),
        state=BulkAction.State.NEEDS_INPUT,
        created_at=selected_at,
        action=_stored(protection.without_quotes(queue, action)),
        states=chosen.states,
        total=len(item_ids) + len(chosen.unmatched_ids),
        choice=codec.dumps({"filter": kept_filter, "keys": len(choice.keys or []), "ids": len(choice.ids or [])}),
        unmatched_keys=codec.dumps(chosen.unmatched_keys if is_erasure else masker.keys(chosen.unmatched_keys)),
    )
    _note_skipped(job, ((item_id, "gone") for item_id in chosen.unmatched_ids))
    steps = list(in_parts(item_ids if confirmed else _without_skipped(job, action, item_ids), STEP))
    with atomic():
        if not (job_id := idempotency.lookup(key)):
            transaction.hold(queue.id)
            job.save()
            job_id = job.id
            BulkStep.objects.bulk_create(BulkStep(bulk_action_id=job_id, item_ids=ids) for ids in steps)
            idempotency.store(key, job_id)
    job = find(actor, job_id)
    return confirm(actor, job_id) if confirmed and job.state == job.State.NEEDS_INPUT else job


def _without_skipped(job: BulkAction, action: action_types.Action, item_ids: list[int]) -> list[int]:
    """Decided now, so that an item which was shown as skipped is not taken if it changes before the confirmation."""
    found = listing.states_of(item_ids)
    skipped = {item_id: code for item_id, state in found if (code := repair.why_not_in(state, action, job.states))}
    if repair.waits_for_check(action, in_bulk=True):
        unchecked = flag_counts.ids_with(job.queue_id, flags.DOUBLE_WORK).intersection(item_ids)
        skipped = dict.fromkeys(sorted(unchecked), "double_work") | skipped
    if isinstance(action, action_types.Retry):
        skipped = dict.fromkeys(sorted(flag_counts.among(item_ids, flags.IMPORTED)), "imported") | skipped
    _note_skipped(job, skipped.items())
    return [item_id for item_id in item_ids if item_id not in skipped]


def _stored(action: action_types.Action) -> str:
    return codec.to_stored(msgspec.to_builtins(action))


def action_of(job: BulkAction) -> action_types.AnyAction:
    return _decode_action(job.action)


def shown_action(job: BulkAction) -> action_types.Action:
    """By today's marks and items."""
    masked = masked_filters.of_bulk_action(value_digests.for_reading(job.queue), codec.loads(job.action))
    return _decode_action(codec.dumps(masked))


def shown_keys(job: BulkAction) -> list[str]:
    """The pasted keys that matched no item."""
    keys = codec.loads(job.unmatched_keys)
    return keys and value_digests.for_reading(job.queue).keys(keys)


def find(actor: Actor, job_id: int) -> BulkAction:
    job = BulkAction.objects.select_related("queue", "account").filter(id=job_id).first()
    missing = NotFound(_("The bulk action was not found."), code="bulk_action_not_found")
    authorization.queue_holding(actor, job.queue_id if job else None, Right.SEE, missing)
    assert job is not None
    return job


def ids_ahead(job: BulkAction) -> list[int]:
    """The items that the job has yet to reach."""
    return [each for step in job.steps.all() for each in step.item_ids]


def states_ahead(job: BulkAction) -> Counter[str]:
    return Counter(state for _id, state in listing.states_of(ids_ahead(job)))


def confirm(actor: Actor, job_id: int) -> BulkAction:
    """Confirming again changes nothing. A small job is done before this returns."""
    job = find(actor, job_id)
    authorization.queue_by_id(actor, job.queue_id, action_of(job).needs)
    if job.account_id != actor.id:
        raise Forbidden(_("Only the account that asked for a bulk action can confirm it."))
    if job.state == BulkAction.State.FAILED:
        raise Conflict(job.detail)
    is_erasure = isinstance(action_of(job), action_types.Erase)
    withdrawn_follow_ups = _follow_ups_of(action_of(job))
    is_small = job.total + (withdrawn_follow_ups or 0) <= (STEP if is_erasure else AT_ONCE)
    # Alone, since an erasure may be taking values out of this job, which must not return in its event.
    with transaction.exclusive(job.queue_id) as unit:
        taken, job = [], find(actor, job_id)
        if BulkAction.objects.filter(id=job_id, state=job.State.NEEDS_INPUT).update(state=job.State.RUNNING):
            taken = jobs.take_waiting(BulkAction, id=job_id) if is_small else []
            after = {"bulk_action": job_id, "items": job.total, **codec.loads(job.action), **codec.loads(job.choice)}
            after = masked_filters.of_bulk_action(value_digests.QueueMasker(unit.queue), after)
            key = audit_groups.of_bulk_action(job_id)
            AuditEvent.record(
                actor.id, AuditEvent.BULK_ACTION, job.queue.name, queue_id=job.queue_id, after=after, group_key=key
            )
            if isinstance(action := action_of(job), action_types.Withdraw):
                withdrawal.begin(unit, job_id, action.batch)
            if is_erasure:
                erasure.erase_keys(unit, codec.loads(job.unmatched_keys))
    with after_commit(f"Bulk action {job_id}"):
        if withdrawn_follow_ups and isinstance(action := action_of(job), action_types.Withdraw):
            transaction.run(partial(follow_up_withdrawal.hold, job=job, batch_id=action.batch))
        for _id, turn in taken:
            _run_briefly(job_id, turn, job.total // STEP + _SPARE_STEPS)
    confirmed = find(actor, job_id)
    # An erasure no longer stores them, so this is the last time that they can be reported.
    confirmed.unmatched_keys = job.unmatched_keys
    return confirmed


def _follow_ups_of(action: action_types.Action) -> int | None:
    return batch_progress.follow_up_total(action.batch) if isinstance(action, action_types.Withdraw) else None


def _withdraw_follow_ups(job: BulkAction) -> bool:
    """Returns whether more is left. They come after the batch's own items, which until then can still add some."""
    action = action_of(job)
    if not isinstance(action, action_types.Withdraw):
        return False
    if job.steps.exists():
        return True
    if _follow_ups_of(action) is None:
        return False
    return transaction.run(lambda txn: follow_up_withdrawal.step(txn, job, action, STEP))


def stop(actor: Actor, job_id: int) -> BulkAction:
    """What is done stays done."""
    job = find(actor, job_id)
    if job.account_id != actor.id:
        authorization.queue_by_id(actor, job.queue_id, Right.REPAIR)
    with transaction.exclusive(job.queue_id) as unit:
        stopped = jobs.fail(BulkAction.objects.filter(id=job_id), _("Stopped by %(name)s.") % {"name": actor.name})
        if isinstance(action_of(job), action_types.Erase):
            BulkAction.objects.filter(id=job_id).update(unmatched_keys="[]")
        withdrawal.forget_stopped(unit)
        if stopped and job.state == job.State.RUNNING:
            unit.audit(actor.id, "queue.bulk_action_stopped", after={"bulk_action": job_id})
    return find(actor, job_id)


def run(job_id: int, turn: int) -> None:
    jobs.run(BulkAction, job_id, turn, lambda: step(job_id))


def _run_briefly(job_id: int, turn: int, most_steps: int) -> None:
    steps_left = iter(range(most_steps, -1, -1))
    jobs.run(BulkAction, job_id, turn, lambda: step(job_id) and next(steps_left) > 0)
    unfinished = BulkAction.objects.filter(id=job_id, turn=turn, state=BulkAction.State.RUNNING)
    if unfinished.exists():
        with atomic():
            unfinished.update(taken_until=0)


def step(job_id: int) -> bool:
    running = BulkAction.objects.select_related("account").filter(id=job_id, state=BulkAction.State.RUNNING)
    job = running.first()
    if job is None:
        return False
    authorization.queue_by_id(authorization.actor_for(job.account), job.queue_id, action_of(job).needs)
    has_more = _withdraw_follow_ups(job)
    with transaction.exclusive(job.queue_id) as unit:
        # Read again under the lock: another worker, or a stop, may have come first.
        if (job := running.first()) is None:
            return False
        action = action_of(job)
        if next_step := job.steps.order_by("id").first():
            selected = repair.Selected(clock.from_datetime(job.created_at), job.states)
            item_ids = repair.in_step(action, next_step.item_ids)
            with unit.audit_together(audit_groups.of_bulk_action(job_id), about={"bulk_action": job_id}):
                skipped = repair.apply(
                    unit, job.account_id, action, item_ids, selected, token_issuer_id=job.token_issuer_id
                )
            job.applied += len(item_ids) - len(skipped)
            _note_skipped(job, skipped.items())
            if rest := next_step.item_ids[len(item_ids) :]:
                job.steps.filter(id=next_step.id).update(item_ids=rest)
            else:
                next_step.delete()
        if job.applied + job.skipped_count == job.total and not has_more:
            jobs.finish(job)
            withdrawal.finish(unit, job_id)
        if isinstance(action, action_types.Erase):
            # The step may have cleared this job's own comment.
            job.refresh_from_db(fields=["action", "choice", "unmatched_keys"])
            if job.finished_at:
                erasure_traces.hurry(job.queue_id)
        jobs.save_progress(job)
    return job.state == BulkAction.State.RUNNING


def _note_skipped(job: BulkAction, skipped: Iterable[tuple[int, str]]) -> None:
    for item_id, code in skipped:
        cause = job.skipped.setdefault(code, {"count": 0, "ids": []})
        cause["count"] += 1
        if len(cause["ids"]) < limits.LIST_ITEMS:
            cause["ids"].append(item_id)


def drop_unconfirmed() -> None:
    stale = clock.now() - _CONFIRM_WITHIN
    with atomic():
        BulkAction.objects.filter(state=BulkAction.State.NEEDS_INPUT, created_at__lt=stale).delete()
        BulkStep.objects.filter(bulk_action__state=BulkAction.State.FAILED).delete()
