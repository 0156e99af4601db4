"""Writing a backup while bots work."""

import gzip
import time
from contextlib import closing
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import msgspec
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from controlroom.backups import archive, tables
from controlroom.backups.disk_set import DiskSet
from controlroom.backups.keys import KeysInUse
from controlroom.database import schema
from queues.common.errors import Conflict, Unavailable
from queues.db import whole_tables
from queues.storage.atomic_write import temporary_file

_TRIES = 10
# An import's file is deleted a moment before its row.
_PAUSE_SECONDS = 0.5
# Whoever has a session's key is signed in.
_LEFT_EMPTY = {"django_session"}


class NothingToBackUp(Conflict):
    pass


class Copied(msgspec.Struct):
    """What the `upgrade_copy` was made of."""

    migrations: schema.Version
    taken_at: datetime
    last_ids: dict[str, int | None]


def back_up(target: Path, *, overwrite: bool = False, copied: Copied | None = None) -> archive.Manifest:
    """Of the database as it is now, or of its copy."""
    loader = MigrationLoader(connection)
    schema.refuse_newer(loader)
    migrations = copied.migrations if copied else schema.applied(loader)
    found = tables.at(loader, migrations, in_copy=bool(copied))
    if not tables.are_in_use(found):
        raise NothingToBackUp(
            "This installation is empty, so no backup was made. "
            "Check CONTROLROOM_DATA_DIR and CONTROLROOM_DATABASE_URL."
        )
    try:
        _check_target(target, overwrite)
        with temporary_file(target) as draft, draft.open("r+b") as file, DiskSet() as saved, DiskSet() as lost:
            writer = archive.Writer(file)
            manifest = _Backup(writer, found, migrations, saved, lost).write(copied)
            writer.finish(manifest)
            _check_target(target, overwrite)
    except OSError as error:
        raise Unavailable(f"No backup was written to {target}: {error}") from error
    return manifest


def _check_target(target: Path, overwrite: bool) -> None:
    if target.exists() and not target.is_file():
        raise Conflict(f"{target} is not a file. Give the name of the file to write.")
    if target.exists() and not overwrite:
        raise Conflict(f"{target} already exists. Choose another name, or add --overwrite.")


class _Backup:
    """Stored files never change, but they can go, as when they are erased or encrypted anew under another name.

    So the files are copied first, and the tables are written from the first snapshot whose files are all in hand.
    """

    def __init__(
        self,
        writer: archive.Writer,
        found: dict[str, tables.Table],
        migrations: schema.Version,
        saved: DiskSet,
        lost: DiskSet,
    ) -> None:
        self.writer, self.tables, self.migrations, self.saved, self.lost = writer, found, migrations, saved, lost

    def write(self, copied: Copied | None) -> archive.Manifest:
        # Most of the copying needs no snapshot, which would keep the database from reusing its space for as long.
        with DiskSet(tables.file_names(self.tables)) as names:
            in_hand = self._copy(names)
        for _try in range(_TRIES):
            if not in_hand:
                time.sleep(_PAUSE_SECONDS)
            with whole_tables.snapshot():
                taken_at = copied.taken_at if copied else timezone.now()
                if not copied and schema.applied(MigrationLoader(connection)) != self.migrations:
                    raise Conflict("The database was migrated meanwhile, so no backup was made. Try again.")
                with DiskSet(tables.file_names(self.tables)) as names:
                    if in_hand := self._copy(names):
                        keys = KeysInUse(self.tables["queues_queue"].source, names)
                        entries = {name: self._write_table(table, keys, copied) for name, table in self.tables.items()}
                        lost = sum(name in names for name in self.lost)
                        return archive.Manifest(
                            format=archive.FORMAT,
                            release=version("controlroom"),
                            taken_at=taken_at,
                            migrations=sorted(self.migrations),
                            tables=entries,
                            files=len(names) - lost,
                            lost_files=lost,
                            key_ids=sorted(keys.ids),
                        )
        raise Unavailable("Stored files kept vanishing before they could be copied, so no backup was made. Try again.")

    def _copy(self, names: DiskSet) -> bool:
        """False if a file has just gone. If a later snapshot still has its row, the installation has lost it."""
        in_hand = True
        for name in names:
            if name in self.saved:
                continue
            try:
                content = default_storage.open(name)
            except FileNotFoundError:
                in_hand = in_hand and name in self.lost
                self.lost.add([name])
                continue
            with content:
                size = content.seek(0, 2)
                content.seek(0)
                self.writer.add(archive.FILES + name, content, size)
            self.saved.add([name])
            self.lost.discard(name)
        return in_hand

    def _write_table(self, table: tables.Table, keys: KeysInUse, copied: Copied | None) -> archive.TableEntry:
        total = 0
        if table.name not in _LEFT_EMPTY:
            with closing(table.chunks()) as chunks:
                for count, chunk in chunks:
                    keys.look_through(table.name, chunk)
                    self.writer.add_bytes(f"{archive.TABLES}{table.name}/{total}", gzip.compress(chunk, 1))
                    total += count
        return archive.TableEntry(table.columns, total, copied.last_ids[table.name] if copied else table.last_id())
