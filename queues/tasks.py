"""Celery tasks. The database holds every due time, so each task is safe to lose or to run twice."""

from celery import shared_task

from queues import db
from queues.engine import receipts, upkeep
from queues.models import BulkAction
from queues.operations import bulk_actions, jobs, queue_lifecycle


@shared_task
def tick() -> None:
    upkeep.tick()
    for job_id in jobs.take_waiting(BulkAction):
        run_bulk_action.delay(job_id)
    db.maintain()


@shared_task
def run_bulk_action(job_id: int) -> None:
    jobs.run(BulkAction, job_id, bulk_actions.step)


@shared_task
def housekeep() -> None:
    receipts.forget_old()
    bulk_actions.drop_unconfirmed()
    queue_lifecycle.purge_deleted()
