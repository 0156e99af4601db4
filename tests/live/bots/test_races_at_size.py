"""A large bulk action that loses its worker, and an outage under fifty bots."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.live.concurrency import PRELUDE, Site, numbered, post
from tests.live.processes import wait_for
from tests.live.server import Server

# It dies inside its fourth step, when that step's items are written but not committed.
DOOMED_WORKER = """
import psutil
from queues.engine.actions import repair
from queues.models import BulkAction
from queues.operations import jobs
from queues.operations.items import bulk_actions

def apply_and_die(*arguments, apply=repair.apply, steps=[], **named):
    steps.append(apply(*arguments, **named))
    return psutil.Process().kill() if len(steps) == 4 else steps[-1]

repair.apply = apply_and_die
bulk_actions.run(*jobs.take_waiting(BulkAction)[0])
"""


def test_a_bulk_action_whose_worker_is_killed_reaches_each_item_once(installation):
    with Server(installation, "--workers", "1", "--no-background") as server:
        site = Site([server])
        queue = site.queue(numbered(10_000))
        post(site.admin, f"{queue}/items", items=numbered(1))
        job = post(site.admin, f"{queue}/bulk-actions", do={"action": "hold"}, filter={})["id"]
        worker = [sys.executable, "-c", PRELUDE + DOOMED_WORKER]
        assert subprocess.run(worker, env=installation.env, cwd=installation.folder, timeout=120).returncode
        assert site.get(f"/bulk-actions/{job}")["applied"] == 3000
        assert site.counts(queue) == site.recount(queue) == {"on_hold": 3000, "pending": 7001}

        # This spares the test the wait until the dead worker's turn is over.
        site.sql("UPDATE queues_bulkaction SET taken_until = 1")
        with server.another("--workers", "1") as other:
            wait_for(lambda: site.get(f"/bulk-actions/{job}")["state"] != "running")
        done = site.get(f"/bulk-actions/{job}")
        assert (done["state"], done["applied"], done["skipped"]) == ("done", 10_001, [])
        assert site.counts(queue) == site.recount(queue) == {"on_hold": 10_001}
        assert len(site.events(queue, "item.held")) == 10_001
    assert "Traceback" not in server.log + other.log


class Target:
    """A system that goes down after 1,000 invoices, and stays down until three probes have failed."""

    def __init__(self):
        self.lock = threading.Lock()
        self.posted, self.failed_probes = [], 0

    def post(self, invoice, is_probe):
        with self.lock:
            if len(self.posted) >= 1000 and self.failed_probes < 3:
                self.failed_probes += is_probe
                return {"outcome": "exception", "reason": "The target is down"}
            self.posted.append(invoice)
            return {"outcome": "completed"}


def test_5000_items_all_complete_through_a_forgiven_outage_with_no_help(server):
    site, target = Site([server]), Target()
    names = [f"clerk-{number}" for number in range(50)]
    bots = [server.api(post(site.admin, "/bots", name=name)["token"]) for name in names]
    guard = {"pause_after_failures": 10, "probe_seconds": 1, "max_retries": 0, "forgive_outage_failures": True}
    queue = site.queue(numbered(5000), consumers={"accounts": names}, **guard)
    stopped, over = threading.Event(), threading.Event()

    def work(bot):
        results = []
        while not over.is_set():
            is_probe = stopped.is_set()
            reply = post(bot, f"{queue}/claim", results=results)
            assert all(result["ok"] for result in reply["results"])
            results = [{"lease": item["lease"], **target.post(item["data"]["n"], is_probe)} for item in reply["items"]]
            if reply["reason"] == "outage":
                stopped.set()
            over.wait(reply["retry_after"] or 0)

    with ThreadPoolExecutor(len(bots)) as threads:
        working = [threads.submit(work, bot) for bot in bots]
        try:
            wait_for(
                lambda: any(each.done() for each in working) or not {"pending", "locked"} & {*site.counts(queue)}, 300
            )
        finally:
            over.set()
    for each in working:
        each.result()
    assert site.counts(queue) == site.recount(queue) == {"completed": 5000}
    assert sorted(target.posted) == list(range(5000))
    assert target.failed_probes == 3
    assert len(site.events(queue, "outage.began")) == len(site.events(queue, "outage.ended")) == 1
