"""Which character separates a text file's columns."""

from contextlib import suppress
from itertools import islice

from queues.errors import Problem
from queues.spreadsheets import delimited, headers
from queues.spreadsheets.cells import SourceRow, shown
from queues.spreadsheets.text_file import TextFile

# Of two that fit equally well, the one that is rarer inside values wins: 1,5;2,5 has two columns.
_USUAL = "\t;,|"
_ABSENT = "\x1f"


def find(file: TextFile, header_row: int | None) -> str:
    """A file with one column gets a separator that leaves its values whole."""
    if declared := delimited.declared_separator(file):
        return declared
    starts = {separator: _start(file, separator, header_row) for separator in _USUAL}
    fits = {separator: _fit(rows, header_row) for separator, rows in starts.items()}
    best = max(_USUAL, key=fits.__getitem__)
    if fits[best]:
        return best
    longest = max(len(rows) for rows in starts.values())
    for separator in ",;\t|":
        if len(starts[separator]) == longest and not _splits_a_value(file, separator):
            return separator
    return _ABSENT


def _start(file: TextFile, separator: str, header_row: int | None) -> list[SourceRow]:
    """The first rows, as far as they can be read with this separator."""
    start: list[SourceRow] = []
    rows = (row for row in delimited.rows(file, separator) if row.number >= (header_row or 1))
    with suppress(Problem):
        start.extend(islice(rows, headers.ROWS_SEEN))
    return start


def _fit(rows: list[SourceRow], header_row: int | None) -> tuple[float, ...]:
    """How well the rows make a table of several columns. Empty if they make none."""
    if not rows:
        return ()
    header = rows[0] if header_row else headers.likeliest(rows)
    width = len(header.cells)
    body = [row for row in rows if row.number >= header.number]
    even = sum(len(row.cells) == width for row in body)
    if width == 1 or (len(rows[0].cells) == 1 and (even * 2 <= len(body) or _is_prose(body))):
        return ()
    return even / len(rows), len(rows), sum(not shown(cell).startswith(" ") for cell in header.cells)


def _is_prose(rows: list[SourceRow]) -> bool:
    """As in a list of names like “Smith, Ann”."""
    return all(shown(cell).startswith(" ") for row in rows for cell in row.cells[1:])


def _splits_a_value(file: TextFile, separator: str) -> bool:
    """The whole file counts, as the only value with a comma may be the last. Quotes are not heeded, for speed."""
    mark = separator.encode()
    with file.path.open("rb") as raw:
        return any(mark in chunk for chunk in iter(lambda: raw.read(1 << 16), b""))
