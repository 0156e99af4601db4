"""The backup of the version before an upgrade: writing it, at once or from a copy, and deleting it after a week."""

import logging
import re
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from pathlib import Path

import msgspec
from django.conf import settings
from django.db import OperationalError, connection
from django.utils import timezone
from django.utils.translation import gettext as _

from controlroom.backups import archive, create, descriptions, failure_mail, tables
from controlroom.database import schema
from queues.common.errors import Problem
from queues.db import migration_lock, upgrade_copy

logger = logging.getLogger(__name__)

_NAME = re.compile(r"controlroom-before-upgrade-\d+\.backup(\.\w+\.partial)?")
# It holds what is erased or encrypted after the upgrade.
_KEPT_FOR = timedelta(weeks=1)
_INTERVAL = timedelta(minutes=15)


def _folder() -> Path:
    return Path(settings.BACKUP_DIR or settings.DATA_DIR)


def path(version: schema.Version) -> Path:
    """One name for each version, so that a migration which fails at every restart does not fill the disk."""
    return _folder() / f"controlroom-before-upgrade-{len(version)}.backup"


def check_folder(version: schema.Version) -> None:
    # Without its parents: a share that is not mounted must not become a local folder.
    _folder().mkdir(mode=0o700, exist_ok=True)
    for abandoned in _folder().glob(f"{path(version).name}.*.partial"):
        abandoned.unlink()
    tempfile.TemporaryFile(dir=_folder()).close()


def write(version: schema.Version, copied: create.Copied | None = None) -> archive.Manifest:
    check_folder(version)
    return create.back_up(path(version), overwrite=True, copied=copied)


def copying(version: schema.Version, found: dict[str, tables.Table]) -> AbstractContextManager[None]:
    copied = create.Copied(version, timezone.now(), {name: table.last_id() for name, table in found.items()})
    return upgrade_copy.making(found, msgspec.json.encode(copied).decode())


def finish_earlier(version: schema.Version, *, back_up: bool) -> None:
    """Before an upgrade from this version. A copy of the same version is from a try that was killed."""
    upgrade_copy.drop_unfinished()
    _use_up_copy(lambda copied: back_up and copied.migrations != version)


def _use_up_copy(is_wanted: Callable[[create.Copied], bool] = lambda _copied: True) -> None:
    """Writes the backup from the copy, if there is one, and then drops the copy."""
    if not upgrade_copy.exists():
        return
    with migration_lock.held(migration_lock.UPGRADE_COPY):
        # Another server may have been first.
        if not upgrade_copy.exists():
            return
        with upgrade_copy.reading() as note:
            copied = msgspec.json.decode(note, type=create.Copied)
            is_too_old = timezone.now() - copied.taken_at > _KEPT_FOR
            manifest = write(copied.migrations, copied) if is_wanted(copied) and not is_too_old else None
        upgrade_copy.drop()
    if manifest:
        lost = descriptions.lost_files(manifest) if manifest.lost_files else ""
        logger.warning("The backup from before the upgrade is written to %s. %s", path(copied.migrations), lost)
    elif is_too_old:
        logger.error("The copy from before the upgrade is deleted after a week, with no backup made of it.")


def start_upkeep() -> None:
    """In `serve` and not in a task, since no worker may run on the machine that has the file."""
    threading.Thread(target=_keep_up, name="upgrade backup", daemon=True).start()


def _keep_up() -> None:
    has_mailed = False
    while True:
        _remove_old()
        try:
            _use_up_copy()
        except Exception as error:
            is_expected = isinstance(error, Problem | OSError | OperationalError)
            logger.error("The backup from before the upgrade is tried again later: %s", error, exc_info=not is_expected)
            with suppress(OperationalError):
                if not has_mailed and upgrade_copy.exists():
                    failure_mail.mail_admins(_("The backup from before the upgrade failed"), str(error))
                    has_mailed = True
        connection.close()
        time.sleep(_INTERVAL.total_seconds())


def _remove_old() -> None:
    for folder in {settings.DATA_DIR, _folder()}:
        # The share may be away, or another server may be first. The next look makes up for it.
        with suppress(OSError):
            for file in folder.iterdir():
                if _NAME.fullmatch(file.name) and time.time() - file.stat().st_mtime > _KEPT_FOR.total_seconds():
                    file.unlink()
