"""A claimed item, and the ways in which its attempt can end."""

import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime, timedelta
from functools import cached_property
from types import TracebackType
from typing import Any, Literal

import msgspec

from controlroom_client import json_codec, times
from controlroom_client.adding import NewItem, to_request
from controlroom_client.completion import Carry, Completion, WaitingCompletions
from controlroom_client.connection import Connection, logger, queue_path
from controlroom_client.errors import ApiError, BusinessError, ControlRoomError, LeaseLost, Unreachable
from controlroom_client.item import Item
from controlroom_client.lease import Lease, LeaseRenewer
from controlroom_client.log_sender import LogSender

# With these, a reason stays within what the server keeps, so the trace's last lines are never the ones cut.
_MESSAGE_LENGTH, _TRACE_LENGTH = 1_000, 8_000
# The server's own mark, beside which it masks what is left of a secret.
_SHORTENED = " … [shortened] … "

# The item whose `with` block this thread or task is in.
current: ContextVar["HeldItem | None"] = ContextVar("current", default=None)


class _LeaseState(msgspec.Struct):
    state: str
    lease: str = ""


_decode_lease_state = msgspec.json.Decoder(_LeaseState).decode


class HeldItem(Item):
    """Use it in a `with` block, or end it with one of `complete`, `fail`, `defer`, `release` and `abandon`."""

    def __init__(self, connection: Connection, renewer: LeaseRenewer, json: bytes, requested_at: float) -> None:
        super().__init__(connection, json)
        self.lease = _decode_lease_state(json).lease
        self.settled = False
        self._lease, self._renewer = Lease(connection, self.lease, json, requested_at), renewer
        self._follow_ups: list[msgspec.Raw] = []
        self._is_done = self._checkpoint_unsaved = False
        self._outer: HeldItem | None = None
        # Set by the runner: `complete` goes with this claim.
        self.carry: Carry | None = None
        # Set by a loop: the completion at the end of the `with` block waits there for the loop's next claim.
        self.waits_in: WaitingCompletions | None = None
        self._unsent: bytes | None = None
        self._unheard: Exception | None = None
        self._sending = threading.RLock()
        renewer.keep(self._lease)

    @property
    def lost(self) -> bool:
        """The server has taken the lease away, or could not be reached before it ran out."""
        return self._lease.refusal is not None if self.settled else self._lease.is_lost

    @cached_property
    def log_sender(self) -> LogSender:
        return LogSender(self._connection, f"leases/{self.lease}/log")

    def on_lost(self, tell: Callable[[], object]) -> None:
        """Have `tell` called, from another thread, if the lease is lost."""
        self._lease.on_lost.append(tell)

    def heartbeat(
        self, *, status: str | None = None, checkpoint: Any = None, data: Mapping[str, Any] | None = None
    ) -> None:
        """Save progress at once. Call it before a step that cannot be undone: it raises if the lease is lost."""
        self._checkpoint_unsaved |= checkpoint is not None
        self._lease.renew(json_codec.encode_given(status=status and _text(status), checkpoint=checkpoint, data=data))
        self.status = self.status if status is None else status
        if checkpoint is not None:
            self.checkpoint, self._checkpoint_unsaved = checkpoint, False
        if data is not None:
            self.data = dict(data)

    def follow_up(self, item: Mapping[str, Any] | NewItem, queue: str | None = None) -> None:
        """Add an item to `queue`, by default the next queue, if and when this one completes."""
        if self.settled:
            raise ControlRoomError(f"{self!r} already has its result, so this follow-up would never be added.")
        if queue is None and isinstance(item, NewItem) and item.files:
            queue = self._connection.call("GET", queue_path(self.queue))["next_queue"]
            if queue is None:
                raise ControlRoomError(f"Name a queue for this follow-up, since {self.queue!r} has no next queue.")
        request = to_request(self._connection, queue or "", item) | {"queue": queue}
        # Encoded now, since a loop may fill one dict again and again.
        self._follow_ups.append(msgspec.Raw(json_codec.encode(request)))

    def complete(self, output: Any = None) -> None:
        self._deliver("complete", self._completion_body(output), carry=self.carry)

    def _completion_body(self, output: Any = None) -> bytes:
        self._is_done = True
        # An output that the bot never set stays as the server has it.
        output = vars(self).get("output") if output is None else output
        return self._result_body(output=output, follow_ups=self._follow_ups or None)

    def fail(
        self,
        reason: str,
        *,
        kind: Literal["system", "business"] = "system",
        retry: bool | None = None,
        output: Any = None,
    ) -> None:
        self._settle("exception", output=output, reason=_text(reason), kind=kind, retry=retry)

    def defer(self, until: datetime | timedelta | str) -> None:
        """A timedelta counts by the server's clock, and a naive datetime is in this machine's zone."""
        if isinstance(until, timedelta):
            self._settle("defer", seconds=times.seconds(until))
        else:
            self._settle("defer", until=times.zoned(until))

    def release(self) -> None:
        """Nothing was done, so another bot may have the item at once."""
        self._settle("release")

    def abandon(self, reason: str) -> None:
        """Work was begun and not finished, so nobody knows whether it took effect."""
        self._settle("abandon", reason=_text(reason))

    def hand_over(self) -> None:
        """Another program has been given the lease, and renews and ends it."""
        self._renewer.drop(self._lease)

    def _attaches_to(self) -> str:
        return f"leases/{self.lease}"

    def _settle(self, endpoint: str, *, once: bool = False, **fields: Any) -> None:
        self._deliver(endpoint, self._result_body(**fields), once=once)

    def _result_body(self, **fields: Any) -> bytes:
        if self.settled:
            raise ControlRoomError(f"{self!r} already has its result.")
        return json_codec.encode_given(**fields)

    def _deliver(self, endpoint: str, body: bytes, *, once: bool = False, carry: Carry | None = None) -> None:
        self._renewer.drop(self._lease)
        try:
            self._send_result(endpoint, body, once, carry)
        except (KeyboardInterrupt, SystemExit):
            with suppress(ControlRoomError):
                self._send_result(endpoint, body, once=True)
            raise

    def _send_result(self, endpoint: str, body: bytes, once: bool, carry: Carry | None = None) -> None:
        try:
            state = self._state_after(endpoint, body, once, carry)
        except LeaseLost as error:
            self.settled, self._lease.refusal = True, error
            raise
        except Unreachable:
            # It may have arrived, so no other result must follow it.
            self.settled = True
            raise
        except ApiError:
            self.settled = False
            self._renewer.keep(self._lease)
            raise
        self.settled, self._lease.refusal, self.state = True, None, state

    def _state_after(self, endpoint: str, body: bytes, once: bool, carry: Carry | None) -> str:
        if carry:
            carry(completion := Completion(self.lease, body))
            if completion.is_recorded:
                return "completed"
        reply = self._connection.send("POST", f"leases/{self.lease}/{endpoint}", body, once=once)
        return _decode_lease_state(reply).state

    def send_waiting(self, carry: Carry | None = None) -> None:
        """Send a completion that is waiting, and raise what the `with` block would have, whichever thread sent it."""
        if self.waits_in:
            self._send_unsent(carry)
            self.waits_in.discard(self._send_unsent)
        error, self._unheard = self._unheard, None
        if error:
            raise error

    def _send_unsent(self, carry: Carry | None = None) -> None:
        with self._sending:
            if self._unsent is None:
                return
            try:
                with self._reporting():
                    self._deliver("complete", self._unsent, carry=carry)
            except Exception as error:
                self._unheard = error
                # Its loop may never come round to raise it.
                logger.error("The result of item %s could not be recorded: %s", self.id, type(error).__name__)
            finally:
                self._unsent = None

    def give_up(self, reason: str) -> None:
        """Abandon the item, if it has no result, on the way out: with one try, and without raising."""
        if not self.settled:
            with suppress(ControlRoomError):
                self._settle("abandon", once=True, reason=_text(reason))
            self._renewer.drop(self._lease)

    def __enter__(self) -> "HeldItem":
        self._outer = current.get()
        current.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        try:
            return self._end_block(error)
        finally:
            current.set(self._outer)

    def _end_block(self, error: BaseException | None) -> bool:
        """The item's own failure is reported and the loop goes on. Whatever would fail the next item too is raised."""
        if error is not None and not isinstance(error, Exception):
            self.give_up(f"The bot was interrupted ({type(error).__name__}).")
            return False
        with self._reporting():
            if self.settled:
                if error is not None:
                    raise error
            elif error is None and self.waits_in:
                self._unsent, self.settled = self._completion_body(), True
                self.waits_in.add(self._send_unsent)
            elif error is None:
                self.complete()
            # After a refused `complete` or checkpoint, a failure would have the finished work done again.
            elif self._is_done or self._checkpoint_unsaved or isinstance(error, LeaseLost | Unreachable):
                raise error
            else:
                self._report(error)
        return True

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except LeaseLost as lost:
            self.give_up(describe(lost))
            logger.warning("The lease on item %s was lost, so this attempt's result does not count.", self.id)
        except Exception as refusal:
            self.give_up(f"The result could not be recorded. {describe(refusal)}")
            raise

    def _report(self, error: Exception) -> None:
        kind: Literal["system", "business"] = "business" if isinstance(error, BusinessError) else "system"
        self.fail(describe(error), kind=kind)
        logger.warning("Item %s of %s had a %s exception: %s", self.id, self.queue, kind, type(error).__name__)


def describe(error: BaseException) -> str:
    """What went wrong, and under it the trace."""
    name, message = type(error).__name__, _start_of(str(error))
    headline = message if isinstance(error, BusinessError) else message and f"{name}: {message}"
    trace = "\n".join(map(_start_of, "".join(traceback.format_exception(error)).splitlines()))
    if len(trace) > _TRACE_LENGTH:
        trace = _SHORTENED + trace[-_TRACE_LENGTH:]
    return f"{headline or name}\n\n{trace}"


def _start_of(line: str) -> str:
    return line[:_MESSAGE_LENGTH] + _SHORTENED if len(line) > _MESSAGE_LENGTH else line


def _text(words: str) -> str:
    """An error's message may hold bytes of a file name that are not text."""
    return words.encode(errors="replace").decode()
