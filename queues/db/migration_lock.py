"""Lets one process at a time migrate or restore the database, or use its `upgrade_copy`."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from django.db import Error, connection, connections
from filelock import FileLock

# Each is the end of a file's name on SQLite, and a number on PostgreSQL.
MIGRATING = "migrating", int.from_bytes(b"ctrlroom")
UPGRADE_COPY = "backing-up", int.from_bytes(b"ctrlcopy")

_PAUSE_SECONDS = 0.2


@contextmanager
def held(lock: tuple[str, int] = MIGRATING) -> Iterator[None]:
    name, number = lock
    if connection.vendor == "sqlite":
        with FileLock(f"{connection.settings_dict['NAME']}-{name}"):
            yield
        return
    # Behind a pooler only a transaction can hold a lock, and the work under this one takes several.
    with closing(connections.create_connection("default")) as holder:
        holder.set_autocommit(False)
        while not _take(holder, number):
            # To wait in the database would take up a pooler's connection, which the lock's holder may need.
            holder.rollback()
            time.sleep(_PAUSE_SECONDS)
        try:
            yield
        finally:
            # If the connection is lost, so is the lock.
            with suppress(Error):
                holder.rollback()


def _take(holder: Any, number: int) -> bool:
    with holder.cursor() as cursor:
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [number])
        return bool(cursor.fetchone()[0])
