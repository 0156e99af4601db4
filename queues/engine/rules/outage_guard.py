"""The outage guard: tells a broken target system or bot from bad items, and stops handing work to it."""

from collections.abc import Callable

from queues import db
from queues.common import clock
from queues.domain import flags, states
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.rules import claim_order, unique_keys
from queues.models import Queue
from queues.models.flow import Failure, FlowState, Guard, Stop
from queues.queries.rows import Row

# After this many an item's failures are its own, so a few poison items cannot loop for ever.
MOST_REFUNDS = 5
# After a quiet spell people may have dealt with the failures by other means, so those stay as they are.
_RUN_LAPSES = clock.HOUR
_MOST_REMEMBERED = 5_000
_BEFORE_A_RETRY = (*states.FLOWING, states.AWAITING_APPROVAL)
_COMPLETED_BY_OTHERS = f"""
    SELECT 1 FROM (
        SELECT account_id, worker, lease FROM queues_finisheditem
        WHERE queue_id = $1 AND state = '{states.COMPLETED}' AND updated_at > $2
        ORDER BY updated_at DESC LIMIT {_MOST_REMEMBERED}
    ) latest WHERE lease IS NOT NULL AND (account_id <> $3 OR coalesce(worker, '') <> $4) LIMIT 1
"""


def _lapse(queue: Queue) -> int:
    return max(_RUN_LAPSES, queue.lease_seconds * clock.SECOND)


def _lapsed_before(unit: UnitOfWork) -> int:
    return unit.now - _lapse(unit.queue)


def _guard(unit: UnitOfWork) -> Guard:
    guard = unit.flow.guard = unit.flow.guard or Guard()
    if guard.last_failure_at < _lapsed_before(unit):
        guard.run, guard.streaks, guard.failures = [], {}, []
    return guard


def _forget_quiet_bots(guard: Guard, lapsed_before: int) -> None:
    """Every request reads the guard's memory, which must not grow as machines come and go."""
    failing = {each.bot for each in guard.failures if each.at >= lapsed_before or not each.target_was_up}
    guard.failures = [each for each in guard.failures if each.bot in failing]
    guard.streaks = {bot: streak for bot, streak in guard.streaks.items() if bot in failing}


def note_success(unit: UnitOfWork, row: Row) -> None:
    guard, bot, started_at = _guard(unit), row.bot, row.started_at or 0
    guard.run = []
    guard.streaks.pop(bot, None)
    # A slow success may have done its work before the trouble began, so it only vouches for what came before it.
    guard.failures = [each for each in guard.failures if each.bot != bot or each.at > started_at]
    for failure in guard.failures:
        failure.target_was_up |= failure.at <= started_at
    if guard.outage and guard.outage.since <= started_at:
        end_outage(unit)
    if bot in guard.suspended and guard.suspended[bot].since <= started_at:
        del guard.suspended[bot]
        unit.audit(row.account_id, "bot.reinstated", after={"worker": row.worker})


def note_failure(unit: UnitOfWork, row: Row, *, retryable: bool) -> None:
    """Call this once the failure has had its usual effect on the row."""
    if row.refunds >= MOST_REFUNDS:
        return
    guard, bot, limit = _guard(unit), row.bot, unit.queue.pause_after_failures or 0
    retryable = retryable and not row.has(flags.WITHDRAWN | flags.DOUBLE_WORK)
    failure = Failure(row.item_id, row.attempts, bot, unit.now, retryable, forgivable=unit.queue.forgives_failures)
    if guard.outage or bot in guard.suspended or (row.started_at or 0) < guard.recovered_at:
        _excuse(unit, [failure])
        return
    _forget_quiet_bots(guard, _lapsed_before(unit))
    guard.run.append(bot)
    guard.streaks[bot] = guard.streaks.get(bot, 0) + 1
    guard.last_failure_at = unit.now
    guard.failures = [*guard.failures[-_MOST_REMEMBERED:], failure]
    if len(guard.run) >= limit and (len(set(guard.run)) > 1 or not _others_succeed(unit, row)):
        guard.outage = _stop(unit, bot, lambda each: not each.target_was_up)
        guard.run, guard.streaks, guard.suspended = [], {}, {}
        unit.audit(None, "outage.began")
    elif guard.streaks[bot] >= limit:
        guard.suspended[bot] = _stop(unit, bot, lambda each: each.bot == bot)
        guard.run = [other for other in guard.run if other != bot]
        del guard.streaks[bot]
        unit.audit(row.account_id, "bot.suspended", after={"worker": row.worker})


