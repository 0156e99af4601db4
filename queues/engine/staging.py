"""Letting staged items go."""

from queues import states
from queues.engine import records
from queues.engine.ledger import Ledger

_CHUNK = 5_000


def release_all(ledger: Ledger) -> None:
    while rows := ledger.select(records.IN_STATE_AFTER, states.STAGED, 0, _CHUNK):
        for row in rows:
            ledger.defer(row, row.until)
        ledger.forget(rows)
