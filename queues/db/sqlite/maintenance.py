from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connections

from queues.db.sqlite.queries import query

_QUICK_VACUUM_BYTES = 250 * 2**20


def maintain() -> None:
    """SQLite reuses the space of deleted rows at once."""


def scrub(*tables: str, whatever_it_takes: bool = False) -> None:
    """Clear away old copies of rows, in every table.

    `secure_delete` overwrites a deleted row, but not the traces of its earlier moves between pages. Only a vacuum does,
    for which writers wait.
    """
    if connections["default"].in_atomic_block:
        return
    size = query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0]
    if whatever_it_takes or size <= _QUICK_VACUUM_BYTES:
        with _pragma("temp_store", "FILE"):
            query("VACUUM")
    # Writers wait while this waits for readers, and a backup reads for long.
    with _pragma("busy_timeout", 60_000 if whatever_it_takes else 1_000):
        query("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def _pragma(name: str, value: object) -> Iterator[None]:
    (usual,) = query(f"PRAGMA {name}")[0]
    query(f"PRAGMA {name} = {value}")
    try:
        yield
    finally:
        query(f"PRAGMA {name} = {usual}")
