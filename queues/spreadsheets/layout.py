"""A table's named columns, and its rows cut to fit them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from django.utils.translation import gettext as _

from queues import limits, text
from queues.errors import Invalid, TooLarge
from queues.spreadsheets import headers
from queues.spreadsheets.cells import Cell, SourceRow, shown

Row = TypeVar("Row")

_BREAKS = re.compile(r" *[\x00-\x1f\x7f-\x9f\u2028\u2029]+ *")
_TOTAL = re.compile(r"((grand )?total[es]?|totaal|sum|summe|gesamt(summe)?|合計|総計) ?:?", re.IGNORECASE)
_INVISIBLE = re.compile("[\ufeff\u200b]")


@dataclass(frozen=True)
class Layout:
    header_row: int
    headers: list[str]
    # Where each header's column is in a row of the file.
    places: list[int]

    def fit(self, rows: Iterable[SourceRow], empty: Cell) -> Iterator[SourceRow]:
        """`empty` fills a short row."""
        before = last = None
        for row in self._fitted(rows, empty):
            if last:
                yield last
            before, last = last, row
        if before and last and _is_total(last, before):
            last = last._replace(fault=_("This looks like the total of the rows above it, not an item."))
        if last:
            yield last

    def _fitted(self, rows: Iterable[SourceRow], empty: Cell) -> Iterator[SourceRow]:
        places, width = self.places, self.places[-1] + 1
        gaps = sorted(set(range(width)) - set(places))
        for row in rows:
            if row.number <= self.header_row or _is_empty(row):
                continue
            if not gaps and len(row.cells) == width:
                yield row
                continue
            cells = row.cells + [empty] * (width - len(row.cells))
            fault = row.fault
            for index in (*gaps, *range(width, len(cells))):
                if value := shown(cells[index]).strip():
                    message = _("“%(value)s” is in column %(column)s, which has no header.")
                    fault = message % {"value": value[:100], "column": _letters(index)}
                    break
            yield SourceRow(row.number, [cells[index] for index in places], row.hidden, fault)


def find(rows: Iterable[SourceRow], header_row: int | None) -> Layout:
    wanted = (row for row in rows if row.number >= (header_row or 1) and not _is_empty(row))
    first = list(islice(wanted, headers.ROWS_SEEN))
    if header_row and (not first or first[0].number != header_row):
        raise Invalid.at("/header_row", _("Row %(row)d is empty, so it cannot be the header.") % {"row": header_row})
    if not first:
        raise Invalid(_("The file, or this sheet of it, is empty."))
    check_width(len(headers.filled(first[0])))
    header = first[0] if header_row else headers.find(first)
    names = {index: name for index, cell in headers.filled(header).items() if (name := trimmed(shown(cell)))}
    if not names:
        raise Invalid.at("/header_row", _("Row %(row)d is empty, so it cannot be the header.") % {"row": header.number})
    # A value past the last header is more likely pushed there by a stray separator, so that column gets no name.
    used = {index for row in first if row.number > header.number for index in headers.filled(row)}
    last = max(names)
    # Not translated, since it becomes the name of a field.
    names |= {index: f"Column {_letters(index)}" for index in used if index < last and index not in names}
    places = sorted(names)
    return Layout(header.number, checked([names[index] for index in places]), places)


def trimmed(header: str) -> str:
    """On one line, with no space round it."""
    return _BREAKS.sub(" ", _INVISIBLE.sub("", header)).strip()


def checked(names: list[str]) -> list[str]:
    check_width(len(names))
    seen = set()
    for name in names:
        if len(name) > limits.NAME_LENGTH:
            message = _("The header that starts “%(start)s” is longer than %(limit)d characters.")
            raise Invalid(message % {"start": name[:40], "limit": limits.NAME_LENGTH})
        if text.caseless(name) in seen:
            raise Invalid(_("Two columns have the header “%(name)s”. Rename or remove one.") % {"name": name})
        seen.add(text.caseless(name))
    return names


def check_width(columns: int) -> None:
    if columns > limits.IMPORT_COLUMNS:
        raise TooLarge(_("The file has more than %(limit)d columns.") % {"limit": limits.IMPORT_COLUMNS})


def limited(rows: Iterator[Row], most_rows: int | None) -> Iterator[Row]:
    """The first `most_rows` or, without that, all of a file that is within the limit."""
    yield from islice(rows, limits.IMPORT_ROWS if most_rows is None else most_rows)
    if most_rows is None and next(rows, None):
        raise TooLarge(_("The file has more than %(limit)d rows. Split it.") % {"limit": limits.IMPORT_ROWS})


def _is_empty(row: SourceRow) -> bool:
    for cell in row.cells:
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return False
    return not row.fault


def _is_total(row: SourceRow, before: SourceRow) -> bool:
    label, *sums = [shown(cell).strip() for cell in headers.filled(row).values()] or [""]
    sparse = 0 < len(sums) < len(headers.filled(before)) - 1
    return sparse and bool(_TOTAL.fullmatch(label)) and all(any(map(str.isdigit, value)) for value in sums)


def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
