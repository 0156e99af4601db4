"""Where the columns of the exports that we know go."""

import re
from collections.abc import Callable, Sequence

from django.utils.translation import gettext as _

from queues.common.errors import Invalid
from queues.domain import states
from queues.domain.masks.masking import folded
from queues.spreadsheets.options import ColumnOptions, DecimalMark, Target
from queues.spreadsheets.table import Table

NAMES = {"controlroom": "Control Room", "uipath": "UiPath"}
REFERENCE = "Reference"

_OWN: dict[str, Target] = {
    "item.state": "state",
    "item.status": "status",
    "item.reason": "reason",
    "item.output": "output",
    "item.checkpoint": "checkpoint",
    "item.priority": "priority",
    "item.tags": "tags",
    "item.defer_until": "defer_until",
    "item.deadline": "deadline",
    "item.created_at": "created_at",
    "item.finished_at": "finished_at",
    "item.more_data": "expand",
}
# An export puts "data." before a field that is named like one of the item's own columns.
_RENAMED = re.compile(r"data\.((?:data\.)*item\.\w+)", re.IGNORECASE)

_UIPATH_STATES: dict[str, str | int] = {
    "New": states.PENDING,
    "InProgress": states.UNKNOWN,
    "Abandoned": states.UNKNOWN,
    "Successful": states.COMPLETED,
    "Failed": states.EXCEPTION,
    "Deleted": states.CANCELLED,
    # An earlier attempt of a later row.
    "Retried": "skip",
}
_UIPATH = {
    folded(header): given
    for header, given in {
        "Status": ColumnOptions(to="state", values=_UIPATH_STATES),
        "Priority": ColumnOptions(to="priority", values={"High": -1, "Normal": 0, "Low": 1}),
        "Progress": ColumnOptions(to="status"),
        "Exception Details": ColumnOptions(to="reason"),
        "Specific Data": ColumnOptions(to="expand"),
        "Output": ColumnOptions(to="output"),
        "Created (absolute)": ColumnOptions(to="created_at"),
        "Ended (absolute)": ColumnOptions(to="finished_at"),
        "Deadline (absolute)": ColumnOptions(to="deadline"),
        "Postpone (absolute)": ColumnOptions(to="defer_until"),
        REFERENCE: ColumnOptions(to="data"),
    }.items()
}
_UIPATH_UNUSED = {
    folded(header)
    for header in (
        *("Id", "Exception", "Robot", "Reviewer Name", "Retry No.", "Transaction Execution Time"),
        *("Created", "Deadline", "Postpone", "Started", "Started (absolute)", "Ended"),
    )
}
_NEEDED = {"controlroom": ("item.state",), "uipath": ("Status", "Specific Data")}


def recognised(headers: Sequence[str]) -> str | None:
    return next((preset for preset in _NEEDED if not missing(preset, headers)), None)


def missing(preset: str | None, headers: Sequence[str]) -> list[str]:
    present = set(map(folded, headers))
    return [header for header in _NEEDED.get(preset or "", ()) if folded(header) not in present]


def columns(preset: str | None, table: Table, is_field: Callable[[str], object]) -> dict[str, ColumnOptions]:
    """By header. `is_field` says whether the queue has a field of that name."""
    if lacking := missing(preset, table.headers):
        detail = _("This is no export from %(product)s: it has no column “%(name)s”.")
        raise Invalid.at("/preset", detail % {"product": NAMES[preset or ""], "name": lacking[0]})
    if preset == "controlroom":
        # With another separator, a spreadsheet program has written the numbers anew.
        return {header: _own(header, "." if table.separator in (",", None) else None) for header in table.headers}
    if preset == "uipath":
        unused = [header for header in table.headers if folded(header) in _UIPATH_UNUSED and not is_field(header)]
        used = {header: _UIPATH[folded(header)] for header in table.headers if folded(header) in _UIPATH}
        return dict.fromkeys(unused, ColumnOptions(to="skip")) | used
    return {}


def _own(header: str, mark: DecimalMark | None) -> ColumnOptions:
    renamed = _RENAMED.fullmatch(header)
    return ColumnOptions(to=_OWN.get(header.casefold()), field=renamed[1] if renamed else None, decimal_mark=mark)


def state_header(preset: str) -> str:
    return _NEEDED[preset][0]
