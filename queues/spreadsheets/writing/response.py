"""A sheet as a download, for the pages and the API alike."""

import re
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing
from threading import BoundedSemaphore
from typing import NamedTuple

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from queues.common import limits
from queues.common.errors import NotFound, Unavailable
from queues.spreadsheets.writing import csv_file
from queues.spreadsheets.writing.sheet import Sheet


class Format(NamedTuple):
    media_type: str
    chunks: Callable[[Sheet], Generator[bytes, None, None]]


class Download(NamedTuple):
    # Without its extension.
    name: str
    # Entered only once it is the download's turn.
    sheet: AbstractContextManager[Sheet]


def _xlsx_chunks(sheet: Sheet) -> Generator[bytes, None, None]:
    from queues.spreadsheets.writing import xlsx_file

    return xlsx_file.chunks(sheet)


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", csv_file.chunks),
    "xlsx": Format("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _xlsx_chunks),
}
_NOT_IN_A_NAME = re.compile('[\x00-\x1f\x7f-\x9f\\\\/:*?"<>|\u2028-\u202e\u2066-\u2069]')
_NAME_LENGTH = 120
# A download holds one of the server's threads until its reader has taken it all. The others are left to bots.
_turns = BoundedSemaphore(limits.DOWNLOADS_AT_ONCE)


def respond(download: Download, extension: str) -> StreamingHttpResponse:
    """A fault before the first bytes is raised here. A later one breaks the connection, so no file looks whole."""
    if extension not in FORMATS:
        raise NotFound(_("A download is either .csv or .xlsx."))
    content = _content(download, FORMATS[extension])
    next(content)
    name = _NOT_IN_A_NAME.sub("_", download.name)[:_NAME_LENGTH]
    headers = {
        "Content-Disposition": content_disposition_header(True, f"{name}.{extension}"),
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingHttpResponse(content, FORMATS[extension].media_type, headers=headers)


def _content(download: Download, chosen: Format) -> Generator[bytes, None, None]:
    """Stops once, with nothing, when the first bytes are ready."""
    if not _turns.acquire(blocking=False):
        raise Unavailable(_("Other downloads are under way. Try again shortly."))
    try:
        with download.sheet as sheet, closing(chosen.chunks(sheet)) as chunks:
            first = next(chunks)
            yield b""
            yield first
            yield from chunks
    finally:
        _turns.release()
