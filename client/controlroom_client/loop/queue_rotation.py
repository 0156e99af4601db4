"""Which queue to ask next, how long to wait, and when the work is over."""

import copy
import math
import threading
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from controlroom_client.claims import HasClaims
from controlroom_client.completion import Completion
from controlroom_client.connection import logger, queue_path
from controlroom_client.errors import ControlRoomError
from controlroom_client.held_item import HeldItem
from controlroom_client.loop.next_claim import NextClaim
from controlroom_client.loop.work_listener import WorkListener

Order = Literal["priority", "round_robin"]
Loop = Generator[HeldItem, None, None]

_STOP = "stop_requested"
# For any other reason, also one that is new, work is there and will be handed out.
_NO_WORK = ("empty", "no_match", "deferred", "below_threshold", _STOP)
# Windows does not interrupt a wait on an event for Ctrl-C, and one thread cannot wait on two events.
_WAIT_SLICE_SECONDS = 0.1


@dataclass(frozen=True)
class Idle:
    """No queue has an item now. `drained` says that none is about to, and `stopped` that an operator said so."""

    reason: str
    seconds: float
    drained: bool
    stopped: bool


@dataclass
class _QueueState:
    queue: str
    reason: str = ""
    poll_at: float = 0.0
    is_drained: bool = False
    listener: WorkListener | None = None

    def stop_listening(self) -> None:
        if self.listener:
            self.listener.cancel()


class QueueRotation:
    """For one thread at a time."""

    def __init__(
        self,
        room: HasClaims,
        queues: Sequence[str],
        *,
        order: Order = "priority",
        key: str | None = None,
        tag_filter: str | None = None,
    ) -> None:
        if order not in ("priority", "round_robin"):
            raise ValueError(f"order is 'priority' or 'round_robin', not {order!r}")
        if not queues:
            raise ValueError("Name at least one queue.")
        self._claims, self._order, self._wanted = room.claims, order, (key, tag_filter)
        self._queues = [_QueueState(name) for name in ([queues] if isinstance(queues, str) else queues)]

    def for_another_thread(self) -> "QueueRotation":
        """It goes on from the same place, with the queues that are left."""
        other = copy.copy(self)
        other._queues = [_QueueState(source.queue) for source in self._queues]
        return other

    def next(self, completion: Completion | None = None) -> HeldItem | Idle:
        """`completion` goes with the first claim, if one is made."""
        got = self._next(completion)
        # Or the server would tell this busy bot of new work, in place of an idle one.
        if isinstance(got, HeldItem):
            self.stop_listening()
        return got

    def next_within(self, seconds: float) -> HeldItem | None:
        ends_at, news = time.monotonic() + seconds, threading.Event()
        try:
            while isinstance(got := self.next(), Idle):
                if got.stopped or not self.wait(news, ends_at - time.monotonic()):
                    return None
                news.clear()
            return got
        finally:
            self.stop_listening()

    def wait(self, news: threading.Event, seconds: float = math.inf, stop: threading.Event | None = None) -> bool:
        """After an `Idle`: whether `news` was set in time. It is set as soon as a queue may have work.

        Clear it before each `next`, pass the same event every time, and call `stop_listening` at the end.
        """
        ends_at = time.monotonic() + seconds
        for source in self._queues if seconds > 0 else ():
            if not (source.listener and source.listener.is_listening):
                on_news = partial(_hear, source, news)
                source.listener = WorkListener(
                    self._claims, source.queue, self._wanted, source.reason, source.poll_at, on_news
                )
                # Only now, so that a Ctrl-C while it starts leaves one that can be cancelled.
                source.listener.start()
        while (left := ends_at - time.monotonic()) > 0 and not (stop and stop.is_set()):
            if news.wait(min(left, _WAIT_SLICE_SECONDS)):
                return True
        return False

    def stop_listening(self) -> None:
        for source in self._queues:
            source.stop_listening()

    def _next(self, completion: Completion | None) -> HeldItem | Idle:
        now = time.monotonic()
        not_due = []
        for source in self._queues:
            if source.poll_at > now:
                not_due.append(source)
            elif item := self._claim(source, not_due, completion):
                return item
        # The last item may have fed a queue that was empty a moment ago.
        if all(source.is_drained for source in self._queues):
            for source in not_due:
                if item := self._claim(source, [], completion):
                    return item
        self._queues = [source for source in self._queues if source.reason != _STOP]
        if not self._queues:
            return Idle(_STOP, 0, drained=True, stopped=True)
        awaited = next((source for source in self._queues if not source.is_drained), self._queues[0])
        seconds = max(0, min(source.poll_at for source in self._queues) - time.monotonic())
        return Idle(awaited.reason, seconds, awaited.is_drained, stopped=False)

    def _claim(
        self, source: _QueueState, passed_over: list[_QueueState], completion: Completion | None
    ) -> HeldItem | None:
        # Strict priority: no item is taken on the word of an earlier answer from a queue that goes before it.
        if self._order == "priority":
            while passed_over:
                if item := self._claim(passed_over.pop(0), [], completion):
                    return item
        got = self._claims.next(source.queue, *self._wanted, completion)
        if not isinstance(got, HeldItem):
            if got.reason == _STOP:
                source.stop_listening()
            source.reason, source.poll_at = got.reason, time.monotonic() + got.retry_after
            source.is_drained = got.reason in _NO_WORK or (got.reason == "paused" and self._is_empty(source.queue))
            return None
        source.reason, source.poll_at, source.is_drained = "", 0.0, False
        if self._order == "round_robin":
            after = self._queues.index(source) + 1
            self._queues = self._queues[after:] + self._queues[:after]
        return got

    def _is_empty(self, queue: str) -> bool:
        counts = self._claims.connection.call("GET", queue_path(queue))["counts"]
        return not (counts["pending"] or counts["retrying"])

    def work(self, *, stay: bool, stop: threading.Event | None, result_with_claim: bool = False) -> Loop:
        stop = stop or threading.Event()
        next_claim = NextClaim(self.next, stop.is_set)
        try:
            yield from self._work(stay, stop, next_claim, result_with_claim)
        finally:
            self.stop_listening()
            next_claim.release()

    def _work(self, stay: bool, stop: threading.Event, next_claim: NextClaim[Idle], result_with_claim: bool) -> Loop:
        news, told = threading.Event(), ""
        while (got := next_claim.take()) or not stop.is_set():
            news.clear()
            got = got or self.next()
            if isinstance(got, HeldItem):
                got.waits_in = self._claims.waiting if result_with_claim else None
                yield from _until_settled(got, next_claim)
                continue
            if got.stopped:
                logger.warning("An operator has asked this bot to stop. They can resume it under Manage > Bot status.")
            if got.stopped or (got.drained and not stay):
                return
            if got.reason != told:
                told = got.reason
                logger.info("Waiting for work: %s", told)
            # The server does not say when other bots drain the queue, so a loop that ends then keeps asking.
            self.wait(news, math.inf if stay else got.seconds, stop)


def _hear(source: _QueueState, news: threading.Event) -> None:
    source.poll_at = 0.0
    news.set()


def _until_settled(item: HeldItem, next_claim: NextClaim[Idle]) -> Loop:
    try:
        try:
            yield item
        except BaseException:
            # The loop is over, so it wants no other item.
            item.send_waiting()
            raise
        item.send_waiting(next_claim.carry)
        forgotten = not item.settled and not item.lost
    finally:
        item.give_up("The bot left the item without giving a result.")
    # Going on would do the same to the whole queue.
    if forgotten:
        raise ControlRoomError(f"{item!r} got no result, so it was abandoned. Put the work in a `with item:` block.")
