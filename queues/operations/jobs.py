"""Hands background jobs to workers. The database is the record: a lost task is only a delay."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, InterfaceError, OperationalError, connection
from django.db.models import Q, QuerySet
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues.common import clock, text
from queues.common.errors import Problem, StorageAway
from queues.models.fields import EncryptedTextField
from queues.models.job import Job
from queues.storage import encryption, files
from queues.storage.keyring import KeyMissing

logger = logging.getLogger(__name__)

# How long a job whose worker was killed waits for another.
TURN = 15 * clock.SECOND


def is_free(now: int, turn: int = TURN) -> Q:
    """No worker has the row. A turn that ends too far ahead was taken before the clock was set back."""
    return Q(taken_until__lte=now) | Q(taken_until__gt=now + 2 * turn)


def take_waiting(model: Any, **only: Any) -> list[tuple[int, int]]:
    """The id and new turn of each job that no worker has, the oldest first."""
    now = clock.now()
    waiting = model.objects.filter(is_free(now), state=Job.State.RUNNING, **only)
    taken = []
    for job_id, turn in waiting.order_by("id").values_list("id", "turn"):
        with atomic():
            if waiting.filter(id=job_id, turn=turn).update(taken_until=now + TURN, turn=turn + 1):
                taken.append((job_id, turn + 1))
    return taken


def in_steps(step: Callable[[], bool], rest: float = 0.25) -> None:
    """Call `step` until it returns False. After each, the database is left to the bots for `rest` of its time."""
    while True:
        started = time.monotonic()
        if not step():
            return
        time.sleep(min((time.monotonic() - started) * rest, 1))


def run(model: Any, job_id: int, turn: int, step: Callable[[], bool]) -> None:
    """`step` returns whether there is more to do. It must do no harm if the job has gone to another worker."""
    mine = model.objects.filter(id=job_id, turn=turn, state=Job.State.RUNNING)
    try:
        if _renew(mine):
            with renewing(mine):
                in_steps(step)
    except StorageAway as error:
        logger.warning("Job %s %s waits for the file storage: %s", model.__name__, job_id, error)
    except Problem as problem:
        fail(mine, _as_stored(mine, problem.detail))
    except (OperationalError, InterfaceError):
        logger.warning("Job %s %s waits for the database", model.__name__, job_id)
    except Exception as error:
        if files.is_disk_full(error):
            logger.warning("Job %s %s waits for room on the disk", model.__name__, job_id)
            return
        logger.exception("Job %s %s failed", model.__name__, job_id)
        fail(mine, _("Something went wrong on the server. Its log has the cause."))


def _as_stored(mine: QuerySet[Any], detail: str) -> str:
    """An import's refusal may quote its file, and `update` does not encrypt as `save` does."""
    if not isinstance(mine.model._meta.get_field("detail"), EncryptedTextField):
        return detail
    try:
        return encryption.encrypt(mine.values_list("queue__key_id", flat=True).first() or "", str(detail))
    except KeyMissing as missing:
        return missing.detail


def _renew(mine: QuerySet[Any]) -> bool:
    with atomic():
        return bool(mine.update(taken_until=clock.now() + TURN))


@contextmanager
def renewing(mine: QuerySet[Any]) -> Iterator[None]:
    """Keeps the turn through a long stretch with nothing to save, such as reading a workbook."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(TURN / clock.SECOND / 3):
            with suppress(DatabaseError, InterfaceError):
                _renew(mine)
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def save_progress(job: Job) -> None:
    job.taken_until = clock.now() + TURN
    job.save()


def finish(job: Job) -> None:
    job.state, job.finished_at = Job.State.DONE, clock.now()


def fail(jobs: QuerySet[Any], detail: str) -> bool:
    detail = text.storable(detail)
    with atomic():
        return bool(
            jobs.filter(finished_at=None).update(state=Job.State.FAILED, detail=detail, finished_at=clock.now())
        )
