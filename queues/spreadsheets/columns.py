"""What each column of a table means to a queue."""

import dataclasses
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from django.utils.translation import gettext as _

from queues.common import text
from queues.common.errors import Invalid, pointer
from queues.domain.masks import masking
from queues.domain.structure import Field, FieldType
from queues.spreadsheets import layout, numbers
from queues.spreadsheets.cells import Cell, Fault, Figure, Json, Moment
from queues.spreadsheets.history import presets, state_names
from queues.spreadsheets.options import (
    Century,
    ColumnOptions,
    DateOrder,
    DecimalMark,
    Options,
    SerialDates,
    Side,
    Target,
    joined,
)
from queues.spreadsheets.table import Table

# Our own downloads add these, and a mended download must be fit to send again.
REPORT_HEADERS = ("Import row", "Import outcome", "Import reason", "Import output")
STATUS_HEADER, FILE_HEADER = "Import status", "Import file"
# For a file whose items have follow-ups.
FINAL_HEADERS = ("Import final queue", "Import final outcome", "Import final reason")
# With a number after it, for a value that stood under no header.
EXTRA_HEADER = "Import extra"

# An export's columns for the item itself, each headed "item." and its name in the API.
ITEM_PARTS = (
    *("id", "key", "state", "status", "reason", "output", "attempts", "retries_left", "priority", "tags"),
    *("checkpoint", "defer_until", "deadline", "late", "batch", "parent", "created_at", "updated_at", "finished_at"),
)

# The options that say how a column writes its values.
NOTATION = ("date_order", "decimal_mark", "negative", "two_digit_years", "serial_dates")

_TARGET_TYPES: dict[str, FieldType] = {
    "priority": "number",
    **dict.fromkeys(("deadline", "defer_until", "created_at", "finished_at"), "datetime"),
    **dict.fromkeys(("status", "reason"), "text"),
}
# These would show a sensitive column's values to everyone.
_SHOWN_TARGETS = ("state", "status", "reason", "output", "checkpoint", "expand", "created_at", "finished_at")
_LISTED_LENGTH = 1_000


@dataclass(frozen=True)
class Column:
    position: int
    header: str
    to: Target = "data"
    # None unless it goes to the data.
    field: str | None = None
    type: FieldType | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    # The table's.
    format: str = "xlsx"
    # Its values are never quoted.
    sensitive: bool = False
    is_key: bool = False
    # A person or a preset has said where it goes.
    is_chosen: bool = False
    values: Mapping[str, str | int] = dataclasses.field(default_factory=dict)
    negative: Side | None = None
    serial_dates: SerialDates | None = None
    two_digit_years: Century | None = None
    # Two-digit years lie in the hundred years up to this ISO date. Without it, they run from 1950 to 2049.
    last_day: str | None = None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


_REPORTED = {_folded(header) for header in (*REPORT_HEADERS, STATUS_HEADER, FILE_HEADER, *FINAL_HEADERS)}
_EXPORTED = {f"item.{name}" for name in ("queue", *ITEM_PARTS)}


def is_extra(header: str) -> bool:
    name, _space, number = _folded(header).rpartition(" ")
    return name == _folded(EXTRA_HEADER) and number.isdecimal()


def is_reported(header: str) -> bool:
    """One of the columns that a download of an import's rows adds."""
    return _folded(header) in _REPORTED or is_extra(header)


def _is_ours(header: str) -> bool:
    return is_reported(header) or _folded(header) in _EXPORTED


class _Names:
    """Finds a name however it is spelled. Of two that are alike, the exact one is meant."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = set(names)
        self._alike = {_folded(name): name for name in reversed(names)}

    def find(self, name: str) -> str | None:
        return name if name in self._exact else self._alike.get(_folded(name))


def map_columns(
    table: Table,
    fields: Sequence[Field],
    key_field: str,
    options: Options,
    covers: masking.Covers = lambda _name: False,
) -> list[Column]:
    """One for each header, in the file's order."""
    types = {field.name: field.type for field in fields}
    known = _Names([*types, key_field] if key_field else [*types])
    chosen = _by_header(table, options, presets.columns(options.preset, table, known.find))
    columns = []
    for position, header in enumerate(table.headers):
        own = chosen.get(header, ColumnOptions())
        renamed = (own.field or "").strip()
        name = known.find(renamed or header)
        to = own.to or ("skip" if _is_ours(header) and not (name or renamed) else "data")
        field = (name or renamed or header) if to == "data" else None
        field_type = types.get(field) if field else _TARGET_TYPES.get(to)
        sensitive = covers(header) or covers(field or header)
        facts: dict[str, Any] = {"format": table.format, "sensitive": sensitive, "is_key": field == key_field}
        facts |= {"is_chosen": bool(own.to), "values": own.values}
        notation = {option: getattr(own, option) for option in NOTATION}
        columns.append(Column(position, header, to, field, field_type, **facts, **notation))
    _refuse_doubles(table, columns)
    for column in columns:
        _refuse_target(column)
    # With a column to expand, only each row can tell which fields it has.
    if not any(column.to == "expand" for column in columns):
        _refuse_gaps(table, {column.field for column in columns}, fields, key_field)
    return columns


