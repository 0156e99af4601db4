"""Django's PostgreSQL backend, made to outlast a server that restarts or hangs."""

import time
from typing import Any

from django.db.backends.postgresql import base

from queues.db.postgresql_backend import pooler, watchdog
from queues.db.postgresql_backend.prepared import Statements

# A busy thread learns of a restart from its next statement, and is spared the extra round trip.
_TRUSTED_SECONDS = 1


class DatabaseWrapper(base.DatabaseWrapper):
    _last_request = 0.0
    is_behind_pooler = False
    statements: Statements

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        with watchdog.connecting():
            connection, self.is_behind_pooler = pooler.connect(super().get_new_connection, conn_params)
        if self.is_behind_pooler:
            self.statements = pooler.UnpreparedStatements(connection, conn_params.get("options", ""))
            conn_params = conn_params | {"options": ""}
        else:
            self.statements = Statements(connection)
        watchdog.watch(connection, conn_params)
        return connection

    def create_cursor(self, name: Any = None) -> Any:
        self.statements.begin()
        # Behind a pooler, a server-side cursor that outlasts its transaction would stay behind in the session.
        return super().create_cursor(None if self.is_behind_pooler and self.autocommit else name)

    def commit(self) -> None:
        if self.connection is not None:
            with self.wrap_database_errors:
                self.statements.commit_with_deferred()
        super().commit()

    def rollback(self) -> None:
        if self.connection is not None:
            self.statements.drop_deferred()
        super().rollback()

    def savepoint_rollback(self, sid: str) -> None:
        # Those from before the savepoint were sent with it.
        if self.connection is not None:
            self.statements.drop_deferred()
        super().savepoint_rollback(sid)

    def close_if_stale(self) -> None:
        """Call this before a request. The server may have restarted since this thread's last one."""
        last, self._last_request = self._last_request, time.monotonic()
        is_trusted = self._last_request - last <= _TRUSTED_SECONDS
        if not is_trusted and self.connection is not None and not self.statements.server_answers():
            self.close()
