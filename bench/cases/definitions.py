"""A site of 200 queues is applied as definitions, while a bot works another queue."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench.run import Run, under
from bench.workload import Workload

QUEUES, FOLDERS, SECONDS, WAIT_MS = 200, 10, 10, 1_000


async def definitions(run: Run) -> None:
    """Applying the definitions of 200 queues, each with a schedule, an alert and a view"""
    for database in run.options.databases:
        print(f"  {database}")
        with run.apart(f"definitions on {database}"), run.server(database) as server:
            busy = Workload(server, bots=1)
            await busy.send(busy.requests_to_add(5_000))
            for name, body in (
                ("a dry run", {"definitions": _site(2), "dry_run": True}),
                ("creating them", {"definitions": _site(2)}),
                ("with nothing to change", {"definitions": _site(2)}),
                ("changing each", {"definitions": _site(3)}),
            ):
                with _bot_at_work(busy) as waits:
                    started = time.perf_counter()
                    reply = busy.api.post("/definitions/apply", json=body, timeout=120).raise_for_status().json()
                    seconds = time.perf_counter() - started
                changes, longest = f"{name}, {len(reply['changes']):,} changes", 1000 * max(waits)
                print(f"    {changes:<44}{seconds:>7.1f} s    {under(seconds, SECONDS, ' s')}")
                print(
                    f"    {'  the longest claim meanwhile':<44}{longest:>7,.0f} ms   {under(longest, WAIT_MS, ' ms')}"
                )


@contextmanager
def _bot_at_work(queue: Workload) -> Iterator[list[float]]:
    waits: list[float] = []
    done = threading.Event()

    def work() -> None:
        results: list[dict[str, str]] = []
        with queue.server.api(queue.tokens[0]) as bot:
            while not (done.wait(0.05) and waits):
                started = time.perf_counter()
                reply = bot.post(f"{queue.path}/claim", json={"count": 1, "results": results}).raise_for_status()
                waits.append(time.perf_counter() - started)
                results = [{"lease": item["lease"], "outcome": "completed"} for item in reply.json()["items"]]

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield waits
    finally:
        done.set()
        thread.join()


def _site(max_retries: int) -> dict[str, Any]:
    return {
        "roles": [{"name": "Clerks", "permissions": ["use_queues"]}],
        "calendars": [{"name": "Tokyo", "country": "JP"}],
        "folders": [{"name": f"Team-{number}", "viewers": {"roles": ["Clerks"]}} for number in range(FOLDERS)],
        "queues": [_queue(number) | {"max_retries": max_retries} for number in range(QUEUES)],
    }


def _queue(number: int) -> dict[str, Any]:
    return {
        "name": f"Queue-{number}",
        "folder": f"Team-{number % FOLDERS}",
        "calendar": "Tokyo",
        "key_field": "Invoice",
        "unique_keys": "ever",
        "fields": [{"name": "Invoice", "type": "text"}, {"name": "IBAN", "type": "text", "sensitive": True}],
        "next_queue": f"Queue-{number + 1}" if number % 2 == 0 else None,
        "consumers": {"accounts": ["Invoices-bot-0"]},
        "schedules": [{"name": "Yearly", "cron": "0 6 1 6 *", "data": {"Invoice": "all"}}],
        "alerts": [{"name": "Team", "kind": "slack", "events": ["item.failed"], "url": "https://hooks.invalid/team"}],
        "views": [{"name": "Failed", "filter": {"state": ["exception"]}}],
    }
