"""One page of a queue's items, as rows and cells."""

from itertools import islice
from typing import NamedTuple

from django.db.models import prefetch_related_objects

from queues import codec, limits, reasons, states
from queues.models import Item, Queue
from queues.operations.saved_views import Layout
from queues.reports import columns, listing, sorting
from queues.reports.filters import Selection
from queues.web.items import values
from queues.web.items.lateness import is_late
from queues.web.queues import layout
from queues.web.queues.layout import Column

PAGE_ROWS = 50
_PREVIEWED_FIELDS = 5
_CELL_LENGTH = 120


class Row(NamedTuple):
    item: Item
    late: bool
    note: str
    # With the value, if the column is a data field that the item has.
    cells: list[tuple[Column, values.Value | None]]
    # The data's first fields.
    preview: list[tuple[str, values.Value]]


class Table(NamedTuple):
    headings: list[Column]
    columns_left_out: int
    rows: list[Row]
    page: listing.Page


def build(queue: Queue, selection: Selection, wanted: Layout, cursor: str | None, before: str | None) -> Table:
    order = layout.USUAL_ORDER if wanted.order == "claim" and states.PENDING not in selection.states else wanted.order
    headings = layout.headings(queue, wanted, order)
    if before:
        cursor = listing.cursor_before(selection, order, before, PAGE_ROWS)
    page = listing.page(selection, order, cursor, PAGE_ROWS)
    # An item may have moved on between finding it and reading it.
    found = listing.items(page.item_ids, without=["checkpoint", "output"])
    items = [item for item in found if item.progress.state in selection.states]
    if order == layout.USUAL_ORDER:
        items.sort(key=lambda item: item.progress.state in states.FINISHED)
    if "batch" in wanted.columns:
        prefetch_related_objects(items, "batch")
    if "bot" in wanted.columns:
        prefetch_related_objects([item.progress for item in items], "account")
    left_out = 0 if wanted.columns else max(len(layout.declared(queue)) - layout.MOST_USUAL_FIELDS, 0)
    return Table(headings, left_out, [_row(queue, item, headings[1:]) for item in items], page)


def _row(queue: Queue, item: Item, shown: list[Column]) -> Row:
    data = codec.fields(item.data)
    fields = {sorting.DATA + name: raw for name, raw in data.items()}
    cells = [(each, values.brief(fields[each.name], _CELL_LENGTH) if each.name in fields else None) for each in shown]
    how_many = _PREVIEWED_FIELDS if any(each.name == columns.PREVIEW for each in shown) else 0
    previewed = islice((name for name in data if name != queue.key_field), how_many)
    preview = [(values.cut(name, _CELL_LENGTH), values.brief(data[name], _CELL_LENGTH)) for name in previewed]
    # A running attempt's status is newer than the reason of the one before it.
    reason = None if item.progress.state == states.LOCKED else item.progress.reason
    note = values.cut(reasons.in_words(reason) or item.status, limits.NAME_LENGTH)
    return Row(item, is_late(item), note, cells, preview)
