"""What the reader of each format gives."""

from collections.abc import Iterator
from typing import NamedTuple

from queues.spreadsheets.cells import Cell
from queues.spreadsheets.workbook.spool import Refused, Row

# No spreadsheet program has more.
LAST_COLUMN = 16_384


class Sheet(NamedTuple):
    name: str
    visible: bool
    # Read on demand, and only until the next sheet is asked for.
    rows: Iterator[Row]


def put(cells: list[Cell], column: int, cell: Cell) -> None:
    if column >= LAST_COLUMN:
        raise Refused("columns")
    cells.extend([None] * (column + 1 - len(cells)))
    cells[column] = cell
