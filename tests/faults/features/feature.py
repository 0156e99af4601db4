"""What every feature's part of the run has in common."""

import random
import threading
import time

from tests.faults.caller import PATIENCE_SECONDS, Stuck


class Feature:
    """`set_up` runs before the faults, each of the `duties` in rounds on its own thread, and `read` at the end."""

    name = ""
    # The kinds of work that it counts. The run fails if one never happened.
    kinds = ()
    checks = ()

    def __init__(self, cluster, seed):
        self.cluster, self.chance = cluster, random.Random(f"{self.name} {seed}")
        self.counts = dict.fromkeys(self.kinds, 0)
        self.closing, self.failures = threading.Event(), []
        self._lock, self._threads, self._closed_at = threading.Lock(), [], None

    def set_up(self):
        """Sets `duties`: functions that each do one round, and return the seconds until the next."""
        raise NotImplementedError

    def read(self, caller):
        """What the checks need of the stored state."""

    def count(self, kind, times=1):
        with self._lock:
            self.counts[kind] += times

    def open(self):
        self._threads = [threading.Thread(target=self._repeat, args=[duty], daemon=True) for duty in self.duties]
        for thread in self._threads:
            thread.start()

    def close(self):
        self.closing.set()
        for thread in self._threads:
            thread.join()

    def until(self, condition, what, pause=0.1):
        """The first true value of `condition()`. While faults go on, there is no limit."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            if not self.closing.is_set():
                deadline = time.monotonic() + PATIENCE_SECONDS
            elif time.monotonic() > deadline:
                raise Stuck(what)
            time.sleep(pause)
        return value

    def _is_wanted(self):
        """After the last fault, only until each kind of work has happened, which a very short run may need."""
        if not self.closing.is_set():
            return True
        self._closed_at = self._closed_at or time.monotonic()
        return not all(self.counts.values()) and not self.failures and time.monotonic() < self._closed_at + 30

    def _repeat(self, duty):
        try:
            while self._is_wanted():
                if self.closing.wait(pause := duty()):
                    time.sleep(min(pause, 0.1))
        except Exception as error:
            self.failures.append(f"{self.name}: {error!r}")