def _by_header(table: Table, options: Options, preset: dict[str, ColumnOptions]) -> dict[str, ColumnOptions]:
    headers = _Names(table.headers)
    given: dict[str, dict[str, Any]] = {}
    for name, own in options.columns.items():
        header = headers.find(name)
        if header is None and options.header == "absent" and layout.is_column_name(name):
            # The structure has more fields than the file has columns.
            continue
        if header is None:
            cause = _("The options name the column “%(name)s”, which the file does not have.")
            detail = _with_headers(cause % {"name": text.shortened(name, 100)}, table)
            raise Invalid.at(pointer("columns", text.storable(name)), detail)
        # An answer may spell a header otherwise than the options that came with the file.
        given[header] = joined(given.get(header, {}), msgspec.to_builtins(own))
    for header, own in preset.items():
        chosen = given.get(header, {})
        is_moved = chosen.get("to", "data" if "field" in chosen else own.to) != own.to
        given[header] = chosen if is_moved else joined(msgspec.to_builtins(own), chosen)
    return {header: ColumnOptions(**own) for header, own in given.items()}


def _refuse_doubles(table: Table, columns: list[Column]) -> None:
    taken: dict[tuple[str, str | None], Column] = {}
    for column in columns:
        first = taken.setdefault((column.to, column.field), column)
        if first is not column and column.to not in ("skip", "expand"):
            cause = _("The columns “%(first)s” and “%(second)s” both go to “%(target)s”.")
            names = {"first": first.header, "second": column.header, "target": column.field or column.to}
            raise Invalid(_with_headers(cause % names, table))


def _refuse_target(column: Column) -> None:
    if column.sensitive and column.to in _SHOWN_TARGETS:
        detail = _("The column “%(column)s” is sensitive, so it cannot go to “%(target)s”. Make it data, or skip it.")
        raise Invalid(detail % {"column": column.header, "target": column.to})
    if column.to == "state":
        state_names.check(column.header, column.values)


def _refuse_gaps(table: Table, filled: set[str | None], fields: Sequence[Field], key_field: str) -> None:
    missing = [field.name for field in fields if field.required and field.name not in filled]
    if key_field and key_field not in filled:
        cause = _("The file has no column for the key field “%(name)s”.") % {"name": key_field}
    elif missing:
        cause = _("The file has no column for these required fields: %(names)s.") % {"names": _listed(missing)}
    elif not any(filled):
        cause = _("No column goes to the items' data.")
    else:
        return
    raise Invalid(_with_headers(cause, table))


def _with_headers(cause: str, table: Table) -> str:
    return _("%(cause)s The headers found are %(headers)s.") % {"cause": cause, "headers": _listed(table.headers)}


def _listed(names: Iterable[str]) -> str:
    return text.shortened(", ".join(f"“{name}”" for name in names), _LISTED_LENGTH)


def suggest_fields(table: Table) -> list[Field]:
    """Text, unless the file itself types every cell. A JSON field that no type would accept is left out."""
    kinds: list[set[str]] = [set() for _header in table.headers]
    if table.format != "text":
        for row in (row for row in table.rows() if not row.doubt):
            for seen, cell in zip(kinds, row.cells, strict=True):
                seen.add(_kind(cell))
    fields = []
    for header, seen in zip(table.headers, kinds, strict=True):
        seen.discard("empty")
        field_type = _SUGGESTED.get(frozenset(seen), None if table.format == "jsonl" else "text")
        if field_type and not _is_ours(header):
            fields.append(Field(name=header, type=field_type))
    return fields


# Whole numbers alone may be identifiers.
_SUGGESTED: dict[frozenset[str], FieldType] = {
    frozenset(): "text",
    frozenset({"text"}): "text",
    frozenset({"number"}): "number",
    frozenset({"number", "whole"}): "number",
    frozenset({"date"}): "date",
    frozenset({"datetime"}): "datetime",
    frozenset({"datetime", "date"}): "datetime",
    frozenset({"boolean"}): "boolean",
}


def _kind(cell: Cell) -> str:
    match cell:
        case None | "" | Fault() | Json("null"):
            return "empty"
        case bool():
            return "boolean"
        case Figure(literal, None) if not numbers.is_long(literal):
            return "number" if "." in literal else "whole"
        case Moment(iso) if iso[4:5] == "-":
            return "date" if len(iso) == 10 else "datetime"
        case Json(literal):
            return "nested" if literal[0] in "[{" else "number"
        case _:
            return "text"
