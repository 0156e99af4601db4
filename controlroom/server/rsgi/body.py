"""Receives a request's body on the event loop, so that a slow sender holds no thread."""

import asyncio
import time
from contextlib import suppress
from io import BytesIO
from typing import Any
from wsgiref.types import WSGIEnvironment

from django.utils.translation import gettext as _
from granian.rsgi import RSGIReadError

from controlroom.server.rsgi.spool import MEMORY_BYTES, Spool
from controlroom.server.rsgi.timeouts import wait_until
from queues.common import limits, request_body
from queues.common.errors import Invalid, RequestTimeout

# Past this, a refused sender loses its connection, and may not get to read the refusal.
_MOST_DISCARDED = 1024 * limits.MB


class Body:
    def __init__(self, protocol: Any, environ: WSGIEnvironment) -> None:
        self._protocol = protocol
        self._is_chunked = "HTTP_TRANSFER_ENCODING" in environ
        self._length = 0 if self._is_chunked else int(environ.get("CONTENT_LENGTH") or 0)
        self._content = b""
        self._spool: Spool | None = None
        self._is_whole = not (self._is_chunked or self._length)
        # Taken now, since Granian gives none once the reply has been written.
        self._reader = protocol.reader() if self._is_chunked or self.is_large else None
        # The bytes that must still arrive by the deadline. Each step has its own, so a trickle cannot last for ever.
        self._owed, self._deadline = 0, 0.0

    @property
    def is_large(self) -> bool:
        return self._length > limits.UNCHECKED_BODY_BYTES

    @property
    def if_small(self) -> bytes | None:
        """All of it, if it has been received in one piece."""
        return self._content if self._is_whole and not self._spool else None

    async def receive(self, limit: int) -> None:
        """Stops once the body is known to be longer than `limit`. Raises a `Problem` if it stalls or is cut off."""
        try:
            if self._reader:
                await self._receive_parts(limit)
            elif not self._is_whole:
                self._content = await wait_until(time.monotonic() + limits.BODY_STALL_SECONDS, self._protocol.read())
                self._is_whole = True
        except RSGIReadError:
            self._reader = None
            raise Invalid(_("The request's body was cut off.")) from None
        except TimeoutError:
            self._reader = None
            detail = _("The request's body arrived too slowly: less than %(size)d KB in %(seconds)d seconds.")
            slowest = {"size": limits.TRANSFER_STEP_BYTES // 1024, "seconds": limits.BODY_STALL_SECONDS}
            raise RequestTimeout(detail % slowest) from None

    async def _receive_parts(self, limit: int) -> None:
        # The time for which the request waited for a thread is not the sender's.
        self._owed = 0
        while not self._is_whole and self._length <= limit:
            spool = self._spool = self._spool or Spool()
            part = await self._next_part()
            if spool.size + len(part) > MEMORY_BYTES:
                await asyncio.to_thread(spool.write, part)
            else:
                spool.write(part)
            self._length = max(self._length, spool.size)

    async def _next_part(self) -> bytes:
        assert self._reader
        part: bytes
        if self._owed <= 0:
            self._owed = limits.TRANSFER_STEP_BYTES
            self._deadline = time.monotonic() + limits.BODY_STALL_SECONDS
        part, self._is_whole = await wait_until(self._deadline, self._reader.read())
        self._owed -= len(part)
        return part

    def add_to(self, environ: WSGIEnvironment) -> None:
        """For one run of the request. The application sees all of the body or none of it."""
        if self._is_chunked:
            environ["CONTENT_LENGTH"] = str(self._length)
        if not self._is_whole:
            environ[request_body.ENVIRON_KEY] = True
        if self._is_whole and self._spool:
            self._spool.file.seek(0)
            environ["wsgi.input"] = self._spool.file
        else:
            environ["wsgi.input"] = BytesIO(self._content)

    def close(self) -> None:
        if self._spool:
            self._spool.close()

    @property
    def has_unread_parts(self) -> bool:
        return bool(self._reader) and not self._is_whole

    async def discard(self) -> None:
        """Most HTTP clients read no reply until they have sent their whole body."""
        room, self._owed = _MOST_DISCARDED, 0
        with suppress(RSGIReadError, TimeoutError):
            while not self._is_whole and room > 0:
                room -= len(await self._next_part())
