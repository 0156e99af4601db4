"""Backups on a schedule. The database says whose turn it is, so any number of workers make one."""

import logging
import re
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db.transaction import atomic
from django.utils import timezone
from django.utils.translation import gettext as _

from controlroom.backups import create, descriptions, failure_mail
from queues.common import clock
from queues.common.errors import Problem
from queues.models import Account, BackupSchedule
from queues.operations import jobs

logger = logging.getLogger(__name__)

_NAME = re.compile(r"controlroom-\d{8}T\d{6}Z\.backup")
_AFTER_A_FAILURE = 15 * clock.MINUTE
_ABANDONED_SECONDS = 3600


def run_if_due() -> None:
    if not settings.BACKUP_DIR or not Account.objects.exists():
        return
    now, interval = clock.now(), settings.BACKUP_HOURS * clock.HOUR
    with atomic():
        BackupSchedule.objects.get_or_create(id=1, defaults={"since": now})
        row = BackupSchedule.objects.select_for_update().get()
        wait = min(interval, _AFTER_A_FAILURE) if row.problem and not row.is_incomplete else interval
        due_at = clock.from_datetime(row.tried_at) + wait if row.tried_at else 0
        if now < max(due_at, clock.from_datetime(row.taken_until)):
            return
        BackupSchedule.objects.update(turn=row.turn + 1, taken_until=now + jobs.TURN)
    mine = BackupSchedule.objects.filter(turn=row.turn + 1)
    with jobs.renewing(mine):
        written, problem = _back_up(Path(settings.BACKUP_DIR))
    with atomic():
        mine.update(tried_at=now, problem=problem, taken_until=0, **({"written_at": now} if written else {}))
    if bool(problem) != bool(row.problem):
        title = _("The scheduled backup failed") if problem else _("All clear. Scheduled backups work again")
        failure_mail.mail_admins(title, problem)


def _back_up(folder: Path) -> tuple[bool, str]:
    """Whether a file was written, and what went wrong."""
    target = folder / f"controlroom-{timezone.now():%Y%m%dT%H%M%S}Z.backup"
    try:
        # Without its parents: a share that is not mounted must not become a local folder.
        folder.mkdir(mode=0o700, exist_ok=True)
        _remove_abandoned(folder)
        manifest = create.back_up(target)
        # An older backup may be the only place that still has the lost files.
        problem = descriptions.lost_files(manifest) if manifest.lost_files else ""
        if not problem:
            _remove_oldest(target)
    except (Problem, OSError) as error:
        problem = str(error)
    except Exception:
        logger.exception("The scheduled backup failed")
        return False, "Something went wrong on the server. Its log has the cause."
    if problem:
        logger.error("The scheduled backup failed: %s", problem)
    return target.is_file(), problem


def _remove_oldest(newest: Path) -> None:
    others = sorted(each for each in newest.parent.iterdir() if _NAME.fullmatch(each.name) and each != newest)
    for old in others[::-1][settings.BACKUP_KEEP - 1 :]:
        old.unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    for draft in folder.glob("controlroom-*Z.backup.*.partial"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
