"""`controlroom`, or `celery` if that is the first argument, with the PATCHES named in the environment.

Each child of `serve` loads this file again. The product knows nothing of it.
"""

import itertools
import os
import re
import sys
from importlib import import_module

from controlroom import cli, startup


def idempotency_records():
    """A repeated request is taken for a new one."""
    from queues.engine.core import idempotency

    idempotency.defer_lookups = lambda keys: lambda: [None] * len(keys)


def lease_check():
    """Any lease will do for a locked item."""
    from queues.engine.rules import leases

    leases.is_held = lambda row, secret, account_id: row is not None and row.state == "locked"


def row_locks():
    """Claims read pending items without locking them. PostgreSQL only: SQLite has one writer at a time."""
    from queues.db.postgresql_backend.prepared import Statements

    call = Statements._call
    Statements._call = lambda self, sql, *more: call(self, re.sub(r"FOR UPDATE OF \w+( SKIP LOCKED)?", "", sql), *more)


def state_counts():
    """Every tenth transaction leaves its completions out of the counts."""
    from queues.engine.core import records

    record, turns = records.StateCountRecord, itertools.count()

    def forgetful(*values):
        made = record(*values)
        made.completed *= next(turns) % 10 != 0
        return made

    records.StateCountRecord = forgetful


def late_results():
    """An attempt that ran out, and whose result then came after all, stays in the totals twice."""
    import_module("queues.engine.core.throughput").note_resumed = lambda *_arguments: None


def durable_commits():
    """A commit is acknowledged before it is written. PostgreSQL only."""
    from django.db.backends.signals import connection_created

    def relax(connection, **_):
        connection.connection.execute("SET synchronous_commit = off")

    connection_created.connect(relax, weak=False)


def schedule_progress():
    """Every third step of a schedule adds its items, and forgets that it has."""
    from queues.models import Schedule

    save, turns = Schedule.save_progress, itertools.count(1)
    Schedule.save_progress = lambda schedule: next(turns) % 3 and save(schedule)


def approved_data():
    """An approval holds for any data."""
    import_module("queues.engine.core.approval_gate").digest = lambda queue, data: 1


def second_person():
    """People may approve what they wrote."""
    import_module("queues.queries.items.item_authors").written_by = lambda *_arguments: set()


def wake_ups():
    """A waiting claim hears of no new item."""
    from queues.engine.claim.waiting.waiters import QueueWaiters

    QueueWaiters.review = lambda *_arguments: None


def run_abandoning():
    """A run that ends keeps its items."""
    import_module("queues.engine.runs.end")._abandon = lambda *_arguments: None


def run_token_expiry():
    """A run that ends keeps its token."""
    from queues.common import clock

    def close(runs, state, **facts):
        runs.filter(state="running").update(state=state, ended_at=clock.now(), **facts)

    import_module("queues.engine.runs.end").close = close


def fresh_secrets():
    """A process gives every second reader the value that it read last."""
    from queues.operations.secrets import reading

    read, last = reading.read, {}

    def cached(actor, target, name):
        return last.pop(name, None) or last.setdefault(name, read(actor, target, name))

    reading.read = cached


def secret_encryption():
    """Secrets are stored in clear."""
    import_module("queues.storage.site_secrets").encrypt = lambda text: text


def secret_masks():
    """What bots report is stored as it is."""
    from queues.engine.privacy import secret_masks

    secret_masks._cached = lambda *_arguments: secret_masks.NONE


def history_keys():
    """Imported history takes no keys."""
    import_module("queues.engine.enqueue.imported_history")._Holders.write = lambda holders: None


def locked_limit():
    """Each claim gets up to `max_locked` items, whatever is locked already."""
    from queues.queries import wait_reasons

    room = wait_reasons.room
    wait_reasons.room = lambda queue, flow, locked, now: room(queue, flow, 0, now)


def short_silence():
    """Removes no guard: the run of a killed watcher is lost sooner, for a run that must be brief."""
    from queues.common import clock, limits
    from queues.operations.runs import upkeep, watcher_calls

    limits.RUN_SILENT_SECONDS, upkeep._SILENCE = 3, 3 * clock.SECOND
    upkeep.HEARTBEAT_PRECISION = watcher_calls.HEARTBEAT_PRECISION = clock.SECOND


def short_turns():
    """Removes no guard: a job whose worker was killed goes to another sooner, for a run that must be brief."""
    from queues.common import clock
    from queues.operations import jobs

    jobs.TURN = 3 * clock.SECOND


def long_deliveries():
    """Removes no guard: a receiver that hangs is waited for until the test ends."""
    from queues.common import clock, limits
    from queues.operations.notifications import sending

    limits.DELIVERY_SECONDS, sending.TURN = 3_600, clock.HOUR


GUARDS = {
    guard.__name__: guard
    for guard in (
        idempotency_records, lease_check, row_locks, state_counts, late_results, durable_commits, schedule_progress,
        approved_data, second_person, wake_ups, run_abandoning, run_token_expiry, fresh_secrets, secret_encryption,
        secret_masks, history_keys, locked_limit,
    )
}  # fmt: skip
_TIMINGS = {patch.__name__: patch for patch in (short_silence, short_turns, long_deliveries)}


def _set_up(set_up=startup.set_up):
    set_up()
    for name in os.environ["PATCHES"].split():
        (GUARDS | _TIMINGS)[name]()


if __name__ in ("__main__", "__mp_main__"):
    startup.set_up = _set_up

if __name__ == "__main__":
    if sys.argv[1] == "celery":
        from celery.__main__ import main

        del sys.argv[1]
        main()
    else:
        cli.main()
