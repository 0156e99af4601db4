"""A request's body, which arrives whole or raises.

Granian ends a body quietly when its connection breaks, so a cut-off claim would pass for an empty one.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from io import RawIOBase
from wsgiref.types import WSGIEnvironment

PART_BYTES = 64 * 1024

_waiting_since: dict[object, float] = {}


def stalled(seconds: float) -> int:
    """How many of this process's threads have waited that long to receive or send the next part of a body."""
    return sum(time.monotonic() - since > seconds for since in list(_waiting_since.values()))


def watched(parts: Iterable[bytes]) -> Iterator[bytes]:
    """A streamed reply. Granian asks for the next part only when the reader has made room."""
    reply = object()
    for part in parts:
        _waiting_since[reply] = time.monotonic()
        try:
            yield part
        finally:
            del _waiting_since[reply]


class Body(RawIOBase):
    def __init__(self, environ: WSGIEnvironment) -> None:
        self.source = environ["wsgi.input"]
        self.missing = int(environ.get("CONTENT_LENGTH") or 0)

    def read(self, size: int = -1) -> bytes:
        size = sys.maxsize if size < 0 else size
        parts = []
        while size and (part := self._part(min(size, PART_BYTES))):
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    def _part(self, size: int) -> bytes:
        _waiting_since[self] = time.monotonic()
        try:
            part: bytes = self.source.read(size)
        finally:
            del _waiting_since[self]
        self.missing -= len(part)
        if not part and self.missing > 0:
            raise ConnectionError("The request's body is shorter than its Content-Length.")
        return part
