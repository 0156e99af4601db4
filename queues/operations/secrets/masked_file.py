"""A log file, with secrets masked as it is read."""

import codecs
from collections.abc import Iterator
from itertools import chain

from queues.domain.masks.secret_masking import Masker
from queues.storage import files

_PART_BYTES = 256 * 1024


class MaskedFile:
    def __init__(self, source: files.Readable, secrets: Masker) -> None:
        self._parts, self._ready = filter(None, _masked(source, secrets)), b""

    def read(self, size: int, /) -> bytes:
        self._ready = self._ready or next(self._parts, b"")
        part, self._ready = self._ready[:size], self._ready[size:]
        return part


def _masked(source: files.Readable, secrets: Masker) -> Iterator[bytes]:
    """Windows PowerShell writes UTF-16. In any other file, bytes that are not UTF-8 pass unchanged."""
    first = source.read(_PART_BYTES)
    codec = ("utf-16-le", "replace") if first.startswith(codecs.BOM_UTF16_LE) else ("utf-8", "surrogateescape")
    parts = chain([first], iter(lambda: source.read(_PART_BYTES), b""))
    for part in secrets.parts(codecs.iterdecode(parts, *codec)):
        yield part.encode(*codec)
