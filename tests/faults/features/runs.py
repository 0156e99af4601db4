"""A real `controlroom-bot watch`, whose program and watcher are killed by turns, beside the other faults."""

import itertools
import os
import sys
import time
from contextlib import suppress

from tests.faults import work
from tests.faults.caller import Stuck
from tests.faults.cluster import ROOT, children, kill
from tests.faults.features.feature import Feature
from tests.faults.watched_bot import HANGS
from tests.live.processes import Process, is_running

# Who is killed, and whether that waits until the program hangs on an item or comes at any moment.
TURNS = (("watcher", True), ("program", True), (None, False), ("program", False), ("watcher", False), (None, False))
_PATH = f"/queues/{work.FILINGS}"


def nothing_left_locked(journal, recount):
    """Every run ended, with its attempts counted and no item left locked"""
    runs = recount.features["runs"]["runs"]
    items = [item for item in recount.items.values() if item["queue"] == work.FILINGS]
    yield from (f"Run {run['id']} goes on" for run in runs if run["state"] == "running" or run["attempts"]["running"])
    yield from (f"{item['key']} is still locked" for item in items if item["state"] == "locked")
    recounted = {
        "total": sum(item["attempts"] for item in items),
        "completed": sum(item["state"] == "completed" for item in items),
        "abandoned": sum(item["state"] == "unknown" for item in items),
    }
    for outcome, count in recounted.items():
        if (reported := sum(run["attempts"][outcome] for run in runs)) != count:
            yield f"The runs have {reported} attempts as {outcome}, and the items {count}"


def dead_tokens_refused(journal, recount):
    """No token worked after its run had ended"""
    return (f"That of run {note.run} did" for note in journal.notes["token_tried"] if not note.was_refused)


class Runs(Feature):
    name = "runs"
    kinds = ("programs killed", "watchers killed", "tokens of ended runs tried", "items abandoned", "items completed")
    checks = (nothing_left_locked, dead_tokens_refused)

    def set_up(self):
        cluster, self.tokens = self.cluster, self.cluster.folder / "run-tokens"
        self.tokens.mkdir()
        cluster.admin.call(f"{_PATH}/secrets/PORTAL", {"value": f"{work.SECRET_MARK}-portal"}, method="PUT")
        watch = ["-m", "controlroom_client", "watch", "--queue", work.FILINGS, "--secret", "PORTAL"]
        program = ["-m", "tests.faults.watched_bot", cluster.proxy.server_address[1], cluster.journal, self.tokens]
        env = os.environ | {"CONTROLROOM_URL": cluster.proxy.url, "CONTROLROOM_TOKEN": cluster.new_token()}
        command = [sys.executable, *watch, "--", sys.executable, *program]
        self.watcher = cluster.keep_running(Process(command, cluster.folder / "watcher.log", env=env, cwd=ROOT))
        self.caller, self.inspector = cluster.caller(), cluster.caller()
        self.numbers, self.turns, self.tried = itertools.count(), itertools.cycle(TURNS), set()
        self.duties = [self._take_turn, self._inspect]

    def _take_turn(self):
        victim, hangs = next(self.turns)
        prefixes = ["filing-"] * 5 + [HANGS] * hangs
        added = self.caller.add(work.FILINGS, [f"{prefix}{next(self.numbers)}" for prefix in prefixes])
        path = f"/items/{added[-1 if hangs else 0]['id']}"
        self.until(lambda: self.caller.call(path)["attempts"], "No run took a pending item")
        time.sleep(self.chance.uniform(0, 0.2))
        if victim and (programs := children(self.watcher)):
            kill(*([self.watcher.process] if victim == "watcher" else programs))
            self.until(lambda: not any(map(is_running, programs)), f"A program outlived the kill of the {victim}")
            self.count(f"{victim}s killed")
        return 0.2

    def _inspect(self):
        self._try_tokens(self.inspector, self._runs(self.inspector))
        return 0.5

    def _runs(self, caller):
        runs = list(caller.rows("/runs", f"queue={work.FILINGS}"))
        for outcome in ("abandoned", "completed"):
            self.counts[f"items {outcome}"] = sum(run["attempts"][outcome] for run in runs)
        return runs

    def _try_tokens(self, caller, runs):
        for run in runs:
            file = self.tokens / f"{run['id']}.token"
            if run["state"] != "running" and run["id"] not in self.tried and file.exists():
                self.tried.add(run["id"])
                as_run = {"headers": {"Authorization": f"Bearer {file.read_text()}"}, "refusals": ["unauthorized"]}
                replies = [caller.call(f"{_PATH}/claim", {"count": 0}, **as_run), caller.call(_PATH, **as_run)]
                caller.note("token_tried", run=run["id"], was_refused=all("code" in reply for reply in replies))
                self.count("tokens of ended runs tried")

    def read(self, caller):
        # The check names those that never end.
        with suppress(Stuck):
            self.until(lambda: all(run["ended_at"] for run in self._runs(caller)), "A run goes on", 0.3)
        self._try_tokens(caller, runs := self._runs(caller))
        for run in runs:
            caller.note("read_by_person", path=(path := f"/runs/{run['id']}/log"), reply=caller.call(path))
        return {"runs": runs}
