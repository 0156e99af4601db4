"""Calls on a lease that no longer holds its item: repeats, and word from a bot that had gone silent."""

from typing import NoReturn

from django.db.models import QuerySet

from queues import states
from queues.engine import guard, keys, leases, order
from queues.engine.leases import Lease
from queues.engine.ledger import Ledger
from queues.models import Attempt
from queues.rows import Row


def ended_attempt(ledger: Ledger, account_id: int, lease: Lease) -> tuple[Row, Attempt]:
    ledger.require_alone()
    ledger.flush()
    row = ledger.load([lease.item_id], finished_too=True).get(lease.item_id)
    attempts = Attempt.objects.filter(item=lease.item_id, lease=lease.secret, account=account_id)
    if row is None or (attempt := attempts.first()) is None:
        raise leases.not_found()
    return row, attempt


def _stored(attempt: Attempt) -> QuerySet[Attempt]:
    return Attempt.objects.filter(item=attempt.item_id, number=attempt.number)


def require_still_welcome(row: Row, attempt: Attempt, outcome: str) -> None:
    """The refusal's note must be committed, so callers catch it inside the transaction."""
    if row.lease != attempt.lease:
        _refuse(attempt, outcome)


def _refuse(attempt: Attempt, outcome: str) -> NoReturn:
    """A heartbeat never hides a noted result, and nothing hides a noted completion."""
    if attempt.late_outcome is None or (outcome != states.LOCKED and attempt.late_outcome != states.COMPLETED):
        _stored(attempt).update(late_outcome=outcome)
    raise leases.lost()


def mark_abandoned(attempt: Attempt, reason: str, fingerprint: int) -> None:
    _stored(attempt).update(outcome=states.ABANDONED, reason=reason, fingerprint=fingerprint)


def resume(ledger: Ledger, row: Row, attempt: Attempt, outcome: str) -> None:
    """Undo the provisional end of an attempt, so that it holds the item again."""
    # Work that was done is recorded even if another item has taken the key meanwhile.
    if keys.retake(ledger, [row]) and outcome != states.COMPLETED:
        _refuse(attempt, outcome)
    _stored(attempt).delete()
    guard.forget(ledger, {row.item_id})
    order.rank_again(ledger, [row])
    row.retry_owed, row.reason = 0, None
    if not row.retries:
        row.lane = states.FRESH_LANE
    # Whether the item comes back, and so activates its queue, is for the call itself to say.
    was_active = ledger.flow.active
    ledger.move(row, states.LOCKED, leases.expiry(ledger, row.started_at or ledger.now))
    ledger.flow.active = was_active
