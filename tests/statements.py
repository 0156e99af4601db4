"""Records SQL at the driver. Django's own log misses the statements that `queues.db` runs."""

from contextlib import contextmanager

import psycopg
import pytest
from django.db import connection


@contextmanager
def recorded_statements():
    """A list that gets the text of each statement on this thread's connection."""
    connection.ensure_connection()
    statements = []
    with (_on_sqlite if connection.vendor == "sqlite" else _on_postgresql)(connection.connection, statements):
        yield statements


def steps_of(read):
    """How much the database does for `read`: SQLite's instructions, or PostgreSQL's look-ups and rows read."""
    if connection.vendor == "postgresql":
        before = _read_on_postgresql()
        read()
        return _read_on_postgresql() - before
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(None), 10)
    try:
        read()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return 10 * len(steps)


def _read_on_postgresql():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT sum(pg_stat_get_xact_numscans(oid) + pg_stat_get_xact_tuples_returned(oid))"
            " FROM pg_class WHERE relnamespace = current_schema()::regnamespace"
        )
        return cursor.fetchone()[0]


@contextmanager
def _on_sqlite(driver, statements):
    driver.set_trace_callback(statements.append)
    try:
        yield
    finally:
        driver.set_trace_callback(None)


@contextmanager
def _on_postgresql(driver, statements):
    prepared = connection.statements
    opening = ("BEGIN", prepared._settings, "COMMIT")

    def recording(method):
        def record(self, sql, *args, **kwargs):
            if getattr(self, "connection", None) is driver or (self is prepared and sql not in opening):
                statements.append(str(sql))
            return method(self, sql, *args, **kwargs)

        return record

    ways = {psycopg.Cursor: ("execute", "executemany", "stream", "copy"), type(prepared): ("_call",)}
    with pytest.MonkeyPatch.context() as patch:
        for kind, names in ways.items():
            for name in names:
                patch.setattr(kind, name, recording(getattr(kind, name)))
        yield
