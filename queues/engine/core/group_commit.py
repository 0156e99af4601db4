"""Group commit: calls that would wait for each other share one transaction, and so its round trips and its commit.

The first thread to arrive is the leader. It runs the calls of all who are waiting, and then wakes them.
For callers that have no thread, one of the group commit's own leads.
"""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from itertools import accumulate
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from msgspec import Struct

Call = TypeVar("Call")

# A group that is blocked, as by a lock on its queue, keeps the groups of other keys waiting only this long.
_RUN_LOCK_TIMEOUT_SECONDS = 0.05
# The callers of a group that has just ended are about to call again, and the next leader waits this long for them.
_COMMIT_DELAY_SECONDS = 0.003
_JUST_ENDED_SECONDS = 0.01
# A group that has run for this long is stalled. Those behind it could otherwise take all of a server's threads.
_STALLED_SECONDS = 0.5


class Stalled(Exception):
    """The call has not run, because the group before it has not ended."""


class _Waiter(Struct, eq=False, gc=False):
    call: Any
    on_done: Callable[[Any], object]
    # Has `_lead` called, for the next group.
    lead: Callable[[], object]


class _Thread:
    __slots__ = ("is_done", "outcome", "wake_up")

    def __init__(self) -> None:
        self.outcome: Any = None
        self.is_done = False
        # Released when the call is done, or when its thread is to be the next leader.
        self.wake_up = threading.Lock()
        self.wake_up.acquire()

    def finish(self, outcome: Any) -> None:
        self.outcome, self.is_done = outcome, True
        self.wake_up.release()


class GroupCommit(Generic[Call]):
    """A group is all the calls that arrived while the group before it ran. A single caller never waits."""

    def __init__(
        self,
        run_group: Callable[[Any, list[Call]], Sequence[Any]],
        is_blocked: Callable[[Any], bool] = lambda _key: False,
        may_leave: Callable[[], bool] = lambda: False,
        share: Callable[[Call], float] = lambda _call: 0,
    ) -> None:
        """`run_group` gets a key and its calls, and returns each call's result or exception.

        A group whose key `is_blocked` is stalled from its start. A thread that `may_leave` does not wait behind one.
        A group is full when its calls' `share`s come to 1.
        """
        self._run_group, self._is_blocked, self._may_leave = run_group, is_blocked, may_leave
        self._share = share
        self._stalls_at: dict[Hashable, float] = {}
        self._lock = threading.Lock()
        # One group runs at a time, since threads that run at once spend their time contending for the GIL.
        self._run_lock = threading.Lock()
        self._waiting: dict[Hashable, list[_Waiter]] = {}
        self._arrival = threading.Condition(self._lock)
        # Of the group that ended last: its key, how many were in it or waiting behind it, and when it ended.
        self._last: tuple[Hashable, int, float] = (None, 0, 0.0)

    def submit(self, key: Hashable, call: Call) -> Any:
        """Returns the call's result, or raises its exception. Only calls with the same `key` are grouped."""
        thread = _Thread()
        waiter = _Waiter(call, thread.finish, thread.wake_up.release)
        if not self._join(key, waiter):
            self._follow(key, waiter, thread.wake_up)
        if not thread.is_done:
            self._lead(key)
        if isinstance(thread.outcome, BaseException):
            raise thread.outcome
        return thread.outcome

    def submit_without_waiting(self, key: Hashable, call: Call, on_done: Callable[[Any], object]) -> None:
        """`on_done` gets the call's result or exception, on the leader's thread. For one key and one thread."""
        waiter = _Waiter(call, on_done, partial(self._keys_to_lead.put, key))
        if self._join(key, waiter):
            waiter.lead()

    def is_stalled(self, key: Hashable) -> bool:
        stalls_at = self._stalls_at.get(key)
        return stalls_at is not None and stalls_at <= time.monotonic()

    @cached_property
    def _keys_to_lead(self) -> SimpleQueue[Hashable]:
        keys: SimpleQueue[Hashable] = SimpleQueue()

        def keep_leading() -> None:
            while True:
                self._lead(keys.get())

        threading.Thread(target=keep_leading, name="group leader", daemon=True).start()
        return keys

    def _join(self, key: Hashable, waiter: _Waiter) -> bool:
        """Returns whether it is the leader."""
        with self._lock:
            is_leader = key not in self._waiting
            self._waiting.setdefault(key, []).append(waiter)
            if self._last[:2] == (key, len(self._waiting[key])):
                self._arrival.notify_all()
        return is_leader

    def _follow(self, key: Hashable, waiter: _Waiter, wake_up: threading.Lock) -> None:
        if not self._may_leave():
            wake_up.acquire()
            return
        while not wake_up.acquire(timeout=0 if self.is_stalled(key) else _STALLED_SECONDS / 4):
            with self._lock:
                # A call that is in the running group stays for its outcome.
                if self.is_stalled(key) and waiter in self._waiting[key]:
                    self._waiting[key].remove(waiter)
                    raise Stalled
                is_running = waiter not in self._waiting.get(key, ())
            if is_running:
                wake_up.acquire()
                return

    def _lead(self, key: Hashable) -> None:
        self._commit_delay(key)
        is_blocked = self._is_blocked(key)
        has_run_lock = not is_blocked and self._run_lock.acquire(timeout=_RUN_LOCK_TIMEOUT_SECONDS)
        with self._lock:
            group = self._take(self._waiting[key])
            self._stalls_at[key] = time.monotonic() + (0 if is_blocked else _STALLED_SECONDS)
        try:
            outcomes = self._run_group(key, [each.call for each in group])
        except BaseException as error:
            outcomes = [error] * len(group)
        if has_run_lock:
            self._run_lock.release()
        with self._lock:
            del self._stalls_at[key]
            self._last = key, len(group) + len(self._waiting[key]), time.monotonic()
            if self._waiting[key]:
                self._waiting[key][0].lead()
            else:
                del self._waiting[key]
        for waiter, outcome in zip(group, outcomes, strict=True):
            waiter.on_done(outcome)

    def _take(self, waiting: list[_Waiter]) -> list[_Waiter]:
        totals = accumulate(self._share(each.call) for each in waiting)
        count = sum(total <= 1 for total in totals)
        group, waiting[:] = waiting[:count], waiting[count:]
        return group

    def _commit_delay(self, key: Hashable) -> None:
        """Without this, busy bots split into two groups that alternate, each paying for a transaction."""
        with self._lock:
            last_key, expected, at = self._last
            if last_key == key and len(self._waiting[key]) < expected and time.monotonic() - at < _JUST_ENDED_SECONDS:
                self._arrival.wait(_COMMIT_DELAY_SECONDS)
