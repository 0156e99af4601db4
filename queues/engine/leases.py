"""A lease's name, and the beginning and end of the attempt that holds it."""

import re
import secrets

from django.utils.translation import gettext as _
from msgspec import Struct

from queues import clock, states, waiting
from queues.engine import records
from queues.engine.ledger import Ledger
from queues.errors import Conflict, NotFound
from queues.rows import Row

_NAME = re.compile(r"([0-9]{1,18})-([0-9]{1,18})-([0-9a-f]{1,15})")


class Lease(Struct, gc=False):
    queue_id: int
    item_id: int
    secret: int


def name_of(row: Row) -> str:
    return f"{row.queue_id}-{row.item_id}-{row.lease:x}"


def parse(name: str) -> Lease | None:
    match = _NAME.fullmatch(name)
    return Lease(int(match[1]), int(match[2]), int(match[3], 16)) if match else None


def new_secret() -> int:
    return secrets.randbits(59) + 1


def not_found() -> NotFound:
    return NotFound(_("The lease was not found."), code="lease_not_found")


def lost() -> Conflict:
    detail = _("This lease is over and the item has moved on. Nothing was changed: stop working on the item.")
    return Conflict(detail, code="lease_lost")


def is_held(row: Row | None, secret: int, account_id: int) -> bool:
    return row is not None and row.state == states.LOCKED and row.lease == secret and row.account_id == account_id


def expiry(ledger: Ledger, started_at: int) -> int:
    queue = ledger.queue
    renewed = ledger.now + queue.lease_seconds * clock.SECOND
    ceiling = queue.lease_ceiling_seconds
    return min(renewed, started_at + ceiling * clock.SECOND) if ceiling else renewed


def begin(ledger: Ledger, rows: list[Row], account_id: int, worker: str | None, secret: int) -> None:
    now = ledger.now
    until = expiry(ledger, now)
    for row in rows:
        row.attempts += 1
        row.retries += row.retry_owed
        row.retry_owed = 0
        row.lease, row.account_id, row.worker, row.started_at = secret, account_id, worker, now
    ledger.move_all(rows, states.LOCKED, until)
    if ledger.queue.max_starts_per_minute:
        _count_starts(ledger, len(rows))


def _count_starts(ledger: Ledger, count: int) -> None:
    starts = waiting.recent_starts(ledger.flow, ledger.now)
    # One entry a second keeps the list short. It takes the later time, so the limit is never exceeded.
    if starts and starts[-1][0] // clock.SECOND == ledger.now // clock.SECOND:
        count += starts.pop()[1]
    ledger.flow.starts = [*starts, (ledger.now, count)]


def count_ended(ledger: Ledger, rows: list[Row], outcome: str) -> None:
    attempts, now = ledger.meter.attempts, ledger.now
    for row in rows:
        attempts[row.account_id, row.started_at or now, now, outcome] += 1


def end(
    ledger: Ledger,
    row: Row,
    outcome: str,
    *,
    kind: str | None = None,
    reason: str | None = None,
    fingerprint: int | None = None,
) -> None:
    """For every outcome but completion, whose attempt stays on the item's own row."""
    count_ended(ledger, [row], outcome)
    attempt = records.AttemptRecord(
        row.item_id, row.attempts, row.queue_id, row.account_id, row.lease, row.started_at, ledger.now, outcome,
        row.worker, kind, reason, fingerprint,
    )  # fmt: skip
    ledger.write(records.ADD_ATTEMPTS, attempt)
    if outcome not in states.PROVISIONAL:
        row.lease = None
