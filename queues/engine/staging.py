"""Letting staged items go."""

from queues import states
from queues.engine.ledger import Ledger

_CHUNK = 5_000


def release_all(ledger: Ledger) -> None:
    while rows := ledger.select("state = $2 ORDER BY item_id LIMIT $3", states.STAGED, _CHUNK):
        for row in rows:
            ledger.defer(row, row.until)
        ledger.forget(rows)
