"""One file's rows, masked, each with what became of it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from queues.common import clock, codec, text
from queues.common.chunks import in_parts
from queues.domain import states
from queues.domain.masks import masking
from queues.models import Import, Queue
from queues.operations.imports import masked_rows, outcomes, rows_of_items, source
from queues.operations.imports.outcomes import Outcome
from queues.operations.imports.resending import changed_rows
from queues.operations.imports.resending.merging import Line
from queues.queries import item_view
from queues.queries.items import chains, export, listing
from queues.spreadsheets.cells import Fault, SourceRow, shown
from queues.spreadsheets.columns import FILE_HEADER, REPORT_HEADERS
from queues.spreadsheets.table import Table
from queues.spreadsheets.writing.sheet import Value, yielding_gil

_PART_ROWS = 200
_VALUE_LENGTH = 80


class _Item(NamedTuple):
    state: str
    reason: str | None = None
    output: Value = None
    status: str | None = None
    data: str = "{}"
    deadline: int | None = None


def of(
    job: Import,
    table: Table,
    places: Mapping[int, int],
    kind: str | None,
    *,
    is_merged: bool,
    stages: QuerySet[Queue] | None,
) -> Iterator[Line]:
    """All of them, or those with one kind of outcome. `places` has each column's place in the download.

    With `stages`, the queues that the reader can see, each added row's item is followed to its end.
    """
    masked = masked_rows.RowMasker(job.queue, table, source.options_of(job))
    keys = rows_of_items.key_places(job, table)
    origin = [table.headers.index(name) for name in (REPORT_HEADERS[0], FILE_HEADER) if name in table.headers]
    compared = list(places.items()) if is_merged else []
    pairs = (
        (row, outcome)
        for row, outcome in outcomes.beside(job, yielding_gil(table.rows()))
        if (outcome and outcome.kind) != "erased" and kind in (None, outcome and outcome.kind)
    )
    for part in in_parts(pairs, _PART_ROWS):
        items = _items(job, [outcome.item_id for _row, outcome in part if outcome and outcome.item_id])
        added = [outcome.item_id for _row, outcome in part if outcome and outcome.item_id and outcome.kind == "added"]
        ends = {} if stages is None else _ends(added, stages)
        for plain, outcome in part:
            row, name = masked(plain), table.reading.row_name(plain.number)
            item = items.get(outcome.item_id or 0, _Item("deleted")) if outcome else _Item("deleted")
            state, reason = _outcome(job, outcome, item)
            if outcome and outcome.reason:
                # The row may have been rejected before the field was marked.
                reason = masked.of(plain).text(outcome.reason)
            item_id = outcome.item_id if outcome and not outcome.changed else None
            marks = {place: hash(value) for column, place in compared if (value := shown(plain.cells[column]))}
            named = [shown(plain.cells[column]) for column in origin]
            yield Line(
                cells={place: row.cells[column] for column, place in places.items()},
                stray=list(row.stray),
                report=[name, state, reason if item_id else _with_errors(reason, row), item.output, item.status],
                final=ends.get(item_id or 0) or [None, state, None],
                row=str(name),
                item_id=item_id,
                is_loose=item_id is None or item.state == states.CANCELLED,
                marks=marks,
                key=marks.get(places.get(keys[0], -1)) if keys else None,
                came_from=(named[0], "".join(named[1:])) if named else None,
            )


def _items(job: Import, item_ids: list[int]) -> dict[int, _Item]:
    return {
        item.item_id: _Item(item.state, reason, export.value_of(output or "null"), status or None, data, deadline)
        for item, contents in export.read(item_ids)
        for (_key, data, status, _tags, _checkpoint, output, deadline, *_rest), reason in [
            item_view.masked(job.queue, contents, item.reason)
        ]
    }


def _ends(item_ids: list[int], stages: QuerySet[Queue]) -> dict[int, list[Value]]:
    ends = chains.ends(item_ids, chains.descendants(item_ids, whole=True), stages)
    items = listing.items(list(ends.values()), without=("data", "checkpoint", "output"))
    found: dict[int, list[Value]] = {
        item.id: [item.queue.name, item.progress.state, item.progress.reason] for item in items
    }
    return {item_id: found[end] for item_id, end in ends.items() if end in found}


def _outcome(job: Import, outcome: Outcome | None, item: _Item) -> tuple[str, str | None]:
    if outcome is None:
        return "not_imported", None
    if outcome.kind == "added":
        return item.state, item.reason
    if outcome.changed:
        fields = changed_rows.listed(_with_value(job, name, item) for name in outcome.changed)
        return "changed", _("Item %(id)d has other values: %(fields)s.") % {"id": outcome.item_id, "fields": fields}
    if outcome.kind == "duplicate" and outcome.item_id:
        return outcome.kind, _("Already in the queue as item %(id)d.") % {"id": outcome.item_id}
    return outcome.kind, None


def _with_value(job: Import, name: str, item: _Item) -> str:
    if item.state == "deleted":
        return name
    value = codec.loads(item.data).get(name)
    if name == changed_rows.DEADLINE and item.deadline:
        value = clock.to_datetime(item.deadline).astimezone(job.queue.zone).isoformat(timespec="seconds")
    written = "" if value is None else value if isinstance(value, str) else codec.dumps(value)
    return f"{name} “{masking.MASK if job.queue.is_sensitive(name) else text.shortened(written, _VALUE_LENGTH)}”"


def _with_errors(reason: str | None, row: SourceRow) -> str | None:
    """A CSV has no error cells. If the download is sent again, they are known by being quoted in the reason."""
    errors = [cell.shown for cell in row.cells if isinstance(cell, Fault) and cell.shown not in (reason or "")]
    if not errors:
        return reason
    more = _("These cells have no usable value: %(values)s") % {"values": ", ".join(dict.fromkeys(errors))}
    return f"{reason} {more}" if reason else more
