"""A completion that goes to the server with the next claim, in place of a request of its own."""

import threading
import time
from collections.abc import Callable

import msgspec

from controlroom_client import json_codec

# Long enough for a loop to come round, and too short to show in an item's work time.
WAIT_SECONDS = 0.05


class Completion:
    """One claim may carry it. Unless that claim's reply says that it is recorded, it is then sent alone."""

    def __init__(self, lease: str, body: bytes) -> None:
        self._lease, self._body = lease, body
        self.is_carried = self.is_recorded = False

    def as_result(self) -> msgspec.Raw:
        """The body of the lease call, with the two members that the call has in its path."""
        start = json_codec.encode({"lease": self._lease, "outcome": "completed"})
        return msgspec.Raw(start if self._body == b"{}" else start[:-1] + b"," + self._body[1:])


Carry = Callable[[Completion], None]


class WaitingCompletions:
    """Sends, from a background thread, each completion whose loop does not come round in time."""

    def __init__(self) -> None:
        self._due: dict[Callable[[], None], float] = {}
        # A dropped loop may be finalized in any thread, at any line.
        self._lock = threading.RLock()
        self._has_thread = False

    def add(self, send: Callable[[], None]) -> None:
        """`send` does not raise, and does nothing the second time."""
        with self._lock:
            self._due[send] = time.monotonic() + WAIT_SECONDS
            if not self._has_thread:
                # Not a daemon, so that the program does not exit before its last result is sent.
                threading.Thread(target=self._run, name="controlroom-results", daemon=False).start()
                self._has_thread = True

    def discard(self, send: Callable[[], None]) -> None:
        with self._lock:
            self._due.pop(send, None)

    def send_all(self, due_by: float = float("inf")) -> None:
        for send, due in self._due.copy().items():
            if due <= due_by:
                send()
                self.discard(send)

    def _run(self) -> None:
        pause = WAIT_SECONDS
        while True:
            time.sleep(max(pause, 0))
            self.send_all(time.monotonic())
            with self._lock:
                if not (times := list(self._due.values())):
                    self._has_thread = False
                    return
            pause = min(times) - time.monotonic()
