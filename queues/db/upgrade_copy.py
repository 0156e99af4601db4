"""A copy of every table as it was before an upgrade, from which the backup is written while bots work.

It takes a tenth of a backup's time to make. On SQLite it is a second file, and on PostgreSQL more tables.
"""

import os
import sqlite3
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import OperationalError, connection
from django.db.transaction import atomic

from queues.db import whole_tables
from queues.storage import atomic_write

_ON_SQLITE = connection.vendor == "sqlite"
_NAME = "before_upgrade"
# A table with one text, which says what was copied.
_NOTE = f"{_NAME}_note"


def _file() -> Path:
    return Path(f"{connection.settings_dict['NAME']}-before-upgrade")


def exists() -> bool:
    if _ON_SQLITE:
        return _file().exists()
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass(%s) IS NOT NULL", [_NOTE])
        return bool(cursor.fetchone()[0])


def drop_unfinished() -> None:
    """What a killed process left. Call this under the migration lock. PostgreSQL has rolled it back."""
    if _ON_SQLITE:
        for abandoned in _file().parent.glob(f"{_file().name}.*.partial*"):
            abandoned.unlink()


@contextmanager
def making(tables: Collection[str], note: str) -> Iterator[None]:
    """Enter this first in the migration's transaction, and migrate inside it. The copy is safe before the commit."""
    if _ON_SQLITE:
        # Another connection does not see the migration, so both can run at once.
        with atomic_write.temporary_file(_file()) as draft, ThreadPoolExecutor(1) as pool:
            copied = pool.submit(_copy_file, connection.settings_dict["NAME"], draft, note)
            yield
            copied.result()
        return
    whole_tables.keep_writers_out(list(tables))
    try:
        with connection.cursor() as cursor:
            for table in tables:
                cursor.execute(f"CREATE TABLE {name_of(table)} WITH (autovacuum_enabled = off) AS TABLE {table}")
            cursor.execute(f"CREATE TABLE {_NOTE} AS SELECT %s::text AS note", [note])
    except OperationalError as error:
        raise OSError(f"its tables could not be copied, which needs room in PostgreSQL: {error}") from error
    yield


def _copy_file(source: str, draft: Path, note: str) -> None:
    try:
        with (
            closing(sqlite3.connect(source)) as database,
            closing(sqlite3.connect(draft, isolation_level=None)) as copy,
        ):
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            database.backup(copy)
            # The copy would open with a log of its own beside it.
            copy.execute("PRAGMA journal_mode = DELETE")
            copy.execute(f"CREATE TABLE {_NOTE} AS SELECT ? AS note", [note])
    except sqlite3.Error as error:
        raise OSError(f"it could not be copied to {_file()}: {error}") from error
    atomic_write.sync(draft, os.O_RDWR)


def name_of(table: str) -> str:
    """What `whole_tables` calls a table's copy, inside `reading`."""
    return f'"{_NAME}"."{table}"' if _ON_SQLITE else f'"{_NAME}_{table}"'


@contextmanager
def reading() -> Iterator[str]:
    """Gives the note."""
    with connection.cursor() as cursor:
        if _ON_SQLITE:
            cursor.execute(f"ATTACH %s AS {_NAME}", [str(_file())])
        try:
            cursor.execute(f"SELECT note FROM {_NOTE}")
            yield cursor.fetchall()[0][0]
        finally:
            if _ON_SQLITE:
                cursor.execute(f"DETACH {_NAME}")


def drop() -> None:
    if _ON_SQLITE:
        _file().unlink(missing_ok=True)
        return
    with atomic():
        whole_tables.drop(each for each in connection.introspection.table_names() if each.startswith(f"{_NAME}_"))
