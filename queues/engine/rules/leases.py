"""A lease's name, and the beginning and end of the attempt that holds it."""

import re
import secrets

from django.utils.translation import gettext as _
from msgspec import Struct

from queues.access.authorization import ActiveRun
from queues.common import clock
from queues.common.errors import Conflict, NotFound
from queues.domain import states
from queues.engine.core import records
from queues.engine.core.unit_of_work import UnitOfWork
from queues.queries import wait_reasons
from queues.queries.rows import Row

_NAME = re.compile(r"([0-9]{1,18})-([0-9]{1,18})-([0-9a-f]{1,15})")


class Lease(Struct, gc=False):
    queue_id: int
    item_id: int
    secret: int

    @property
    def name(self) -> str:
        return f"{self.queue_id}-{self.item_id}-{self.secret:x}"


def name_of(row: Row) -> str:
    assert row.lease is not None
    return Lease(row.queue_id, row.item_id, row.lease).name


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


def expiry(unit: UnitOfWork, started_at: int) -> int:
    queue = unit.queue
    renewed = unit.now + queue.lease_seconds * clock.SECOND
    ceiling = queue.lease_ceiling_seconds
    return min(renewed, started_at + ceiling * clock.SECOND) if ceiling else renewed


def begin(
    unit: UnitOfWork, rows: list[Row], account_id: int, worker: str | None, secret: int, run: ActiveRun | None
) -> None:
    now = unit.now
    until = expiry(unit, now)
    for row in rows:
        row.attempts += 1
        row.retries += row.retry_owed
        row.retry_owed = 0
        row.lease, row.account_id, row.worker, row.started_at = secret, account_id, worker, now
    unit.move_all(rows, states.LOCKED, until)
    if run:
        for row in rows:
            unit.write(records.ADD_RUN_ATTEMPTS, records.RunAttemptRecord(row.item_id, row.attempts, run.id, now))
    if unit.queue.max_starts_per_minute:
        _count_starts(unit, len(rows))


def _count_starts(unit: UnitOfWork, count: int) -> None:
    starts = wait_reasons.recent_starts(unit.flow, unit.now)
    # One entry a second keeps the list short. It takes the later time, so the limit is never exceeded.
    if starts and starts[-1][0] // clock.SECOND == unit.now // clock.SECOND:
        count += starts.pop()[1]
    unit.flow.starts = [*starts, (unit.now, count)]


def end(
    unit: UnitOfWork,
    row: Row,
    outcome: str,
    *,
    kind: str | None = None,
    reason: str | None = None,
    fingerprint: int | None = None,
) -> None:
    """For every outcome but completion, whose attempt stays on the item's own row."""
    unit.throughput.add_ended_attempts([row], outcome)
    attempt = records.AttemptRecord(
        row.item_id, row.attempts, row.queue_id, row.account_id, row.lease, row.started_at, unit.now, outcome,
        row.worker, kind, reason, fingerprint, unit.changed_at if unit.changed_at > unit.now else None,
    )  # fmt: skip
    unit.write(records.ADD_ATTEMPTS, attempt)
    if outcome not in states.PROVISIONAL:
        row.lease = None
