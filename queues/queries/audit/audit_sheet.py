"""The audit log as a download, with a row for each value that an event changed. Columns are named as in the API."""

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import tzinfo
from typing import Any

from queues.access import authorization
from queues.common import clock, codec
from queues.common.chunks import in_parts
from queues.domain.masks import masking
from queues.queries import sizes
from queues.queries.audit import audit_entries, audit_log
from queues.queries.audit.audit_entries import Entry
from queues.queries.audit.audit_search import Search
from queues.spreadsheets.cells import Json
from queues.spreadsheets.writing.response import Download
from queues.spreadsheets.writing.sheet import Sheet, Value

_IDS_AT_ONCE = 5_000
_EVENTS_AT_ONCE = 100
_COLUMNS = (
    *("id", "at", "account", "action", "subject", "item", "key"),
    *("field", "before", "after", "comment", "withheld", "part_of"),
)
_DATA = "data."


def download(actor: authorization.Actor, wanted: audit_log.AuditFilter, zone: tzinfo) -> Download:
    """Newest first, so events that arrive meanwhile cannot keep it from ending."""
    rows = _rows(actor, Search(actor, wanted, zone), zone)
    today = clock.to_datetime(clock.now()).astimezone(zone).date()
    return Download(f"Audit log {today}", nullcontext(Sheet(_COLUMNS, rows)))


def _rows(actor: authorization.Actor, search: Search, zone: tzinfo) -> Iterator[list[Value]]:
    cursor = None
    while event_ids := search.ids(cursor, _IDS_AT_ONCE):
        for some in in_parts(event_ids, _EVENTS_AT_ONCE):
            for fitting in sizes.steps(some, sizes.EVENT):
                for entry in audit_entries.read(actor, fitting):
                    yield from _rows_of(entry, zone)
        cursor = event_ids[-1]


def _rows_of(entry: Entry, zone: tzinfo) -> Iterator[list[Value]]:
    start: list[Value] = [entry.id, entry.at.astimezone(zone), entry.account, entry.action, entry.subject]
    before, after = _fields(entry.before), _fields(entry.after)
    if entry.items:
        after |= {"items_changed": entry.items.count, "selection": "; ".join(entry.items.selection)}
    masked = {_DATA + name for name in entry.masked_changes}
    changed = [name for name in before | after if name in masked or _differs(name, before, after)]
    for name in changed or [""]:
        old, new = before.get(name), after.get(name)
        is_masked = name in masked or masking.MASK in codec.dumps([old, new, entry.comment])
        withheld = entry.withheld if is_masked or entry.withheld != "masked" else None
        change = name or None, _cell(old), _cell(new)
        yield [*start, entry.item, entry.key, *change, entry.comment, withheld, entry.part_of]


def _fields(values: dict[str, Any] | None) -> dict[str, Any]:
    fields = dict(values or {})
    data = fields.pop("data") if isinstance(fields.get("data"), dict) else {}
    return fields | {_DATA + name: value for name, value in data.items()}


def _differs(name: str, before: dict[str, Any], after: dict[str, Any]) -> bool:
    if name in before and name in after:
        # Python takes 1 and true for equal.
        return codec.encode(before[name]) != codec.encode(after[name])
    return name.startswith(_DATA) or before.get(name, after.get(name)) not in (None, "", [])


def _cell(value: Any) -> Value:
    return value if value is None or isinstance(value, str) else Json(codec.dumps(value))
