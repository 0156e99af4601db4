from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from django.db import DatabaseError

# A transaction holds the whole database (see `sqlite_backend`), so no finer lock is needed.
LOCK_ROWS = ""
LOCK_KEYS = ""
LOCK_FREE_ROWS = ""
# Nobody can pass a writer that waits.
short_lock_timeout = nullcontext
# With no statistics gathered, a plan never changes.
steady_plans = nullcontext


def lock(number: int, *, exclusive: bool) -> None:
    """The transaction already has the database to itself."""


def defer_locks(locks: dict[int, bool], now: int = 0) -> None:
    """As for `lock`."""


def check_at_commit(number: int, condition: str, *params: Any) -> None:
    """Nothing that the transaction has read can have changed."""


def is_failed_check(error: DatabaseError) -> bool:
    return False


def oldest_writer(numbers: Sequence[int]) -> int | None:
    """Writers go one at a time, so none is older than the caller's own last write."""
    return None


def is_deadlock(error: DatabaseError) -> bool:
    return False


def is_lock_timeout(error: DatabaseError) -> bool:
    """Nothing was committed."""
    return getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_BUSY"
