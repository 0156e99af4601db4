from collections.abc import Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
from django.db import DatabaseError, connections

from queues.db.statements import Delete, Insert, Patch, Write

# A transaction holds the whole database (see `sqlite_backend`), so no finer lock is needed.
LOCK_ROWS = ""
LOCK_FREE_ROWS = ""


def query(sql: str, *params: Any) -> list[Any]:
    database = connections["default"]
    database.ensure_connection()
    with database.wrap_database_errors:
        return database.connection.execute(sql.replace("$", "?"), params).fetchall()


def among(placeholder: str) -> str:
    return f"IN (SELECT value FROM json_each({placeholder}))"


among_texts = among


def id_list(ids: Iterable[int]) -> str:
    return msgspec.json.encode(list(ids)).decode()


def write(writes: Sequence[Write]) -> None:
    database = connections["default"]
    with database.wrap_database_errors:
        for statement, rows in writes:
            if not rows:
                continue
            if isinstance(statement, Delete):
                database.connection.execute(f"{statement.head} {among('?')}", [id_list(rows)])
            else:
                sql, values_of = _row_by_row(statement)
                database.connection.executemany(sql, map(values_of, rows))


@cache
def _row_by_row(statement: Insert | Patch) -> tuple[str, Any]:
    columns = statement.columns
    if isinstance(statement, Insert):
        sql = f"{statement.head} VALUES ({', '.join('?' * len(columns))}) {statement.tail}"
    else:
        changes = ", ".join(f'"{name}" = coalesce(?{n}, "{name}")' for n, name in enumerate(columns[1:], 2))
        sql = f"UPDATE {statement.table} SET {changes} WHERE id = ?1"
    return sql, attrgetter(*columns)


def lock(number: int, *, alone: bool) -> None:
    """The transaction already has the database to itself."""


def is_deadlock(error: DatabaseError) -> bool:
    return False


def new_ids(table: str, count: int) -> Sequence[int]:
    """The rows must be inserted before this is called again."""
    (last,) = query("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = $1", table)[0]
    return range(last + 1, last + 1 + count)


def tally_slot() -> int:
    return 0


def maintain() -> None:
    """SQLite reuses the space of deleted rows at once."""
