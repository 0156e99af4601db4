"""Reading one of our own CSV downloads, which says with plain text what a workbook says with cell types."""

from collections.abc import Iterator
from dataclasses import replace

from queues.spreadsheets.cells import Cell, Fault, SourceRow, shown
from queues.spreadsheets.columns import REPORT_HEADERS
from queues.spreadsheets.table import Table
from queues.spreadsheets.writing.guard import unguarded
from queues.spreadsheets.writing.sheet import EXCEL_ERRORS

_REASON = REPORT_HEADERS[2]
_EXPORTED = {"item.id", "item.state"}


def restored(table: Table) -> Table:
    """With the values of the file that it was made from. Any other table is left as it is."""
    headers = set(table.headers)
    if table.format != "text" or not (headers & set(REPORT_HEADERS) or headers >= _EXPORTED):
        return table
    reason_at = table.headers.index(_REASON) if _REASON in table.headers else None

    def rows() -> Iterator[SourceRow]:
        for row in table.rows():
            reason = "" if reason_at is None else shown(row.cells[reason_at])
            yield row._replace(cells=[_original(shown(cell), reason) for cell in row.cells])

    return replace(table, headers=list(map(unguarded, table.headers)), rows=rows)


def _original(text: str, reason: str) -> Cell:
    return Fault(text) if text in EXCEL_ERRORS and text in reason else unguarded(text)