def _others_succeed(unit: UnitOfWork, row: Row) -> bool:
    """Read from the items, so that a success writes nothing for the guard."""
    lately = unit.now - unit.queue.lease_seconds * clock.SECOND
    return bool(db.query(_COMPLETED_BY_OTHERS, unit.queue.id, lately, row.account_id, row.worker or ""))


def _stop(unit: UnitOfWork, bot: str, is_excused: Callable[[Failure], bool]) -> Stop:
    guard = _guard(unit)
    excused = [failure for failure in guard.failures if is_excused(failure)]
    guard.failures = [failure for failure in guard.failures if not is_excused(failure)]
    _excuse(unit, excused)
    probe_at = unit.now + unit.queue.probe_seconds * clock.SECOND
    # Probes begin past the items that failed, in case those were at fault.
    return Stop(unit.now, probe_at, max(failure.item_id for failure in excused), probed_bots=[bot])


def _excuse(unit: UnitOfWork, failures: list[Failure]) -> None:
    """These were not the items' own fault. The work may still be done, so by default a person decides on a retry."""
    rows = unit.load({failure.item_id for failure in failures if failure.retryable}, finished_too=True)
    forgiven = []
    for failure in failures:
        row = rows.get(failure.item_id)
        if row is None or not failure.retryable:
            continue
        if _may_be_forgiven(unit.queue, failure):
            forgiven.append((failure, row))
        elif (row.state, row.attempts) == (states.EXCEPTION, failure.attempt):
            unit.touch(row)
            row.set_flag(flags.FAILED_IN_OUTAGE)
    _refund(unit, forgiven)


def _may_be_forgiven(queue: Queue, failure: Failure) -> bool:
    return failure.retryable and failure.forgivable and queue.forgives_failures


def _refund(unit: UnitOfWork, forgiven: list[tuple[Failure, Row]]) -> None:
    returning = []
    for failure, row in forgiven:
        if row.attempts > failure.attempt:
            unit.touch(row)
            if row.retries:
                row.retries, row.refunds = row.retries - 1, row.refunds + 1
        elif row.state == states.EXCEPTION or (row.retry_owed and row.state in _BEFORE_A_RETRY):
            returning.append(row)
    refused = unique_keys.retake(unit, returning)
    returning = [row for row in returning if row.item_id not in refused]
    claim_order.rank_again(unit, returning)
    for row in returning:
        row.retry_owed = 0
        row.refunds += 1
        row.lane = states.RETRY_LANE if row.retries else states.FRESH_LANE
        unit.move(row, states.PENDING)


def in_doubt(queue: Queue, flow: FlowState, now: int) -> set[tuple[int, int]]:
    """The item and attempt of each failure that may yet be taken back."""
    if flow.guard is None or flow.guard.last_failure_at < now - _lapse(queue):
        return set()
    return {(each.item_id, each.attempt) for each in flow.guard.failures if _may_be_forgiven(queue, each)}


def forget(unit: UnitOfWork, item_ids: set[int]) -> None:
    """A person or a late result has dealt with these items, so no outage brings them back or offers them."""
    for row in unit.load(item_ids, finished_too=True).values():
        if row.has(flags.FAILED_IN_OUTAGE):
            unit.touch(row)
            row.clear_flag(flags.FAILED_IN_OUTAGE)
    if guard := unit.flow.guard:
        for failure in guard.failures:
            failure.retryable &= failure.item_id not in item_ids


def end_outage(unit: UnitOfWork, account_id: int | None = None) -> None:
    guard = unit.flow.guard
    if guard and guard.outage:
        guard.outage, guard.recovered_at = None, unit.now
        unit.audit(account_id, "outage.ended")


def lift(unit: UnitOfWork, account_id: int | None) -> None:
    """A person says that the trouble is over."""
    end_outage(unit, account_id)
    if unit.flow.guard:
        unit.flow.guard.suspended = {}
