"""Working through a connection pooler such as PgBouncer, where each transaction may get another session.

Nothing is kept in the session: no statement is prepared, and each transaction is given the connection's options anew.
"""

import re
import selectors
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import psycopg
from psycopg import pq, sql
from psycopg.adapt import PyFormat
from psycopg.errors import ConnectionTimeout

from queues.db.postgresql_backend.prepared import Statement, Statements

Connection = psycopg.Connection[Any]

_REFUSED_OPTIONS = re.compile(r"unsupported (options )?startup parameter", re.IGNORECASE)
_OPTION = re.compile(r"(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)")
# VACUUM and some forms of the others cannot share a transaction.
_RUNS_ALONE = re.compile(r"\s*(VACUUM|CREATE|DROP|ALTER|REINDEX)\b", re.IGNORECASE)
# In units of `connect_timeout`. A busy pooler rightly keeps a client waiting for longer than a server would.
_POOL_WAITS = 5
# Waiters can fill the pool, and then `lock_watch` gets no connection with which to end their waits.
_LOCK_TIMEOUT = "-c lock_timeout=5s"

_refuses_options: set[tuple[object, object]] = set()


def connect(open_connection: Callable[[dict[str, Any]], Connection], params: dict[str, Any]) -> tuple[Connection, bool]:
    """A connection that PostgreSQL has answered on, and whether a pooler is between them."""
    address = params.get("host"), params.get("port")
    # PgBouncer either refuses start-up options or ignores them.
    has_options = address not in _refuses_options
    try:
        connection = open_connection(params if has_options else params | {"options": ""})
    except psycopg.OperationalError as error:
        if not (has_options and _REFUSED_OPTIONS.search(str(error))):
            raise
        _refuses_options.add(address)
        connection, has_options = open_connection(params | {"options": ""}), False
    try:
        process_id = _server_process_id(connection, _POOL_WAITS * int(params.get("connect_timeout", 0)))
    except BaseException:
        connection.close()
        raise
    # A pooler greets its client with a made-up process id, since cancel requests must come to itself.
    return connection, not has_options or process_id != connection.info.backend_pid


def _server_process_id(connection: Connection, seconds: int) -> int:
    """A pooler accepts a connection by itself, so `connect_timeout` does not cover this first statement."""
    link = connection.pgconn
    link.send_query(b"SELECT pg_backend_pid()")
    results: list[bytes | None] = []
    with selectors.DefaultSelector() as selector:
        selector.register(link.socket, selectors.EVENT_READ)
        while True:
            while link.is_busy():
                if not selector.select(seconds if seconds > 0 else None):
                    raise ConnectionTimeout(f"no answer in {seconds} seconds: PostgreSQL hangs, or its pooler is full")
                link.consume_input()
            if not (result := link.get_result()):
                return int(results[0] or 0)
            if result.status != pq.ExecStatus.TUPLES_OK:
                raise psycopg.OperationalError(result.get_error_message())
            results.append(result.get_value(0, 0))


def _settings(options: str, connection: Connection) -> str:
    """A statement that sets libpq's `options` until the transaction ends. Those for TCP are the pooler's to choose."""
    calls = [
        sql.SQL("set_config({}, {}, true)").format(name.replace("-", "_"), re.sub(r"\\(.)", r"\1", value))
        for name, value in _OPTION.findall(options)
        if not name.startswith("tcp_")
    ]
    return f"SELECT {sql.SQL(', ').join(calls).as_string(connection)}"


class UnpreparedStatements(Statements):
    def __init__(self, connection: Connection, options: str) -> None:
        super().__init__(connection)
        self._settings = _settings(f"{_LOCK_TIMEOUT} {options}", connection)
        connection.prepare_threshold = None
        connection.cursor_factory = type("Cursor", (_Cursor,), {"settings": f"{self._settings};"})

    def raw_value(self, sql: str) -> bytes | None:
        return self._checked(self._link.exec_(sql.encode())).get_value(0, 0)

    def _first_statements(self) -> list[Statement]:
        """Statements that are sent together, with no BEGIN, are one transaction."""
        is_idle = self._link.transaction_status == pq.TransactionStatus.IDLE
        return super()._first_statements() or ([(self._settings, ())] if is_idle else [])

    def _call(self, sql: str, params: Sequence[Any], _prepared: Any, unnamed: Any) -> Callable[[], Any]:
        values = self._values
        dumped = values.dump_sequence(params, [PyFormat.AUTO] * len(params))
        return partial(unnamed, sql.encode(), dumped, values.types, values.formats, pq.Format.BINARY)


class _Cursor(psycopg.ClientCursor[Any]):
    """Sends the settings along with a statement that is a transaction by itself."""

    settings: str

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        is_idle = self.connection.pgconn.transaction_status == pq.TransactionStatus.IDLE
        if not is_idle or not isinstance(query, str) or _RUNS_ALONE.match(query):
            return super().execute(query, params, **options)
        if query.startswith("BEGIN"):
            # An isolation level must be chosen before any query.
            return super().execute(f"{query};{self.settings}", **options)
        settings = self.settings if params is None else self.settings.replace("%", "%%")
        super().execute(settings + query, params, **options)
        self.nextset()
        return self
