"""Breaks off reading that takes too long."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection
from django.db.transaction import atomic

# About every 10 ms, since each look at the clock has to wait for the interpreter.
_SQLITE_STEPS = 200_000
_QUERY_CANCELED = "57014"


class OutOfTime(Exception):
    pass


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    connection.ensure_connection()
    deadline = time.monotonic() + seconds
    try:
        with _on_postgresql(deadline) if connection.vendor == "postgresql" else _on_sqlite(deadline):
            yield
    except OperationalError as error:
        if not _was_broken_off(error.__cause__):
            raise
        raise OutOfTime from None


def _was_broken_off(cause: BaseException | None) -> bool:
    """Not judged by the clock, which on Windows may show the deadline only after the server has seen it."""
    if connection.vendor == "sqlite":
        return getattr(cause, "sqlite_errorname", None) == "SQLITE_INTERRUPT"
    return getattr(cause, "sqlstate", None) == _QUERY_CANCELED


@contextmanager
def _on_sqlite(deadline: float) -> Iterator[None]:
    database = connection.connection
    database.set_progress_handler(lambda: time.monotonic() >= deadline, _SQLITE_STEPS)
    try:
        yield
    finally:
        database.set_progress_handler(None, 0)


@contextmanager
def _on_postgresql(deadline: float) -> Iterator[None]:
    """The server times each statement by itself, so each is first given what is left."""
    database: Any = connection
    statements = database.statements
    run = statements.run

    def give_what_is_left() -> None:
        left = int((deadline - time.monotonic()) * 1000)
        if left <= 0:
            raise OutOfTime
        run("SELECT set_config('statement_timeout', $1, true)", [str(left)])

    def through_django(execute: Any, *statement: Any) -> Any:
        with connection.wrap_database_errors:
            give_what_is_left()
        return execute(*statement)

    def through_query(sql: str, params: Sequence[Any]) -> Any:
        give_what_is_left()
        return run(sql, params)

    with atomic(), connection.execute_wrapper(through_django):
        # `db.query` passes by Django's wrappers.
        statements.run = through_query
        try:
            yield
        finally:
            statements.run = run
        # Otherwise it would last as long as a transaction around this one.
        with connection.wrap_database_errors:
            run("SET LOCAL statement_timeout TO DEFAULT", [])
