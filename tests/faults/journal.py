"""The run's own record of what was sent and what was acknowledged. It shares nothing with the product."""

import json
import time
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass
from types import SimpleNamespace


class Writer:
    """Each entry is with the kernel when `note` returns, so it outlives a SIGKILL of the writer."""

    def __init__(self, folder):
        self.file = folder / f"{uuid.uuid4().hex}.jsonl"

    def note(self, kind, **details):
        with self.file.open("a", encoding="utf-8") as file:
            file.write(json.dumps([kind, time.time(), details]) + "\n")


@dataclass(slots=True)
class Lease:
    """Its times are when the bot sent or heard something, so they hold whatever the server's records say."""

    name: str
    item_id: int
    item_name: str
    queue: str
    attempt: int
    sent_at: float
    received_at: float
    expires_at: float
    is_intact: bool
    checkpoint: dict | None
    # When the latest heartbeat that was acknowledged had been sent.
    renewed_at: float | None = None
    was_renewed_late: bool = False
    outcome: str | None = None
    reported_at: float | None = None
    # "ok", a refusal's code, or None if the bot died before it heard.
    verdict: str | None = None
    answered_at: float | None = None

    @property
    def may_have_run_out(self):
        return self.was_renewed_late or self.answered_at is None or self.answered_at >= self.expires_at

    @property
    def accepted(self):
        return self.outcome if self.verdict == "ok" else None


class Journal:
    def __init__(self, folder):
        # By item name: its queue and, unless it was imported, its id.
        self.added = {}
        self.leases = {}
        self.jobs = []
        self.surprises = []
        self.entries = Counter()
        # By kind, in order of time: the entries that only one feature's checks read.
        self.notes = defaultdict(list)
        for file in folder.glob("*.jsonl"):
            # The last line is empty, or was cut short by a kill.
            for line in file.read_text("utf-8").split("\n")[:-1]:
                kind, at, details = json.loads(line)
                self.entries[kind] += 1
                if read := getattr(self, f"_{kind}", None):
                    read(at, **details)
                else:
                    self.notes[kind].append(SimpleNamespace(at=at, **details))
        for notes in self.notes.values():
            notes.sort(key=lambda note: note.at)

    def _added(self, at, queue, ids):
        self.added |= {name: (queue, item_id) for name, item_id in ids.items()}

    def _job(self, at, **job):
        self.jobs.append(job)

    def _claimed(self, at, queue, sent_at, items):
        for item in items:
            self.leases[item["name"]] = Lease(queue=queue, sent_at=sent_at, received_at=at, **item)

    def _renewed(self, at, lease, sent_at, expires_at):
        self.leases[lease].was_renewed_late |= at >= self.leases[lease].expires_at
        self.leases[lease].renewed_at, self.leases[lease].expires_at = sent_at, expires_at

    def _reporting(self, at, outcomes):
        for name, outcome in outcomes.items():
            self.leases[name].outcome, self.leases[name].reported_at = outcome, at

    def _reported(self, at, verdicts):
        for name, verdict in verdicts.items():
            self.leases[name].verdict, self.leases[name].answered_at = verdict, at

    def _repeated(self, at):
        pass

    def _surprised(self, at, what):
        self.surprises.append(what)
