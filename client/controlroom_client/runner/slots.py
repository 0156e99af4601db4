"""The parallel slots. A slot claims only when it is free, and reports its own result at once."""

import math
import threading
import time
from collections.abc import Callable

from controlroom_client import HeldItem, QueueRotation, Unreachable
from controlroom_client.loop.next_claim import NextClaim
from controlroom_client.runner.job import Job

OUTAGE_RETRY_SECONDS = 5


class Slots:
    def __init__(self, rotation: QueueRotation, job: Job, *, stay: bool, result_with_claim: bool = False) -> None:
        self.rotation, self.job, self.stay, self.result_with_claim = rotation, job, stay, result_with_claim
        # The slots that hold an item, by their threads.
        self.held: set[int] = set()
        self.errors: list[Exception] = []
        self.stopping = False
        self.drained = False
        self._turn_to_claim = threading.Lock()
        self._news = threading.Event()

    def start(self, count: int, on_end: Callable[[], None]) -> None:
        for _slot in range(count):
            threading.Thread(target=self._serve, args=[on_end], daemon=True).start()

    def stop(self) -> None:
        self.stopping = True
        self._news.set()

    def _serve(self, on_end: Callable[[], None]) -> None:
        try:
            while not self.stopping:
                try:
                    if item := self._claim():
                        self._work(item)
                except Unreachable as error:
                    if self.stopping or not self.stay:
                        raise
                    self.job.progress.say(f"{error} Trying again.")
                    time.sleep(OUTAGE_RETRY_SECONDS)
        except Exception as error:
            self.errors.append(error)
            self.stop()
        finally:
            on_end()

    def _work(self, item: HeldItem) -> None:
        """This item, and then each that the claim with a completion brings."""
        # A rotation of its own, since a result must not wait for the turn to claim, which an idle slot keeps.
        next_claim = NextClaim(self.rotation.for_another_thread().next, lambda: self.stopping)
        try:
            while not self.stopping:
                item.carry = next_claim.carry if self.result_with_claim else None
                self.job.do(item)
                if not isinstance(got := next_claim.take(), HeldItem):
                    return
                item = got
                self._news.set()
            item.release()
        finally:
            next_claim.release()
            self.held.discard(threading.get_ident())
            self._news.set()

    def _claim(self) -> HeldItem | None:
        with self._turn_to_claim:
            while True:
                self._news.clear()
                if self.stopping:
                    self.rotation.stop_listening()
                    return None
                # Read before asking: an item that fails during the claim may come back as a retry.
                busy = bool(self.held)
                got = self.rotation.next()
                if isinstance(got, HeldItem):
                    self.held.add(threading.get_ident())
                    self.job.progress.waiting(None)
                    return got
                if got.stopped:
                    self.job.progress.say("An operator has stopped this bot. No more items will be claimed.")
                    self.stop()
                elif got.drained and not busy and not self.stay:
                    if got.reason != "empty":
                        self.job.progress.say(f"Nothing to claim: {got.reason.replace('_', ' ')}")
                    self.drained = True
                    self.stop()
                else:
                    self.job.progress.waiting(None if busy else got.reason)
                    self.rotation.wait(self._news, math.inf if self.stay else got.seconds)
