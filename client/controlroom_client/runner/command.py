"""`controlroom-bot run`."""

import argparse

from controlroom_client import ControlRoom, QueueRotation, log_sender
from controlroom_client.loop.queue_rotation import Order
from controlroom_client.programs import console
from controlroom_client.programs.secret_variables import SecretReader
from controlroom_client.runner import robocorp
from controlroom_client.runner.job import Job
from controlroom_client.runner.progress import Progress
from controlroom_client.runner.slots import Slots
from controlroom_client.runner.supervisor import supervise


def main(room: ControlRoom, options: argparse.Namespace) -> int:
    order: Order = "round_robin" if options.order == "round-robin" else "priority"
    rotation = QueueRotation(room, options.queues, order=order, key=options.key, tag_filter=options.tag_filter)
    secrets = SecretReader(room.connection, options.secrets)
    secrets.check(options.queues)
    if options.robocorp:
        slots = robocorp.slots(room, rotation, secrets, options)
    else:
        job = Job(
            options.command,
            Progress(),
            secrets,
            timeout=options.timeout,
            with_files=options.files,
            defer_seconds=options.defer,
        )
        slots = Slots(rotation, job, stay=options.stay, result_with_claim=options.result_with_claim)
    supervise(slots, options.parallel)
    if not slots.held:
        log_sender.flush_all()
    return _exit_code(slots)


def _exit_code(slots: Slots) -> int:
    progress = slots.job.progress
    progress.close()
    console.say_errors(slots.errors)
    if slots.errors:
        return console.ERROR
    if slots.job.killing.is_set():
        return console.KILLED
    return console.ITEMS_FAILED if slots.drained and progress.any_failed() else console.DONE
