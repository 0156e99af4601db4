"""How Celery is set up, inside `serve` and in ordinary workers alike."""

from celery import Celery
from django.conf import settings
from kombu import Queue

# Ticks have a queue of their own, so that a worker can be kept free of long tasks.
TICKS = "ticks"
JOBS = "jobs"
# So that no long job delays an alert, and no slow mail server a job.
NOTIFICATIONS = "notices"


def _every(seconds: int, task: str) -> dict[str, object]:
    return {"task": task, "schedule": seconds}


def build(broker_url: str) -> Celery:
    app = Celery("controlroom", broker=broker_url, include=["controlroom.background.tasks", "queues.tasks"])
    app.conf.update(
        beat_schedule={
            "tick": _every(1, "queues.tasks.tick"),
            "backups": _every(60, "controlroom.background.tasks.keep_backups"),
            "incidents": _every(10, "queues.tasks.look_for_incidents"),
            "work_mails": _every(60, "queues.tasks.mail_work"),
            "housekeep": _every(60, "queues.tasks.housekeep"),
        },
        # Due times are in the database, so beat needs no file to remember them.
        beat_scheduler="controlroom.background.scheduler:Scheduler",
        task_queues=[Queue(name, routing_key=name) for name in (TICKS, JOBS, NOTIFICATIONS)],
        task_default_queue=JOBS,
        task_routes={
            "queues.tasks.tick": {"queue": TICKS},
            "queues.tasks.send_notifications": {"queue": NOTIFICATIONS},
            "queues.tasks.look_for_incidents": {"queue": NOTIFICATIONS},
            "queues.tasks.mail_work": {"queue": NOTIFICATIONS},
            "queues.tasks.mail_reports": {"queue": NOTIFICATIONS},
        },
        task_ignore_result=True,
        # Or beat would schedule a daily clean-up of results.
        result_expires=None,
        broker_use_ssl=settings.BROKER_TLS,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # Without these, Redis's client waits for ever on a broker that has vanished. AMQP has heartbeats.
        broker_transport_options={"socket_connect_timeout": 5, "socket_timeout": 20, "socket_keepalive": True},
        # No task here is acknowledged late, so this only spares a notice at each lost connection.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_hijack_root_logger=False,
    )
    return app
