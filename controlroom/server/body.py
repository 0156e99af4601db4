"""A request's body, which arrives whole or raises.

Granian ends a body quietly when its connection breaks, so that a cut-off claim would pass for an empty one.
It also waits for ever on a sender that has vanished, and a few of those would hold every thread.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from io import RawIOBase
from wsgiref.types import WSGIEnvironment

PART_BYTES = 256 * 1024
PART_SECONDS = 30
# A body this small travels with its headers, and a bot's usual call is spared a second thread.
SMALL_BYTES = 4096

_readers = ThreadPoolExecutor(64, "body reader")


class Body(RawIOBase):
    def __init__(self, environ: WSGIEnvironment) -> None:
        self.source = environ["wsgi.input"]
        self.missing = int(environ.get("CONTENT_LENGTH") or 0)
        self.is_small = self.missing <= SMALL_BYTES and "HTTP_TRANSFER_ENCODING" not in environ

    def read(self, size: int = -1) -> bytes:
        size = sys.maxsize if size < 0 else size
        parts = []
        while size and (part := self._part(min(size, PART_BYTES))):
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    def _part(self, size: int) -> bytes:
        try:
            read = self.source.read
            part: bytes = read(size) if self.is_small else _readers.submit(read, size).result(PART_SECONDS)
        except TimeoutError:
            raise TimeoutError("The request's body stopped arriving.") from None
        self.missing -= len(part)
        if not part and self.missing > 0:
            raise ConnectionError("The request's body is shorter than its Content-Length.")
        return part
