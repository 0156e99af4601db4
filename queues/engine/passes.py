"""Retry passes: failed items run again together, once all other work is done."""

from queues import states, waiting
from queues.engine.ledger import Ledger

_CHUNK = 5_000
_RETRYING = f"state = '{states.RETRYING}' AND until <= $2 ORDER BY until LIMIT $3"
_EVER = 2**62


def open_if_due(ledger: Ledger) -> int:
    """Returns how many items the pass released."""
    return _release(ledger, ledger.now) if waiting.awaits_pass(ledger.counts()) else 0


def open_now(ledger: Ledger) -> int:
    """An operator's pass waits neither for other work nor for retry delays."""
    return _release(ledger, _EVER)


def _release(ledger: Ledger, due_by: int) -> int:
    released = 0
    while rows := ledger.select(_RETRYING, due_by, _CHUNK if ledger.is_alone else 1):
        ledger.require_alone()
        for row in rows:
            ledger.move(row, states.PENDING)
        ledger.forget(rows)
        released += len(rows)
    return released
