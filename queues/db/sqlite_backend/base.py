"""Django's SQLite backend, with writers that wait in line.

SQLite's own busy handler sleeps and tries again, which starves some writers for seconds under load, and it lets a
checkpoint race a commit (see `driver`).
"""

from typing import Any

from django.db import NotSupportedError
from django.db.backends.sqlite3 import base

from queues.db.sqlite_backend import driver


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        return super().get_connection_params() | {"factory": driver.Connection, "cached_statements": 512}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # Django checks only after it has opened the file, and leaves that connection usable.
        try:
            self.check_database_version_supported()
        except NotSupportedError as error:
            raise NotSupportedError(
                f'{error} Nothing was changed. With SQLite 3.34 or later, run: pip install "django<6.1". '
                "Otherwise, use a Python that has a newer SQLite, or PostgreSQL."
            ) from None
        return super().get_new_connection(conn_params)

    def create_cursor(self, name: Any = None) -> Any:
        return self.connection.cursor(factory=driver.Cursor)

    def _start_transaction_under_autocommit(self) -> None:
        with self.wrap_database_errors:
            self.connection.execute("BEGIN IMMEDIATE")
