"""A bot's result for an attempt."""

import zlib
from typing import get_args

from django.utils.translation import gettext as _
from msgspec import Struct, structs

from queues.access.authorization import Actor
from queues.common import limits
from queues.common.errors import Conflict
from queues.domain import states
from queues.engine.core import due_times
from queues.engine.core.requests import Abandon, Complete, Defer, Fail, Report, Result
from queues.engine.core.transaction import Transaction
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.enqueue import follow_ups
from queues.engine.enqueue.add import AddedItem
from queues.engine.privacy import protection, secret_masks
from queues.engine.results import edits, late_results
from queues.engine.rules import (
    entries,
    failures,
    leases,
    outage_guard,
    outage_probes,
    start_limits,
    timers,
    unique_keys,
)
from queues.engine.rules.leases import Lease
from queues.queries import wait_reasons
from queues.queries.rows import Row

_OUTCOMES = {shape: str(shape.__struct_config__.tag) for shape in get_args(Result)}


class Settled(Struct, gc=False):
    row: Row
    follow_ups: list[AddedItem] | None = None
    # The bot holds the item's next attempt.
    kept: bool = False


def settle(txn: Transaction, unit: UnitOfWork, actor: Actor, lease: Lease, row: Row | None, report: Report) -> Settled:
    """`row` is the item's, if it is open. A `Problem` leaves the item as it was, and may be committed."""
    outcome = _OUTCOMES[type(report)]
    secrets = secret_masks.of(unit.queue, actor)
    # First, since even the fingerprint of a password would let someone test guesses.
    report = secret_masks.masked(secrets, report)
    ended = None
    if row is None or not leases.is_held(row, lease.secret, actor.id):
        row, ended = late_results.ended_attempt(unit, actor.id, lease)
        if ended.outcome not in states.PROVISIONAL or ended.outcome == outcome:
            return _repeat(row, actor, lease, ended.outcome == outcome and ended.fingerprint == _fingerprint(report))
        late_results.require_latest_attempt(unit, row, ended, outcome)

    edit = edits.check(unit, row, report, secrets)
    reason = ""
    if isinstance(report, Abandon):
        reason = protection.without_secrets(unit, row, report.reason, limits.REASON_LENGTH, report)
    if ended and outcome == states.ABANDONED and isinstance(report, Abandon):
        late_results.mark_abandoned(unit, ended, reason, _fingerprint(report))
        edits.apply(unit, row, edit)
        return Settled(row)
    until = entries.read_until(unit.queue, report, unit.now) if isinstance(report, Defer) else None
    new_items = report.follow_ups if isinstance(report, Complete) else None
    checked = follow_ups.check(txn, actor, unit, row, new_items) if new_items else None
    if ended:
        late_results.resume(unit, row, ended, outcome)

    settled = Settled(row)
    # Follow-ups go in first, so that a queue which feeds itself is never seen as drained.
    if checked:
        unique_keys.free_for_follow_ups(unit, row)
        settled.follow_ups = follow_ups.insert(checked, actor, unit, row)
    edits.apply(unit, row, edit)
    if isinstance(report, Complete):
        complete(unit, [row], _fingerprint(report))
    elif isinstance(report, Fail):
        leases.end(unit, row, outcome, kind=report.kind, reason=reason, fingerprint=_fingerprint(report))
        failures.fail(unit, row, reason, str(report.kind), retry=bool(report.retry))
    elif isinstance(report, Abandon):
        failures.interrupt(unit, row, outcome, reason, _fingerprint(report))
    else:
        leases.end(unit, row, outcome, fingerprint=_fingerprint(report))
        unit.defer(row, until)
    timers.stop_if_ineligible(unit, row)
    if isinstance(report, Fail) and report.keep_locked:
        settled.kept = _keep_locked(unit, row, actor, lease)
    if row.deadline is not None:
        timers.cancel_if_late(unit, row)
    return settled


def complete(unit: UnitOfWork, rows: list[Row], fingerprint: int | None = None) -> None:
    """Each row is held by the bot that reports on it."""
    unit.throughput.add_ended_attempts(rows, states.COMPLETED)
    for row in rows:
        row.reason, row.fingerprint = None, fingerprint
    unit.move_all(rows, states.COMPLETED)
    if unit.flow.guard and unit.flow.guard.is_watching:
        for row in rows:
            outage_guard.note_success(unit, row)


def is_bare_completion(report: Report) -> bool:
    """`settle` would do no more for it than `complete` does."""
    return type(report) is Complete and _fingerprint(report) is None


def _fingerprint(report: Report) -> int | None:
    """None for a report that names its lease and says no more."""
    values = structs.astuple(report)
    if isinstance(report, Defer) and report.seconds is None:
        # Fingerprints are stored, and those of version 0.1.0 end with `until`.
        values = values[:-1]
    return None if values.count(None) == len(values) - 1 else zlib.crc32(ascii(values).encode())


def _repeat(row: Row, actor: Actor, lease: Lease, is_same: bool) -> Settled:
    if not is_same:
        raise Conflict(_("This attempt already has a different result, which stands."), code="result_conflict")
    return Settled(row, kept=leases.is_held(row, lease.secret + 1, actor.id))


def _keep_locked(unit: UnitOfWork, row: Row, actor: Actor, lease: Lease) -> bool:
    stopped = outage_probes.stop_for(unit, row.bot) or due_times.misses_deadline(unit.queue, row, unit.now)
    if (
        not row.retry_owed
        or row.needs_approval
        or stopped
        or wait_reasons.is_asked_to_stop(unit.flow, row.bot, actor.run)
        or not start_limits.room(unit)
    ):
        return False
    if row.any_batch_id in unit.flow.withdrawing.values():
        return False
    # The next secret in line, so that a repeat of this request can name the same lease again.
    leases.begin(unit, [row], actor.id, row.worker, lease.secret + 1, actor.run)
    return True
