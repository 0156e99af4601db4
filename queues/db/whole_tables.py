"""Reading and filling whole tables, with the values that the columns hold and not those that models show."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC
from typing import Any

from django.db import connection
from django.db.transaction import atomic

_ON_SQLITE = connection.vendor == "sqlite"
_REBUILDING_LOCK = int.from_bytes(b"ctrltabl")


def _names(*names: str) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def _run(sql: str, *params: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(sql, params or None)
        row = cursor.fetchone() if cursor.description else None
        return row[0] if row else None


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read sees the moment of the first one, and no writer waits. `atomic` would hold up SQLite's."""
    if connection.in_atomic_block:
        yield
        return
    _run("BEGIN DEFERRED" if _ON_SQLITE else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        _lift_time_limits()
        yield
    finally:
        with connection.wrap_database_errors:
            connection.connection.rollback()


@contextmanager
def rebuilding() -> Iterator[None]:
    """One transaction, in which migrations can run too."""
    # SQLite cannot change a schema while it checks foreign keys, nor stop checking inside a transaction.
    with connection.constraint_checks_disabled(), atomic():
        _lift_time_limits()
        if not _ON_SQLITE:
            # The migration lock is on another connection, which could be lost unnoticed.
            _run("SELECT pg_advisory_xact_lock(%s)", _REBUILDING_LOCK)
        yield


def _lift_time_limits() -> None:
    if not _ON_SQLITE:
        _run("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")


def rows(table: str, columns: Sequence[str], times: Sequence[int] = ()) -> Generator[Sequence[Any], None, None]:
    """A row at a time. The connection can do nothing else until this ends or is closed.

    `times` are the positions of the date-time columns, which SQLite gives in UTC without saying so.
    """
    sql = f"SELECT {_names(*columns)} FROM {_names(table)}"
    with connection.wrap_database_errors, closing(connection.connection.cursor()) as cursor:
        if not _ON_SQLITE:
            yield from cursor.stream(sql)
        elif not times:
            yield from cursor.execute(sql)
        else:
            for row in map(list, cursor.execute(sql)):
                for position in times:
                    value: Any = row[position]
                    row[position] = value and value.replace(tzinfo=UTC)
                yield row


def has_rows(table: str) -> bool:
    return bool(_run(f"SELECT 1 FROM {_names(table)} LIMIT 1"))


def size() -> int:
    """The bytes of the whole database."""
    if _ON_SQLITE:
        return int(_run("PRAGMA page_count") * _run("PRAGMA page_size"))
    return int(_run("SELECT pg_database_size(current_database())"))


def keep_writers_out(tables: Sequence[str]) -> None:
    if tables and not _ON_SQLITE:
        _run(f"LOCK TABLE {_names(*tables)} IN EXCLUSIVE MODE")


def drop(tables: Iterable[str]) -> None:
    for table in tables:
        _run(f"DROP TABLE {_names(table)}{'' if _ON_SQLITE else ' CASCADE'}")


def clear(tables: Iterable[str]) -> None:
    for table in tables:
        _run(f"DELETE FROM {_names(table)}")


def insert(table: str, columns: Sequence[str], new: Sequence[Sequence[Any]]) -> None:
    place = f"{_names(table)} ({_names(*columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if _ON_SQLITE:
            cursor.executemany(f"INSERT INTO {place} VALUES ({', '.join(['%s'] * len(columns))})", new)
            return
        with cursor.copy(f"COPY {place} FROM STDIN") as copy:
            for row in new:
                copy.write_row(row)


def analyze(tables: Sequence[str]) -> None:
    if not _ON_SQLITE:
        _run(f"ANALYZE {_names(*tables)}")


def last_id(table: str, column: str) -> int:
    """The highest id that was ever given out, which a deleted row may have had."""
    if _ON_SQLITE:
        given = _run("SELECT seq FROM sqlite_sequence WHERE name = %s", table)
    else:
        given = _run("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", table, column)
    return max(given or 0, _run(f"SELECT max({_names(column)}) FROM {_names(table)}") or 0)


def set_last_id(table: str, column: str, last: int) -> None:
    if _ON_SQLITE:
        _run("DELETE FROM sqlite_sequence WHERE name = %s", table)
        _run("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", table, last)
    else:
        _run("SELECT setval(pg_get_serial_sequence(%s, %s), %s, %s)", table, column, max(last, 1), last > 0)
