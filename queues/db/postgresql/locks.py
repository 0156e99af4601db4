"""Locks, and the settings of the transactions that take them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db import DatabaseError, connections
from django.db.transaction import atomic

from queues.db.lock_waits import is_any_blocked
from queues.db.postgresql.fragments import id_list
from queues.db.postgresql.queries import defer, query
from queues.db.statements import Rows

LOCK_ROWS = "FOR UPDATE OF progress"
LOCK_KEYS = "FOR KEY SHARE"
LOCK_FREE_ROWS = "FOR UPDATE OF progress SKIP LOCKED"
_SHORT_LOCK_TIMEOUT = "SET LOCAL lock_timeout = '100ms'"

# A prepared plan may be made while a table is empty and used when it holds millions, so the engine's
# transactions allow only the plans that are right at any size.
_STEADY_PLANS = """
    set_config('plan_cache_mode', 'force_generic_plan', true),
    set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
    set_config('enable_sort', 'off', true), set_config('enable_hashjoin', 'off', true),
    set_config('enable_mergejoin', 'off', true)
"""
# Others see a lock before its transaction commits. With the earliest time, a long one needs no lock for each step.
_BEGAN = """set_config(
    'controlroom.began', least(nullif(current_setting('controlroom.began', true), '')::bigint, $2::bigint)::text, true
)::bigint"""
_LOCK = f"""
    SELECT {_STEADY_PLANS}, count(
        CASE WHEN number = ANY($3::bigint[]) THEN pg_advisory_xact_lock(number)
        ELSE pg_advisory_xact_lock_shared(number) END
    ), CASE WHEN $2 > 0 THEN pg_advisory_xact_lock_shared({_BEGAN}) END FROM unnest($1::bigint[]) AS number
"""
# A lock's number is in two halves. That of a time is far above any queue's id, and other locks are exclusive.
_OLDEST_WRITER = """
    SELECT min(began) FROM (
        SELECT min(number) FILTER (WHERE classid::bigint > 0 AND mode = 'ShareLock') AS began
        FROM pg_locks, LATERAL (SELECT classid::bigint << 32 | objid::bigint AS number) whole
        WHERE locktype = 'advisory' AND objsubid = 1 AND granted AND pid <> pg_backend_pid()
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        GROUP BY pid HAVING bool_or(number = ANY($1::bigint[]))
    ) writer
"""


@contextmanager
def steady_plans() -> Iterator[None]:
    """For reads that take no lock, yet must walk an index whatever the statistics say."""
    with atomic():
        query(f"SELECT {_STEADY_PLANS}")
        yield


def lock(number: int, *, exclusive: bool) -> None:
    """Hold a numbered lock until the transaction ends. Waiters are served in order."""
    _lock({number: exclusive})()


def defer_locks(locks: dict[int, bool], now: int = 0) -> None:
    """`lock` each number in the order given, exclusively or shared, ahead of the next statement.

    Unless `now` is 0, `oldest_writer` knows of the transaction from then on.
    """
    _lock(locks, now)


def check_at_commit(number: int, condition: str, *params: Any) -> None:
    """Fails the commit unless the condition holds, which `is_failed_check` tells. Make it the last statement.

    Transactions with the same number take turns from here, so each sees the others' writes and none waits for a client.
    """
    defer("SELECT pg_advisory_xact_lock($1::integer, 0)", number)
    # SQL has no statement that raises an error.
    defer(f"SELECT 1 / ({condition})::integer", *params)


def is_failed_check(error: DatabaseError) -> bool:
    """Nothing was committed."""
    return isinstance(error.__cause__, psycopg.errors.DivisionByZero)


def oldest_writer(numbers: Sequence[int]) -> int | None:
    """The earliest `now` of the other open transactions that have locked one of these numbers."""
    began: int | None = query(_OLDEST_WRITER, id_list(numbers))[0][0]
    return began


def _lock(locks: dict[int, bool], now: int = 0) -> Rows:
    database: Any = connections["default"]
    database.ensure_connection()
    if database.is_behind_pooler:
        # This waits for the pool, and more may be known by then.
        with database.wrap_database_errors:
            database.statements.begin()
    # Waiting for a queue that is known to be blocked would only keep a thread, or the tick, from the other queues.
    if is_any_blocked(locks):
        defer(_SHORT_LOCK_TIMEOUT)
    return defer(_LOCK, id_list(locks), now, id_list(number for number, exclusive in locks.items() if exclusive))


def is_deadlock(error: DatabaseError) -> bool:
    return isinstance(error.__cause__, psycopg.errors.DeadlockDetected)


@contextmanager
def short_lock_timeout() -> Iterator[None]:
    """For a transaction that is about to begin, with one of this module's statements."""
    database: Any = connections["default"]
    database.ensure_connection()
    statements = database.statements
    statements.opening = _SHORT_LOCK_TIMEOUT
    try:
        yield
    finally:
        statements.opening = None


def is_lock_timeout(error: DatabaseError) -> bool:
    """Nothing was committed."""
    return isinstance(error.__cause__, psycopg.errors.LockNotAvailable)
