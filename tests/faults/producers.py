"""Those who feed the queues and start jobs, and a bot that is always late. Each is a thread of the run."""

import itertools
import threading
import time

from tests.faults import work
from tests.faults.caller import PATIENCE_SECONDS, Stuck

ADDED_TOGETHER = 250
# More than one step of a bulk action.
IMPORT_ROWS = 1100


class Producers:
    def __init__(self, new_caller, seed):
        self.new_caller, self.seed = new_caller, seed
        self.numbers = itertools.count()
        # How many items there should be by now, and how many have been sent.
        self.wanted = self.sent = 0
        self.job_wanted, self.has_job = threading.Event(), False
        self.closing = threading.Event()
        self.failures = []
        duties = (self._add_in_bulk, self._add_singly, self._run_jobs, self._straggle)
        self.threads = [threading.Thread(target=self._do, args=[duty], daemon=True) for duty in duties]

    def open(self):
        for thread in self.threads:
            thread.start()

    def close(self):
        """With one more job, which shows that background work has recovered too."""
        self.job_wanted.set()
        self.closing.set()
        for thread in self.threads:
            thread.join()

    def names(self, count, prefix="item-"):
        self.sent += count
        return [f"{prefix}{self.seed}-{next(self.numbers)}" for _ in range(count)]

    def _do(self, duty):
        try:
            duty(self.new_caller())
        except Exception as error:
            self.failures.append(f"{duty.__name__}: {error!r}")

    def _add_in_bulk(self, caller):
        while self.sent < self.wanted or not self.closing.wait(0.02):
            if self.sent < self.wanted:
                caller.add(work.INVOICES, self.names(ADDED_TOGETHER))

    def _add_singly(self, caller):
        while not self.closing.wait(0.05):
            caller.add(work.PAYMENTS, self.names(1))

    def _run_jobs(self, caller):
        while self._is_job_wanted():
            names = self.names(IMPORT_ROWS, work.IMPORTED)
            rows = "".join(",".join(work.data_of(name).values()) + "\n" for name in names)
            job = caller.upload(work.INVOICES, f"Name,Vendor\n{rows}")
            caller.note("added", queue=work.INVOICES, ids=dict.fromkeys(names))
            job = self._see_through(caller, f"/imports/{job['id']}", "added")

            self._is_job_wanted()
            self.has_job = True
            tagging = {"do": {"action": "tag", "add": [work.TAG]}, "filter": {"batch": job["batch"]}}
            job = caller.call(f"/queues/{work.INVOICES}/bulk-actions", tagging)
            self._see_through(caller, f"/bulk-actions/{job['id']}", "applied")

    def _is_job_wanted(self):
        while not self.job_wanted.wait(0.05):
            if self.closing.is_set() and not self.job_wanted.is_set():
                return False
        self.job_wanted.clear()
        return True

    def _see_through(self, caller, path, figure):
        self.has_job, deadline = True, time.monotonic() + PATIENCE_SECONDS
        while (job := caller.call(path))["state"] == "running":
            # While faults go on, each new worker may be killed in its turn.
            if not self.closing.is_set():
                deadline = time.monotonic() + PATIENCE_SECONDS
            elif time.monotonic() > deadline:
                raise Stuck(f"{path} never finished")
            time.sleep(0.2)
        self.has_job = False
        caller.note("job", path=path, state=job["state"], detail=job["detail"], items=job[figure])
        return job

    def _straggle(self, caller):
        """Reports after its lease has run out: by turns before the item is claimed again, and after."""
        while not self.closing.is_set():
            self._report_late(caller, is_overtaken=True)
            self._report_late(caller, is_overtaken=False)

    def _report_late(self, caller, *, is_overtaken):
        caller.add(work.STRAGGLERS, self.names(1))
        held = [self._next_straggler(caller)]
        time.sleep(work.QUEUES[work.STRAGGLERS]["lease_seconds"])
        if is_overtaken:
            held.append(self._next_straggler(caller))
        else:
            # Any call on the queue ends the leases that have run out.
            caller.claim(work.STRAGGLERS, count=0)
        for item in held:
            caller.report(item["lease"], "completed", work.completion(item["key"], item["lease"]))

    def _next_straggler(self, caller):
        for _ in range(100):
            if items := caller.claim(work.STRAGGLERS):
                return items[0]
            time.sleep(0.1)
        raise Stuck("An item that was added, or whose lease ran out, was not handed out")
