"""Which of a table's first rows is its header. In doubt a person is asked, so that no row is lost as a title."""

import re
from typing import NamedTuple

from django.utils.translation import gettext as _

from queues.errors import Invalid
from queues.spreadsheets.cells import Cell, SourceRow, shown

ROWS_SEEN = 200
_MOST_TITLE_ROWS = 30
_DIGITS = re.compile(r"\d+")
_LETTER = re.compile(r"[^\W\d_]")
_YEAR = re.compile(r"(19|20)\d\d")


class _Choice(NamedTuple):
    row: SourceRow
    # Another row that may as well be the header.
    rival: SourceRow | None = None


def find(rows: list[SourceRow]) -> SourceRow:
    header, rival = _choose(rows)
    if rival:
        message = _("The header may be row %(first)d or row %(second)d. Choose the header row.")
        raise Invalid.at("/header_row", message % {"first": rival.number, "second": header.number})
    below = [row for row in rows if row.number > header.number]
    if value := _data_in(header, below):
        message = _(
            "Row %(row)d looks like data, not a header: it holds “%(value)s”. "
            "Add a header to the file, or choose the header row."
        )
        raise Invalid.at("/header_row", message % {"row": header.number, "value": value[:100]})
    return header


def likeliest(rows: list[SourceRow]) -> SourceRow:
    return _choose(rows).row


def filled(row: SourceRow) -> dict[int, Cell]:
    return {index: cell for index, cell in enumerate(row.cells) if shown(cell).strip()}


def _choose(rows: list[SourceRow]) -> _Choice:
    cells = [filled(row) for row in rows]
    for index, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]):
        own, above, below = cells[index], cells[:index], cells[index + 1 :]
        if not _spans(own, below) or _is_followed_by_a_wider_header(own, below):
            continue
        if not above:
            return _first_or_after_a_gap(rows, cells)
        apart = row.number > rows[index - 1].number + 1
        stands_out = _stands_out(own, below)
        widest = max(above, key=len)
        titles = all(len(title) == 1 or not _all_words(title) for title in above)
        if stands_out and (apart or titles):
            return _Choice(row)
        if len(widest) * 2 <= len(own) and titles and _may_be_header(own, below):
            return _Choice(row, None if apart or (len(own) > 2 and _all_words(own)) else rows[0])
        # The widest row above is then a header that leaves some columns unnamed.
        earlier = rows[above.index(widest)]
        return _Choice(row, earlier) if stands_out else _Choice(earlier)
    return _Choice(rows[0])


def _first_or_after_a_gap(rows: list[SourceRow], cells: list[dict[int, Cell]]) -> _Choice:
    """A title can be as wide as a narrow table. Then only an empty row under it tells them apart."""
    for index in range(1, min(len(rows), 5)):
        own, below = cells[index], cells[index + 1 :]
        if rows[index].number > rows[index - 1].number + 1 and _spans(own, below) and _stands_out(own, below):
            if len(own) > 1 and not any(_all_words(title) and len(title) > 1 for title in cells[:index]):
                return _Choice(rows[index])
            if len(own) <= 2 and not _stands_out(cells[0], cells[1:index]):
                return _Choice(rows[index], rows[0])
    return _Choice(rows[0])


def _spans(own: dict[int, Cell], below: list[dict[int, Cell]]) -> bool:
    """Most rows below keep within its columns."""
    return sum(row.keys() <= own.keys() for row in below) * 2 > len(below) or not below


def _is_followed_by_a_wider_header(own: dict[int, Cell], below: list[dict[int, Cell]]) -> bool:
    """A title above a short or sparse table, most of whose rows hold one value."""
    wider = next((index for index, row in enumerate(below[:_MOST_TITLE_ROWS]) if len(row) > 1), None)
    return len(own) == 1 and wider is not None and _stands_out(below[wider], below[wider + 1 :])


def _is_word(cell: Cell) -> bool:
    if _YEAR.fullmatch(shown(cell)):
        return True
    return isinstance(cell, str) and (not _DIGITS.search(cell) or bool(_LETTER.search(cell)))


def _all_words(own: dict[int, Cell]) -> bool:
    return all(_is_word(cell) and not shown(cell).rstrip().endswith(":") for cell in own.values())


def _stands_out(own: dict[int, Cell], below: list[dict[int, Cell]]) -> bool:
    """It is all words, and one of them, having no digit, heads a column whose values mostly have."""
    for index, cell in own.items() if _all_words(own) else ():
        column = [shown(row[index]) for row in below if index in row]
        if not _DIGITS.search(shown(cell)) and sum(bool(_DIGITS.search(text)) for text in column) * 2 > len(column):
            return True
    return False


def _may_be_header(own: dict[int, Cell], below: list[dict[int, Cell]]) -> bool:
    return any(map(_is_word, own.values())) and not _value_in(own, below[0] if below else {})


def _data_in(header: SourceRow, below: list[SourceRow]) -> str | None:
    return _value_in(filled(header), filled(below[0]) if below else {})


def _value_in(own: dict[int, Cell], following: dict[int, Cell]) -> str | None:
    """A number or date other than a year, or a code like the one under it: INV-1 above INV-2."""
    for index, cell in own.items():
        text = shown(cell).strip()
        if _DIGITS.search(text) and not _YEAR.fullmatch(text):
            alike = _DIGITS.sub("0", text) == _DIGITS.sub("0", shown(following.get(index)).strip())
            if alike or not _is_word(cell):
                return text
    return None
