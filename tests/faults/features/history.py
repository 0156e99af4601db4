"""Imports of history whose worker is killed halfway, while a bot claims from their queue."""

import itertools
import json
from collections import Counter

from tests.faults import injectors
from tests.faults.cluster import kill
from tests.faults.features.feature import Feature

QUEUE = "Archive"
# Three steps of an import.
ROWS = 4100
_PATH = f"/queues/{QUEUE}"
_ADDED_TOGETHER = 1000


def _rows(number):
    """Each row's key and state. A few are still to do, which shows that the bot is there to take any."""
    finished = itertools.cycle(["completed", "completed", "exception", "cancelled"])
    return {f"past-{number}-{row}": next(finished) if row % 500 else "pending" for row in range(ROWS)}


def each_row_once(journal, recount):
    """Each row of imported history there once, finished as its file says, never claimed, and its key taken"""
    stored, imports = recount.features["history"], journal.notes["history_imported"]
    rows = {key: state for job in imports for key, state in _rows(job.number).items()}
    yield from (str(job) for job in imports if (job.state, job.added, job.duplicates) != ("done", ROWS, 0))
    found = Counter(item["key"] for item in stored["items"])
    yield from (
        f"{key} is there {found[key]} times" for key in rows.keys() | found.keys() if found[key] != (key in rows)
    )
    for item in stored["items"]:
        if (state := rows.get(item["key"])) != "pending" and (item["state"], item["attempts"]) != (state, 1):
            yield f"{item['key']} is {item['state']} after {item['attempts']} attempts"
        if stored["added_again"].get(item["key"]) != {"id": item["id"], "outcome": "duplicate"}:
            yield f"The key {item['key']} is not taken by its item"
    yield from (f"{note.key} was claimed" for note in journal.notes["archived"] if rows.get(note.key) != "pending")
    if Counter(stored["counts"]) != Counter(item["state"] for item in stored["items"]):
        yield f"{QUEUE} counts {stored['counts']}"


class History(Feature):
    name = "history"
    kinds = ("rows imported", "imports killed with part of their rows added", "waiting rows claimed")
    checks = (each_row_once,)

    def set_up(self):
        self.cluster.create_queue(QUEUE, unique_keys="ever")
        self.owner, self.bot = self.cluster.caller(), self.cluster.caller(self.cluster.new_token())
        self.imports, self.duties = 0, [self._import, self._work]

    def _import(self):
        if self.closing.is_set() and self.counts["imports killed with part of their rows added"]:
            return 0.1
        number, self.imports = self.imports, self.imports + 1
        table = "Name,State\n" + "".join(f"{key},{state}\n" for key, state in _rows(number).items())
        path = f"/imports/{self.owner.upload(QUEUE, table, columns=json.dumps({'State': {'to': 'state'}}))['id']}"

        def when(condition):
            job = self.owner.call(path)
            return job if job["state"] != "running" or condition(job) else None

        job = self.until(lambda: when(lambda job: job["added"]), f"{path} never began", 0.04)
        if job["added"] < ROWS and (workers := injectors.job_workers(self.cluster)):
            kill(*workers)
            self.count("imports killed with part of their rows added", self.owner.call(path)["added"] < ROWS)
        job = self.until(lambda: when(lambda job: False), f"{path} never finished", 0.3)
        self.owner.note(
            "history_imported",
            number=number,
            **{name: job[name] for name in ("state", "added", "duplicates", "detail")},
        )
        self.count("rows imported", job["added"])
        # Other jobs and the schedules need their workers for a while too.
        return 10

    def _work(self):
        items = self.bot.call(f"{_PATH}/claim", {"count": 100, "wait": 1})["items"]
        for item in items:
            self.bot.note("archived", key=item["key"])
        if results := [{"lease": item["lease"], "outcome": "completed"} for item in items]:
            self.bot.call(f"{_PATH}/claim", {"count": 0, "results": results}, refusals=["key_spent"])
        self.count("waiting rows claimed", len(items))
        return 0

    def read(self, caller):
        stored = {
            "items": list(caller.rows(f"{_PATH}/items")),
            "counts": caller.call(_PATH)["counts"],
            "added_again": {},
        }
        keys = [key for number in range(self.imports) for key in _rows(number)]
        for start in range(0, len(keys), _ADDED_TOGETHER):
            some = keys[start : start + _ADDED_TOGETHER]
            reply = caller.call(f"{_PATH}/items", {"items": [{"data": {"Name": key}} for key in some]})
            stored["added_again"] |= zip(some, reply["items"], strict=True)
        return stored
