"""Which sheet is read: the named one, or else the first visible one with data."""

from collections.abc import Iterator
from itertools import chain, islice

from queues.spreadsheets.workbook.sheet import Sheet
from queues.spreadsheets.workbook.spool import Outcome, Refused, Request, Row

# A cover sheet is a few sentences, one to a row.
COVER_ROWS = 20
SENTENCE_WORDS = 3


def rows_to_read(sheets: Iterator[Sheet], request: Request, outcome: Outcome) -> Iterator[Row]:
    found = False
    cover: list[Row] = []
    for name, visible, rows in sheets:
        outcome.sheets.append(name)
        if found or not (visible if request.sheet is None else name == request.sheet):
            continue
        first = list(islice(rows, COVER_ROWS + 1))
        if len(first) > COVER_ROWS or not all(map(_is_sentence, first)):
            outcome.sheet, found = name, True
            yield from islice(chain(first, rows), request.most_rows)
        elif not outcome.sheet or (first and not cover):
            outcome.sheet, cover = name, first
    if not outcome.sheets:
        raise Refused("not_workbook")
    if request.sheet is not None and not outcome.sheet:
        raise Refused("unknown_sheet")
    outcome.sheet = outcome.sheet or outcome.sheets[0]
    if not found:
        yield from cover[: request.most_rows]


def _is_sentence(row: Row) -> bool:
    first, *others = (cell for cell in row[1] if cell is not None)
    return not others and isinstance(first, str) and len(first.split()) >= SENTENCE_WORDS
