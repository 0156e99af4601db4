"""One page of a queue's items, as rows and cells."""

from itertools import islice
from typing import NamedTuple

from queues import codec, limits, reasons, states
from queues.models import Item, Queue
from queues.reports import listing
from queues.reports.filters import Selection
from queues.structure import Field
from queues.web.items import values
from queues.web.items.lateness import is_late

PAGE_ROWS = 50
MOST_COLUMNS = 30
_PREVIEWED_FIELDS = 5
_CELL_LENGTH = 120


class Row(NamedTuple):
    item: Item
    late: bool
    note: str
    cells: list[tuple[Field, values.Value | None]]
    # The data's first fields, for a queue that has no columns.
    preview: list[tuple[str, values.Value]]


class Table(NamedTuple):
    columns: list[Field]
    columns_left_out: int
    rows: list[Row]
    next_cursor: str | None


def build(queue: Queue, selection: Selection, order: listing.Order, cursor: str | None) -> Table:
    declared = [field for field in queue.structure if field.column and field.name != queue.key_field]
    columns = declared[:MOST_COLUMNS]
    page = listing.page(selection, order, cursor, PAGE_ROWS)
    # An item may have moved on between finding it and reading it.
    found = listing.items(page.item_ids, without=["checkpoint", "output"])
    items = [item for item in found if item.progress.state in selection.states]
    items.sort(key=lambda item: item.progress.state in states.FINISHED)
    rows = [_row(queue, item, columns) for item in items]
    return Table(columns, len(declared) - len(columns), rows, page.next_cursor)


def _row(queue: Queue, item: Item, columns: list[Field]) -> Row:
    data = codec.fields(item.data)
    cells = [(field, values.brief(data[field.name], _CELL_LENGTH) if field.name in data else None) for field in columns]
    previewed = [] if columns else islice((name for name in data if name != queue.key_field), _PREVIEWED_FIELDS)
    preview = [(values.cut(name, _CELL_LENGTH), values.brief(data[name], _CELL_LENGTH)) for name in previewed]
    # A running attempt's status is newer than the reason of the one before it.
    reason = None if item.progress.state == states.LOCKED else item.progress.reason
    return Row(item, is_late(item), values.cut(reasons.in_words(reason) or item.status, limits.NAME_LENGTH), cells, preview)
