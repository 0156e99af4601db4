"""Celery tasks. The database holds every due time, so each task is safe to lose or to run twice."""

from celery import shared_task

from queues import db
from queues.engine import receipts, upkeep
from queues.operations import queue_lifecycle


@shared_task
def tick() -> None:
    upkeep.tick()
    db.maintain()


@shared_task
def housekeep() -> None:
    receipts.forget_old()
    queue_lifecycle.purge_deleted()
