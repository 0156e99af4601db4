"""Breaks off reading that takes too long."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection
from django.db.transaction import atomic

# About every 10 ms, since each look at the clock has to wait for the interpreter.
_SQLITE_STEPS = 200_000


class OutOfTime(Exception):
    pass


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    try:
        with _on_postgresql(deadline) if connection.vendor == "postgresql" else _on_sqlite(deadline):
            yield
    except OperationalError:
        if time.monotonic() < deadline:
            raise
        raise OutOfTime from None


@contextmanager
def _on_sqlite(deadline: float) -> Iterator[None]:
    connection.ensure_connection()
    database = connection.connection
    database.set_progress_handler(lambda: time.monotonic() >= deadline, _SQLITE_STEPS)
    try:
        yield
    finally:
        database.set_progress_handler(None, 0)


@contextmanager
def _on_postgresql(deadline: float) -> Iterator[None]:
    def with_what_is_left(execute: Any, sql: str, params: Any, many: bool, context: Any) -> Any:
        left = max(0, int((deadline - time.monotonic()) * 1000)) + 1
        execute(f"SET LOCAL statement_timeout = {left}", None, False, context)
        return execute(sql, params, many, context)

    with atomic(), connection.execute_wrapper(with_what_is_left):
        yield
