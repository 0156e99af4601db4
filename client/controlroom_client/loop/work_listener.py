"""Waits at the server until a queue has work. It only peeks, so ending the wait at any moment strands no item."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from controlroom_client.cancellation import Cancellation
from controlroom_client.claims import Claims
from controlroom_client.errors import ControlRoomError

# Under the minute after which many proxies give up on a reply.
WAIT_SECONDS = 55


class WorkListener:
    """Calls `on_news` once, from its own thread, when a claim may get another answer than `reason`."""

    def __init__(
        self,
        claims: Claims,
        queue: str,
        wanted: tuple[str | None, str | None],
        reason: str,
        poll_at: float,
        on_news: Callable[[], None],
    ) -> None:
        self._claims, self._queue, self._wanted, self._reason = claims, queue, wanted, reason
        self._poll_at, self._on_news = poll_at, on_news
        self._cancellation = Cancellation()
        self.is_listening = True

    def start(self) -> None:
        threading.Thread(target=self._run, name="controlroom-wait", daemon=True).start()

    def cancel(self) -> None:
        self.is_listening = False
        self._cancellation.cancel()

    def _run(self) -> None:
        try:
            with self._cancellation.applied():
                self._listen()
        finally:
            if self.is_listening:
                self.is_listening = False
                self._on_news()

    def _listen(self) -> None:
        with suppress(ControlRoomError):
            while self.is_listening:
                asked_at = time.monotonic()
                answer = self._claims.peek(self._queue, *self._wanted, wait=WAIT_SECONDS)
                if answer is None or answer.reason != self._reason:
                    return
                # A server that is stopping answers at once.
                self._pause_until(asked_at + answer.retry_after)
        # The claim that follows reports the error or outlasts it, no sooner than it would have without this wait.
        self._pause_until(self._poll_at)

    def _pause_until(self, moment: float) -> None:
        self._cancellation.cancelled.wait(max(0, moment - time.monotonic()))
