"""Running statements, and the connection that they run on."""

from ipaddress import ip_address
from typing import Any

import psycopg
from django.db import connection, connections

from queues.db.postgresql_backend import connection_pool
from queues.db.statements import Rows

# Whether several machines can use one database.
CAN_BE_SHARED = True

pooled_connection = connection_pool.pooled_connection
enable_connection_pool = connection_pool.enable


def query(sql: str, *params: Any) -> list[Any]:
    database: Any = connections["default"]
    database.ensure_connection()
    with database.wrap_database_errors:
        return database.statements.run(sql, params)


def defer(sql: str, *params: Any) -> Rows:
    """A `query` that shares the round trip of the next one, or of the commit, which also raises its errors.

    Only for use in a transaction.
    """
    database: Any = connections["default"]
    database.ensure_connection()
    return database.wrap_database_errors(database.statements.defer(sql, params))


def change(sql: str, *params: Any) -> int:
    return len(query(f"{sql} RETURNING 1", *params))


def take(table: str, condition: str, columns: str, *params: Any) -> list[Any]:
    return query(f"DELETE FROM {table} WHERE {condition} RETURNING {columns}", *params)


def query_once(sql: str) -> list[Any]:
    # Django's cursor would fetch bytes as hexadecimal text, which takes twice as long.
    database: Any = connections["default"]
    database.ensure_connection()
    if database.is_behind_pooler:
        return query(sql)
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        database.statements.flush()
        return cursor.execute(sql.encode(), prepare=False, binary=True).fetchall()


def close_if_stale() -> None:
    """Call this before a request: the server may have restarted since this thread's last one."""
    database: Any = connections["default"]
    database.close_if_stale()


def commit_marker() -> object:
    """A value that differs once another connection has committed a change. It reads no table."""
    database: Any = connections["default"]
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        return database.statements.raw_value("SELECT pg_current_snapshot()")


def packed(columns: str) -> str:
    return columns


query_packed = query
defer_packed = defer


def is_encrypted() -> bool | None:
    """Whether the connection uses TLS. None for a plain one that stays on this machine."""
    connection.ensure_connection()
    driver = connection.connection
    if driver.pgconn.ssl_in_use:
        return True
    # A Unix socket has no address.
    return False if driver.info.hostaddr and not ip_address(driver.info.hostaddr).is_loopback else None
