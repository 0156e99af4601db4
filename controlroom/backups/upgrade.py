"""Migrating the database, with a backup that the version before can restore."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Count, Sum

from controlroom.backups import descriptions, tables, upgrade_backup
from controlroom.database import installation_check, ownership, schema
from queues.common import limits
from queues.common.errors import Problem, Unavailable
from queues.db import migration_lock, whole_tables
from queues.models import Attachment

Tell = Callable[[str], object]

# Up to these, a backup takes a few seconds, so bots wait for it.
_SMALL_BYTES, _FEW_FILES = 200 * limits.MB, 200


def migrate(tell: Tell, *, back_up: bool = True) -> None:
    ownership.check()
    with migration_lock.held():
        loader = MigrationLoader(connection)
        schema.refuse_newer(loader)
        if schema.is_fully_migrated(loader):
            return
        version = schema.applied(loader)
        found = tables.at(loader, version) if back_up and version else {}
        if needs_backup := tables.are_in_use(found):
            # A machine with the wrong storage would save none of the files.
            installation_check.check()
        with _or_not_migrated():
            upgrade_backup.finish_earlier(version, back_up=back_up)
        if needs_backup and _is_large():
            _migrate_beside_copy(version, found, tell)
            return
        if needs_backup:
            _back_up(version, tell)
        # Half an upgrade would be a schema that no release runs on, and whose backup the old one refuses.
        with whole_tables.rebuilding():
            schema.apply_pending()


def _is_large() -> bool:
    files = Attachment.objects.aggregate(count=Count("id"), size=Sum("size", default=0))
    return bool(files["count"] > _FEW_FILES or whole_tables.size() + files["size"] > _SMALL_BYTES)


def _back_up(version: schema.Version, tell: Tell) -> None:
    tell(f"Backing up to {upgrade_backup.path(version)}, before the database is migrated.")
    with _or_not_migrated():
        manifest = upgrade_backup.write(version)
    if manifest.lost_files:
        tell(descriptions.lost_files(manifest))
    tell("That backup is deleted after a week. Migrating the database.")


def _migrate_beside_copy(version: schema.Version, found: dict[str, tables.Table], tell: Tell) -> None:
    tell(
        f"Copying the database, and migrating it. `serve` then backs up the copy to {upgrade_backup.path(version)} "
        "while bots work. That backup is deleted after a week."
    )
    with _or_not_migrated():
        upgrade_backup.check_folder(version)
    with whole_tables.rebuilding(), _or_not_migrated(), upgrade_backup.copying(version, found):
        schema.apply_pending()


@contextmanager
def _or_not_migrated() -> Iterator[None]:
    try:
        yield
    except (Problem, OSError) as error:
        raise Unavailable(
            f"The database was not migrated, because it could not be backed up first: {str(error).rstrip('.')}. "
            "Mend that, or set CONTROLROOM_BACKUP_DIR to another folder. "
            "If you have just made a backup yourself, run `controlroom serve --no-upgrade-backup`."
        ) from error
