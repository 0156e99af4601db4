"""Hands background jobs to workers. The database is the record: a lost task is only a delay."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues import clock
from queues.errors import Problem
from queues.models.job import Job

logger = logging.getLogger(__name__)

# How long a job whose worker was killed waits for another.
TURN = 15 * clock.SECOND


def take_waiting(model: Any) -> list[int]:
    now = clock.now()
    waiting = model.objects.filter(state=Job.State.RUNNING, taken_until__lte=now)
    taken = []
    for job_id in waiting.values_list("id", flat=True):
        with atomic():
            if waiting.filter(id=job_id).update(taken_until=now + TURN):
                taken.append(job_id)
    return taken


def in_steps(step: Callable[[], bool]) -> None:
    """Call `step` until it returns False, leaving the database to the bots for a while after each."""
    while True:
        started = time.monotonic()
        if not step():
            return
        time.sleep(min((time.monotonic() - started) / 3, 1))


def run(model: Any, job_id: int, step: Callable[[int], bool]) -> None:
    """`step` returns whether there is more to do. It must be safe for two workers to call at once."""
    try:
        in_steps(lambda: step(job_id))
    except Problem as problem:
        fail(model, job_id, problem.detail)
    except (OperationalError, InterfaceError):
        logger.warning("Job %s %s waits for the database", model.__name__, job_id)
    except Exception:
        logger.exception("Job %s %s failed", model.__name__, job_id)
        fail(model, job_id, _("Something went wrong on the server. Its log has the cause."))


def save_progress(job: Job, *, done: bool) -> None:
    job.taken_until = clock.now() + TURN
    if done:
        job.state, job.finished_at = Job.State.DONE, clock.now()
    job.save()


def fail(model: Any, job_id: int, detail: str) -> bool:
    with atomic():
        unfinished = model.objects.filter(id=job_id, finished_at=None)
        return bool(unfinished.update(state=Job.State.FAILED, detail=detail, finished_at=clock.now()))
