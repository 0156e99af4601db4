"""Serves the WSGI application through RSGI, Granian's asynchronous interface.

All waiting is done on the event loop: for a body, for a held request's waiter, and for a reply's reader.
A request has a thread only while the application runs.
"""

import asyncio
import logging
import signal
import time
from functools import partial
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from django.http import HttpResponse
from django.utils.translation import gettext as _

from controlroom.environment import host_names
from controlroom.outages import ONCE_PER_MINUTE
from controlroom.server.rsgi import environ, replies, timeouts
from controlroom.server.rsgi.body import Body
from controlroom.server.rsgi.memory import Collector
from controlroom.server.rsgi.rate_limit import RateLimit
from controlroom.server.rsgi.replies import Headers, Reply
from controlroom.server.rsgi.spool import MEMORY_BYTES
from controlroom.server.rsgi.threads import Threads
from queues.api import fast_path
from queues.api.core.middleware import early_refusal
from queues.api.core.replies import JSON_HEADERS, as_problem, problem_reply
from queues.common import held_requests, limits
from queues.common.errors import Problem, Unavailable
from queues.common.request_body import BodyWanted

_LONG_WAIT_SECONDS = 5

logger = logging.getLogger(__name__)


class Front:
    def __init__(self, application: WSGIApplication) -> None:
        self.application = application

    def __rsgi_init__(self) -> None:
        self.loop = asyncio.get_event_loop()
        self.threads = Threads()
        self.collector = Collector()
        self.stopping: asyncio.Future[None] = self.loop.create_future()
        self._rate_limit = RateLimit()
        self._open_requests = 0
        timeouts.keep_sweeping(self.loop)
        # RSGI tells of a shutdown only when every request has been answered, which is too late for held ones.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, partial(self._on_signal, signal.getsignal(number)))

    def _on_signal(self, granians_handler: Any, *arguments: Any) -> None:
        self.loop.call_soon_threadsafe(self.stopping.cancel)
        granians_handler(*arguments)

    async def __rsgi__(self, scope: Any, protocol: Any) -> None:
        self._open_requests += 1
        try:
            await _Request(self, environ.from_scope(scope), protocol).answer()
        finally:
            self._open_requests -= 1

    def admit(self, environ: WSGIEnvironment) -> None:
        if self._open_requests > limits.OPEN_REQUESTS:
            raise Unavailable(_("The server has too many requests. Try again shortly."))
        if authorization := environ.get("HTTP_AUTHORIZATION"):
            self._rate_limit.check(authorization)


class _Request:
    def __init__(self, front: Front, environ: WSGIEnvironment, protocol: Any) -> None:
        self._front, self._environ, self._protocol = front, environ, protocol
        self._body = Body(protocol, environ)
        self._hold = environ[held_requests.ENVIRON_KEY] = held_requests.Hold()
        self._caller_gone: asyncio.Future[None] | None = None

    async def answer(self) -> None:
        try:
            reply = await self._reply()
        except Problem as problem:
            reply = self._refusal(problem)
        finally:
            self._hold.release()
            self._body.close()
            if self._caller_gone:
                self._caller_gone.cancel()
        if reply:
            try:
                await reply.send(self._protocol)
            finally:
                if reply.parts:
                    await asyncio.to_thread(reply.close)
        if self._body.has_unread_parts:
            await self._body.discard()

    async def _reply(self) -> Reply | None:
        """None if there is nothing left to send."""
        self._front.admit(self._environ)
        await self._body.receive(limits.UNCHECKED_BODY_BYTES)
        if reply := await self._fast_reply():
            return reply
        postponed_for = 0.0
        while True:
            outcome = await self._front.threads.run(self._environ, partial(self._run, time.monotonic()))
            if isinstance(outcome, int):
                await self._body.receive(outcome)
            elif isinstance(outcome, held_requests.Postponed):
                outcome.waited = postponed_for
                if not await self._is_woken(outcome):
                    raise outcome.refusal
                postponed_for = outcome.waited
            elif not (outcome and self._hold.waiter and await self._is_woken(self._hold.waiter)):
                return outcome
            else:
                outcome.close()

    async def _fast_reply(self) -> Reply | None:
        environ, body = self._environ, self._body.if_small
        if environ["REQUEST_METHOD"] != "POST" or body is None or not host_names.is_allowed(environ):
            return None
        on_thread = partial(self._front.threads.run, environ)
        try:
            content = await fast_path.answer(environ, body, on_thread)
        except Exception as error:
            return _reply_of(problem_reply(as_problem(error)))
        if content is None:
            return None
        make = partial(replies.of_content, 200, JSON_HEADERS, content, can_refuse=False)
        # A large one is written to a file.
        return make() if len(content) <= MEMORY_BYTES else await on_thread(make)

    async def _is_woken(self, waiter: held_requests.Waiter) -> bool:
        self._caller_gone = self._caller_gone or asyncio.ensure_future(self._protocol.watch())
        waiting = asyncio.ensure_future(waiter.wait())
        ends = [self._caller_gone, self._front.stopping]
        try:
            await asyncio.wait([waiting, *ends], return_when=asyncio.FIRST_COMPLETED)
            return not any(end.done() for end in ends) and waiting.result()
        finally:
            waiting.cancel()
            self._hold.release()

    def _run(self, queued_at: float) -> Reply | int | held_requests.Postponed | None:
        """On a thread. A number asks for the body, up to that many bytes."""
        if self._caller_gone and self._caller_gone.done():
            return None
        if (waited := time.monotonic() - queued_at) > _LONG_WAIT_SECONDS:
            logger.warning("A request waited %d seconds for a free thread.", waited, extra=ONCE_PER_MINUTE)
        held_requests.can_postpone.set(True)
        try:
            reply = self._call_application()
        except BodyWanted as wanted:
            return wanted.limit
        except held_requests.Postponed as postponed:
            return postponed.with_traceback(None)
        # A small page can be made from large items.
        if self._environ["REQUEST_METHOD"] == "GET" or self._body.is_large or (reply and reply.parts):
            self._front.collector.collect_if_grown()
        return reply

    def _call_application(self) -> Reply | None:
        environ = self._environ.copy()
        self._body.add_to(environ)
        parts: Any = self._front.application(environ, self._start_response)
        status, headers = self._head
        if isinstance(parts, list):
            # Any other request may have changed something, and its sender has to hear of that.
            return replies.of_content(status, headers, b"".join(parts), can_refuse=environ["REQUEST_METHOD"] == "GET")
        # A stream of known length is a stored file. Any other is being made from the database.
        if replies.has_length(headers):
            return Reply(status, headers, parts=iter(parts), close=parts.close)
        replies.send_from_thread(self._front.loop, self._protocol, status, headers, parts)
        return None

    def _start_response(self, status: str, headers: Headers, _error: Any = None) -> Any:
        self._head = int(status[:3]), headers

    def _refusal(self, problem: Problem) -> Reply:
        message = f"A request from %s was refused with {problem.status}: %s"
        logger.warning(message, self._environ["REMOTE_ADDR"], problem.detail, extra=ONCE_PER_MINUTE)
        return _reply_of(early_refusal(self._environ["PATH_INFO"], problem))


def _reply_of(response: HttpResponse) -> Reply:
    return Reply(response.status_code, list(response.items()), response.content)
