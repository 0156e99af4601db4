"""Claiming the next item of a queue."""

import time
from contextlib import suppress
from typing import NamedTuple, Protocol

import msgspec

from controlroom_client import json_codec
from controlroom_client.completion import Completion, WaitingCompletions
from controlroom_client.connection import Connection, new_key, queue_path
from controlroom_client.errors import ApiError, ControlRoomError, LeaseLost
from controlroom_client.held_item import HeldItem
from controlroom_client.lease import LeaseRenewer


class NoItem(NamedTuple):
    reason: str
    retry_after: float


class _Verdict(msgspec.Struct):
    ok: bool


class _Reply(msgspec.Struct):
    items: list[msgspec.Raw]
    results: list[_Verdict]
    reason: str | None
    retry_after: float | None


_decode = msgspec.json.Decoder(_Reply).decode


def _confirmed(got: HeldItem | NoItem) -> HeldItem | NoItem:
    """After an outage longer than the lease, only the server can say whether the item is still this bot's."""
    if isinstance(got, HeldItem) and got.lost:
        try:
            got.heartbeat()
        except BaseException:
            got.hand_over()
            raise
    return got


class Claims:
    def __init__(self, connection: Connection, worker: str) -> None:
        self.connection, self.worker, self._renewer = connection, worker, LeaseRenewer()
        self.waiting = WaitingCompletions()

    def next(
        self, queue: str, key: str | None, tag_filter: str | None, completion: Completion | None = None
    ) -> HeldItem | NoItem:
        if not isinstance(key, str | None):
            raise TypeError("The key to claim must be text.")
        # The server takes an empty key for none, and would hand out any item.
        if key is not None and not key.strip():
            raise ValueError("The key to claim is empty.")
        results = None
        if completion and not completion.is_carried:
            results, completion.is_carried = [completion.as_result()], True
        body = json_codec.encode_given(worker=self.worker, key=key, tag_filter=tag_filter, results=results)
        while True:
            request_key = new_key()
            try:
                return _confirmed(self._claim(queue, body, request_key, completion))
            except ApiError as error:
                # The reply was lost for so long that the lease ran out. The server deals with that item.
                # A result in the body is a repeat by now, which changes nothing.
                if error.code != "key_spent" and not isinstance(error, LeaseLost):
                    raise
            except (KeyboardInterrupt, SystemExit):
                self._release_interrupted(queue, body, request_key)
                raise

    def peek(self, queue: str, key: str | None, tag_filter: str | None, *, wait: float) -> NoItem | None:
        """None as soon as a claim would get an item. It takes none, and is sent only once."""
        body = {"worker": self.worker, "key": key, "tag_filter": tag_filter, "peek": True, "wait": wait}
        path = f"{queue_path(queue)}/claim"
        reply = _decode(self.connection.send("POST", path, json_codec.encode(body), once=True, held_for=wait))
        return NoItem(reply.reason, reply.retry_after or 1) if reply.reason else None

    def _claim(
        self, queue: str, body: bytes, request_key: str, completion: Completion | None = None, *, once: bool = False
    ) -> HeldItem | NoItem:
        requested_at = time.monotonic()
        reply = _decode(self.connection.send("POST", f"{queue_path(queue)}/claim", body, key=request_key, once=once))
        if completion and reply.results:
            completion.is_recorded = reply.results[0].ok
        if reply.items:
            return HeldItem(self.connection, self._renewer, bytes(reply.items[0]), requested_at)
        return NoItem(reply.reason or "empty", reply.retry_after or 1)

    def _release_interrupted(self, queue: str, body: bytes, request_key: str) -> None:
        """The interrupted claim may have locked an item that nobody has seen."""
        with suppress(ControlRoomError):
            if isinstance(got := self._claim(queue, body, request_key, once=True), HeldItem):
                got.release()


class HasClaims(Protocol):
    """What a queue and a rotation need of the `ControlRoom` that they are given."""

    claims: Claims
