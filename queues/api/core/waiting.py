"""Keeps a request waiting until its queue may have work for it."""

import asyncio
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Protocol

from django.http import HttpRequest

from queues.access.authorization import Actor, QueueAccess
from queues.common import clock, held_requests
from queues.engine.claim import claim
from queues.engine.claim.next_items import Wanted
from queues.engine.claim.waiting.listener import listener
from queues.engine.claim.waiting.waiters import Interest, Waiter
from queues.engine.core.idempotency import IdempotencyKey
from queues.queries import rows

_STOP = claim.STOP_REQUESTED[0]
# Time enough for the listener to wake it.
_LONG_WAIT = 5


class Asked(Protocol):
    @property
    def wait(self) -> float: ...

    @property
    def worker(self) -> str | None: ...


def known_refusal(http: HttpRequest, actor: Actor, source: QueueAccess, asked: Asked) -> tuple[str, int] | None:
    """Spares the claim of an idle bot that begins its next wait. If this is outdated, the listener soon wakes it."""
    is_first_run = held_requests.can_hold(http) and not held_requests.state(http)
    if not is_first_run or asked.wait < _LONG_WAIT or actor.is_cached or actor.run:
        return None
    wait = listener.lasting_wait(source.id)
    return claim.refusal(wait, clock.now()) if wait else None


def hold(
    http: HttpRequest,
    actor: Actor,
    source: QueueAccess,
    asked: Asked,
    refusal: tuple[str | None, int | None],
    *,
    kind: str = "claim",
    wanted: Wanted = Wanted(),  # noqa: B008 - it is immutable
    key: IdempotencyKey | None = None,
) -> None:
    """For a view that has nothing to give, and is about to answer with `refusal`: a reason and its `retry_after`.

    The view runs again when that may have changed. Requests of one `kind` that want the same items take turns.
    """
    reason, retry_after = refusal
    left, state = asked.wait - held_requests.waited(http), held_requests.state(http)
    if left <= 0 or state.get("is_over") or not held_requests.can_hold(http) or not reason or reason == _STOP:
        return
    if asked.wait >= _LONG_WAIT:
        # They end together, on the second: a lone request finds the CPU's caches cold, and costs several times more.
        left += -(time.monotonic() + left) % 1
    held = _HeldRequest(state, left, reason)
    earlier: Waiter | None = state.get("waiter")
    state["waiter"] = held.waiter = Waiter(
        queue_id=source.id,
        credentials=(actor.token_digest or "", source.name),
        run_id=actor.run.id if actor.run else None,
        bot=rows.bot_name(actor.id, claim.worker_of(actor, asked.worker)),
        interest=Interest(kind, wanted),
        key=key.digest if key else None,
        notify=held.notify,
        turn=earlier.turn.refused(reason, retry_after or 1) if earlier and earlier.turn else None,
    )
    listener.add(held.waiter)
    held_requests.hold(http, held)


class _HeldRequest:
    waiter: Waiter

    def __init__(self, state: dict[str, Any], seconds: float, reason: str) -> None:
        self._state, self._seconds, self._reason = state, seconds, reason
        self._woken: Future[None] = Future()

    def notify(self) -> None:
        with suppress(InvalidStateError):  # The wait has just ended.
            self._woken.set_result(None)

    async def wait(self) -> bool:
        try:
            async with asyncio.timeout(self._seconds):
                await asyncio.wrap_future(self._woken)
        except TimeoutError:
            self._state["is_over"] = True
            # An idle bot's reply is usually still true, which spares it a second claim.
            wait = listener.lasting_wait(self.waiter.queue_id, with_key=bool(self.waiter.key))
            return wait is None or wait.reason != self._reason
        return True

    def close(self) -> None:
        listener.remove(self.waiter)
