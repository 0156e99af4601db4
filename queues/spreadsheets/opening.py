"""Opening a file of any format as a table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

from django.utils.translation import gettext as _

from queues import limits
from queues.errors import TooLarge
from queues.spreadsheets import delimited, headers, json_lines, layout, separators
from queues.spreadsheets.options import Options
from queues.spreadsheets.table import Table
from queues.spreadsheets.text_file import TextFile, not_a_table
from queues.spreadsheets.workbook import open_workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")
_JSON_LINES_ENDINGS = (".jsonl", ".ndjson")
_JSON_OBJECT = re.compile(r'\{\s*["}]')
_DOCUMENTS = {
    "HTML": re.compile(r"<(!doctype html|html|head|body|table|meta|style|div)[\s>]", re.IGNORECASE),
    "XML": re.compile(r"<(\?xml|!--|!doctype|[\w:.-]+ xmlns|[\w:.-]+>\s*<[\w/])", re.IGNORECASE),
    "RTF": re.compile(r"\{\\rtf"),
    "JSON": re.compile(r'\[\s*([{\[\]"]|[-\d.]+\s*,)'),
}


@contextmanager
def open_table(path: Path, name: str, options: Options, *, most_rows: int | None = None) -> Iterator[Table]:
    """The content decides the format. A fault far down the file is raised when `rows` reaches it."""
    if path.stat().st_size > limits.IMPORT_BYTES:
        raise TooLarge(_("The file is larger than %(limit)d MB.") % {"limit": limits.IMPORT_BYTES // limits.MB})
    with path.open("rb") as file:
        is_workbook = file.read(4) in _WORKBOOK_SIGNATURES
    if not is_workbook:
        yield _text_table(TextFile.at(path, options.encoding), name, options, most_rows)
        return
    # A preview must see as much as the import does to find the same header.
    needed = None if most_rows is None else most_rows + (options.header_row or 0) + 2 * headers.ROWS_SEEN
    with open_workbook(path, options.sheet, needed) as book:
        found = layout.find(book.rows(), options.header_row)
        yield Table(
            format=book.format,
            sheets=book.sheets,
            sheet=book.sheet,
            header_row=found.header_row,
            encoding=None,
            separator=None,
            headers=found.headers,
            rows=lambda: layout.limited(found.fit(book.rows(), None), most_rows),
        )


def _text_table(file: TextFile, name: str, options: Options, most_rows: int | None) -> Table:
    start = "".join(islice((line.lstrip()[:200] for line in file.lines() if line.strip()), 2))
    for kind, pattern in _DOCUMENTS.items():
        if pattern.match(start):
            raise not_a_table(kind)
    if name.lower().endswith(_JSON_LINES_ENDINGS):
        return json_lines.table(file, most_rows)
    if _JSON_OBJECT.match(start):
        if json_lines.is_one_document(file):
            raise not_a_table("JSON")
        return json_lines.table(file, most_rows)
    separator = options.separator or separators.find(file, options.header_row)
    spaced = separators.is_spaced(file, separator, options.header_row)
    read = partial(delimited.rows, file, separator, spaced=spaced)
    found = layout.find(read(), options.header_row)
    return Table(
        format="text",
        sheets=[],
        sheet=None,
        header_row=found.header_row,
        encoding=file.encoding,
        separator=separator,
        headers=found.headers,
        rows=lambda: layout.limited(found.fit(read(), ""), most_rows),
    )
