from contextlib import nullcontext
from functools import lru_cache
from typing import Any

import msgspec
from django.db import connections

from queues.db.statements import Rows

CAN_BE_SHARED = False


_unpack = msgspec.json.Decoder(tuple).decode

# A connection here is no process of its own, so sharing one gains nothing.
pooled_connection = nullcontext


def query(sql: str, *params: Any) -> list[Any]:
    database = connections["default"]
    database.ensure_connection()
    with database.wrap_database_errors:
        return database.connection.execute(_with_question_marks(sql), params).fetchall()


def defer(sql: str, *params: Any) -> Rows:
    """There is no round trip to share."""
    return query(sql, *params).copy


def change(sql: str, *params: Any) -> int:
    """Runs an UPDATE or a DELETE, and gives the number of its rows."""
    query(sql, *params)
    return query("SELECT changes()")[0][0]


def take(table: str, condition: str, columns: str, *params: Any) -> list[Any]:
    """Deletes rows and gives them, in the caller's transaction. SQLite has RETURNING only from 3.35."""
    rows = query(f"SELECT {columns} FROM {table} WHERE {condition}", *params)
    query(f"DELETE FROM {table} WHERE {condition}", *params)
    return rows


def query_once(sql: str) -> list[Any]:
    """For a statement with its values written in, which is not worth keeping prepared."""
    with connections["default"].cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


@lru_cache(maxsize=500)
def _with_question_marks(sql: str) -> str:
    return sql.replace("$", "?")


def close_if_stale() -> None:
    """There is no server that could have restarted."""


def commit_marker() -> object:
    """A value that differs once another connection has committed a change."""
    return query("PRAGMA data_version")


def enable_connection_pool() -> None:
    """See `pooled_connection`."""


def packed(columns: str) -> str:
    """Many short columns, to be selected first and read with `query_packed`. The driver takes a lock for each one."""
    return f"json_array({columns})"


def query_packed(sql: str, *params: Any) -> list[Any]:
    return [_unpack(found[0]) + found[1:] for found in query(sql, *params)]


def defer_packed(sql: str, *params: Any) -> Rows:
    return query_packed(sql, *params).copy


def is_encrypted() -> bool | None:
    """There is no connection over a network."""
    return None
