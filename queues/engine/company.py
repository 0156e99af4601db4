"""Lets requests that would wait for each other share one transaction, and so its round trips and its commit."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from django.db import InterfaceError, OperationalError

Request = TypeVar("Request")
Reply = TypeVar("Reply")

# A group that is held up, as by a lock on its queue, keeps the other places waiting only this long.
_PATIENCE_SECONDS = 0.05


class _Ticket:
    __slots__ = ("call", "error", "is_served", "reply", "request")

    def __init__(self, request: Any) -> None:
        self.request = request
        self.reply: Any = None
        self.error: BaseException | None = None
        self.is_served = False
        # Released when the request is served, or when it is its thread's turn to serve.
        self.call = threading.Lock()
        self.call.acquire()


class Company(Generic[Request, Reply]):
    """Nobody waits for company: a thread serves whatever has arrived while the group before was being served."""

    def __init__(self, serve: Callable[[list[Request]], list[Reply]]) -> None:
        """`serve` is one transaction, which is rolled back if it raises."""
        self._serve = serve
        self._lock = threading.Lock()
        # Groups take turns, since threads that run at once spend their time passing the interpreter around.
        self._floor = threading.Lock()
        self._lines: dict[Hashable, list[_Ticket]] = {}

    def submit(self, place: Hashable, request: Request) -> Reply:
        """Only requests for the same `place` go together."""
        ticket = _Ticket(request)
        with self._lock:
            is_first = place not in self._lines
            self._lines.setdefault(place, []).append(ticket)
        if not is_first:
            ticket.call.acquire()
        if not ticket.is_served:
            self._lead(place)
        if ticket.error:
            raise ticket.error
        return ticket.reply

    def _lead(self, place: Hashable) -> None:
        has_floor = self._floor.acquire(timeout=_PATIENCE_SECONDS)
        with self._lock:
            group, self._lines[place] = self._lines[place], []
        try:
            self._serve_all(group)
        finally:
            if has_floor:
                self._floor.release()
            with self._lock:
                if self._lines[place]:
                    self._lines[place][0].call.release()
                else:
                    del self._lines[place]
            for ticket in group:
                ticket.is_served = True
                ticket.call.release()

    def _serve_all(self, group: list[_Ticket]) -> None:
        try:
            for ticket, reply in zip(group, self._serve([ticket.request for ticket in group]), strict=True):
                ticket.reply = reply
        except BaseException as error:
            # When the database is lost, nobody knows whether it committed, so nothing is run again.
            if len(group) == 1 or isinstance(error, OperationalError | InterfaceError):
                for ticket in group:
                    ticket.error = error
            else:
                for ticket in group:
                    self._serve_all([ticket])
