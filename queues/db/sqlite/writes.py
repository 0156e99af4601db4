from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from django.db import connections

from queues.db.sqlite.fragments import among, id_list
from queues.db.sqlite.queries import query
from queues.db.statements import Change, Delete, Insert, Patch, Write

# Few sizes, so that each statement is prepared once. The rows that are left over go in one.
_STATEMENT_ROWS = (100, 16)
_LEAST_RUN = 8


def write(writes: Sequence[Write], *, deferred: bool = False) -> None:
    database = connections["default"]
    with database.wrap_database_errors:
        for statement, rows in writes:
            if not rows:
                continue
            if isinstance(statement, Delete):
                database.connection.execute(f"{statement.head} {among('?')}", [id_list(rows)])
            elif isinstance(statement, Patch):
                database.connection.executemany(_patch(statement), map(statement.values, rows))
            elif statement.alike and len(rows) >= _LEAST_RUN:
                _insert_runs(database.connection, statement, rows)
            else:
                _insert_all(database.connection, statement, rows)


def _insert_runs(connection: Any, statement: Insert, rows: Sequence[Any]) -> None:
    odd: list[Any] = []
    done = 0
    for first, item_ids in statement.groups(rows):
        if len(item_ids) < _LEAST_RUN:
            odd += rows[done : done + len(item_ids)]
        else:
            connection.execute(_for_a_run(statement), (id_list(item_ids), *statement.shared_values(first)))
        done += len(item_ids)
    _insert_all(connection, statement, odd)


@cache
def _for_a_run(statement: Insert) -> str:
    places = {name: f"?{number}" for number, name in enumerate(statement.shared, 2)}
    if isinstance(statement, Change):
        changes = ", ".join(f'"{name}" = {places[name]}' for name in statement.shared)
        return f"UPDATE {statement.table} SET {changes} WHERE item_id {among('?1')}"
    values = ", ".join(places.get(name, "value") for name in statement.columns)
    return f"{statement.head} SELECT {values} FROM json_each(?1)"


def _insert_all(connection: Any, statement: Insert, rows: Sequence[Any]) -> None:
    # Many rows a statement, since other threads take over the interpreter at each one, while writers wait.
    done = 0
    while left := len(rows) - done:
        size = next((size for size in _STATEMENT_ROWS if size <= left), left)
        values = list(chain.from_iterable(map(statement.values, rows[done : done + size])))
        nulls = _take_out_nulls(values, len(statement.columns))
        connection.execute(_insert(statement, size, nulls), values)
        done += size


def _take_out_nulls(values: list[Any], width: int) -> tuple[int, ...]:
    """Removes and gives the columns that are null in every row, since Python is slow to bind a None."""
    nulls = tuple(
        at for at in range(width) if values[at] is None and values[at::width].count(None) * width == len(values)
    )
    for removed, at in enumerate(reversed(nulls)):
        del values[at :: width - removed]
    return nulls


@lru_cache(maxsize=512)
def _insert(statement: Insert, size: int, nulls: tuple[int, ...]) -> str:
    row = f"({', '.join('NULL' if at in nulls else '?' for at in range(len(statement.columns)))})"
    return f"{statement.head} VALUES {', '.join([row] * size)} {statement.tail}"


@cache
def _patch(statement: Patch) -> str:
    changes = ", ".join(f'"{name}" = coalesce(?{n}, "{name}")' for n, name in enumerate(statement.columns[1:], 2))
    return f"UPDATE {statement.table} SET {changes} WHERE id = ?1"


def new_ids(table: str, count: int) -> Sequence[int]:
    """The rows must be inserted before this is called again."""
    (last,) = query("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = $1", table)[0]
    return range(last + 1, last + 1 + count)


def count_slot() -> int:
    return 0
