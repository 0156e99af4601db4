"""Celery tasks. The database holds every due time, so each task is safe to lose or to run twice."""

from collections.abc import Callable

from celery import Task, shared_task

from queues import db
from queues.engine.core import idempotency, throughput_backfill, throughput_sums, time_sums
from queues.engine.search_index import bloom_index, search_blocks
from queues.engine.upkeep import (
    batch_backfill,
    failure_kind_backfill,
    periodic_tasks,
    queue_upkeep,
    schedule_checks,
    schedule_firing,
)
from queues.models import BulkAction, Erasure, Import, Reencryption
from queues.models.job import Job
from queues.operations import jobs, stored_files, worker_heartbeat
from queues.operations.accounts import leavers
from queues.operations.imports import lifecycle, loading
from queues.operations.items import audit_upgrade, bulk_actions
from queues.operations.logs import upkeep as log_upkeep
from queues.operations.my_work import mails as work_mails
from queues.operations.notifications import (
    approval_notices,
    deliveries,
    incidents,
    reviews,
    secret_readers,
    senders,
    sending,
)
from queues.operations.privacy import encryption_keys, erasure_traces, retention
from queues.operations.privacy.text_erasure import lifecycle as erasures
from queues.operations.privacy.text_erasure import steps as erasure_steps
from queues.operations.queues import failure_causes, known_workers, queue_lifecycle
from queues.operations.report_emails import sending as report_emails
from queues.operations.robocorp import output_release
from queues.operations.runs import totals as run_totals
from queues.operations.runs import upkeep as run_upkeep
from queues.operations.secrets import changing as secrets


def _start_jobs(model: type[Job], task: Task) -> None:
    for job_id, turn in jobs.take_waiting(model):
        task.delay(job_id, turn)


def _start_erasure_cleanup() -> None:
    if erasure_traces.take_due():
        finish_erasures.delay()


def _start_notifications() -> None:
    for subscription_id, turn in sending.take_due():
        send_notifications.delay(subscription_id, turn)


def _start_report_emails() -> None:
    if report_emails.take_asked_for():
        mail_reports.delay()


# To add periodic work, add a line to one of these two. The status page shows a failing task by its name here.
# Every second. These must be quick, so anything long is only started from here.
TICK: dict[str, Callable[[], object]] = {
    "queues": queue_upkeep.tick,
    "schedules": schedule_firing.tick,
    "schedule_checks": schedule_checks.tick,
    "lost_runs": run_upkeep.end_lost,
    "robocorp_outputs": output_release.review_due,
    "bulk_actions": lambda: _start_jobs(BulkAction, run_bulk_action),
    "imports": lambda: _start_jobs(Import, run_import),
    "reencryption": lambda: _start_jobs(Reencryption, run_reencryption),
    "erasures": lambda: _start_jobs(Erasure, run_erasure),
    "erasure_cleanup": _start_erasure_cleanup,
    "notifications": _start_notifications,
    "report_emails": _start_report_emails,
    "heartbeat": worker_heartbeat.record,
    "database": db.maintain,
    "search_blocks": search_blocks.pack_some,
    "bloom_index": bloom_index.build_one,
    "throughput_backfill": throughput_backfill.catch_up,
    "batch_backfill": batch_backfill.catch_up,
    "failure_kind_backfill": failure_kind_backfill.catch_up,
}

# Every minute.
HOUSEKEEPING: dict[str, Callable[[], object]] = {
    "reencryption_retries": encryption_keys.retry_failed,
    "salt_encryption": encryption_keys.encrypt_plain_salts,
    "idempotency_records": idempotency.forget_old,
    "robocorp_runs": output_release.forget_old,
    "throughput_sums": throughput_sums.catch_up,
    "known_workers": known_workers.record,
    "bulk_actions": bulk_actions.drop_unconfirmed,
    "audit_upgrade": audit_upgrade.catch_up,
    "leavers": leavers.release_work,
    "imports": lifecycle.clean_up,
    "erasures": erasures.clean_up,
    "deleted_queues": queue_lifecycle.purge_deleted,
    "retention": retention.apply_everywhere,
    "run_totals": run_totals.catch_up,
    "old_runs": run_upkeep.delete_old,
    "log_erasures": log_upkeep.finish_erasures,
    "log_masks": log_upkeep.review_due,
    "stored_files": stored_files.clean_up,
    "deliveries": deliveries.clean_up,
    "subscription_reviews": reviews.notify_owners,
    "secret_readers": secret_readers.notify_setters,
    "approval_notices": approval_notices.send,
    "retired_secrets": secrets.forget_retired,
    "failure_causes": failure_causes.rebuild,
    "time_sums": time_sums.catch_up,
}


@shared_task
def tick() -> None:
    periodic_tasks.run("tick", TICK)


@shared_task
def housekeep() -> None:
    periodic_tasks.run("housekeeping", HOUSEKEEPING)


@shared_task
def look_for_incidents() -> None:
    periodic_tasks.run("notifications", {"incidents": incidents.look})


@shared_task
def mail_work() -> None:
    periodic_tasks.run("mail", {"my_work": work_mails.send_due, "reports": report_emails.send_due})


@shared_task
def mail_reports() -> None:
    report_emails.send_due()


@shared_task
def run_bulk_action(job_id: int, turn: int) -> None:
    bulk_actions.run(job_id, turn)


@shared_task
def run_import(job_id: int, turn: int) -> None:
    loading.run(job_id, turn)


@shared_task
def run_reencryption(job_id: int, turn: int) -> None:
    encryption_keys.run(job_id, turn)


@shared_task
def run_erasure(job_id: int, turn: int) -> None:
    erasure_steps.run(job_id, turn)


@shared_task
def finish_erasures() -> None:
    erasure_traces.clear()


@shared_task
def send_notifications(subscription_id: int, turn: int) -> None:
    senders.start(lambda: sending.run(subscription_id, turn))
