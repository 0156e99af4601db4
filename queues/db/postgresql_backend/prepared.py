"""Prepared statements, run through libpq's blocking calls.

A psycopg cursor takes and drops the interpreter several times for one statement, which costs a busy server more than
the statement itself. It also forgets every plan at each rollback.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq.abc import PGresult

from queues.db.postgresql_backend import pipeline
from queues.db.statements import Rows

# Filters make statements without end.
_MOST_PREPARED = 500
_IDLE, _WITH_ROWS, _DONE = pq.TransactionStatus.IDLE, pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK

Statement = tuple[str, Sequence[Any]]


class Statements:
    # `lock_watch` ends waits sooner, unless it can get no connection.
    _settings = "SET LOCAL lock_timeout = '60s'"

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._link = connection, connection.pgconn
        # A statement that the next transactions begin with.
        self.opening: str | None = None
        self._values = Transformer(connection)
        self._names: dict[tuple[str, tuple[int, ...]], bytes] = {}
        self._deferred: list[Statement] = []
        # Gets the deferred statements' rows.
        self._found: list[list[Any]] = []

    def run(self, sql: str, params: Sequence[Any]) -> list[Any]:
        if self._deferred or self._first_statements():
            return self.defer(sql, params)()
        self._make_room()
        return self._rows(self._call(sql, params, self._link.exec_prepared, self._link.exec_params)())

    def defer(self, sql: str, params: Sequence[Any]) -> Rows:
        """It is sent with the next statement or the commit, or when its rows are asked for."""
        if not self._deferred:
            self._deferred, self._found = self._first_statements(), []
        self._deferred.append((sql, params))
        return partial(self._deferred_rows, self._found, len(self._deferred) - 1)

    def flush(self) -> None:
        statements, self._deferred = self._deferred, []
        if statements:
            self._make_room()
            ways = self._link.send_query_prepared, self._link.send_query_params
            results = pipeline.run(self._link, [self._call(*each, *ways) for each in statements])
            self._found += map(self._rows, results)

    def begin(self) -> None:
        """Call this before psycopg runs a statement. It opens the transaction, if one is due, with its settings."""
        if self._has_yet_to_begin() and not self._deferred:
            self._deferred, self._found = self._first_statements(), []
        self.flush()

    def commit_with_deferred(self) -> None:
        if self._deferred:
            self.run("COMMIT", ())

    def drop_deferred(self) -> None:
        self._deferred = []

    def raw_value(self, sql: str) -> bytes | None:
        """For a statement that is polled, outside any transaction. Converting its one value would double its cost."""
        return self._checked(self._link.exec_prepared(self._name(sql, ()), None)).get_value(0, 0)

    def server_answers(self) -> bool:
        """An empty statement is the cheapest round trip for both sides."""
        try:
            return self._link.exec_(b"").status == pq.ExecStatus.EMPTY_QUERY
        except psycopg.OperationalError:
            return False

    def _deferred_rows(self, found: list[list[Any]], position: int) -> list[Any]:
        if position >= len(found):
            self.flush()
        return found[position]

    def _first_statements(self) -> list[Statement]:
        opening = ("BEGIN", self._settings, self.opening) if self._has_yet_to_begin() else ()
        return [(sql, ()) for sql in opening if sql]

    def _call(self, sql: str, params: Sequence[Any], prepared: Any, _unnamed: Any) -> Callable[[], Any]:
        """One of libpq's two functions, with its arguments."""
        values = self._values
        dumped = values.dump_sequence(params, [PyFormat.AUTO] * len(params))
        return partial(prepared, self._name(sql, values.types or ()), dumped, values.formats, pq.Format.BINARY)

    def _has_yet_to_begin(self) -> bool:
        """Inside Django's `atomic`, psycopg begins a transaction only at its own first statement."""
        return self._link.transaction_status == _IDLE and not self._connection.autocommit

    def _make_room(self) -> None:
        if len(self._names) > _MOST_PREPARED:
            self._checked(self._link.exec_(b"DEALLOCATE ALL"))
            self._names.clear()

    def _name(self, sql: str, types: tuple[int, ...]) -> bytes:
        name = self._names.get((sql, types))
        if name is None:
            name = b"statement_%d" % len(self._names)
            self._checked(self._link.prepare(name, sql.encode(), types))
            self._names[sql, types] = name
        return name

    def _rows(self, result: PGresult) -> list[Any]:
        if result.status != _WITH_ROWS or not result.nfields:
            self._checked(result)
            return []
        self._values.set_pgresult(result)
        return self._values.load_rows(0, result.ntuples, tuple)

    def _checked(self, result: PGresult) -> PGresult:
        if result.status not in (_DONE, _WITH_ROWS):
            if self._link.status == pq.ConnStatus.BAD or not result.error_field(pq.DiagnosticField.SQLSTATE):
                raise psycopg.OperationalError(self._link.get_error_message())
            raise psycopg.errors.error_from_result(result)
        return result
