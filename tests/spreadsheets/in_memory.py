"""Tables built from cells, with no file."""

from zoneinfo import ZoneInfo

from queues import codec
from queues.spreadsheets import columns, survey, values
from queues.spreadsheets.cells import SourceRow
from queues.spreadsheets.options import Options
from queues.spreadsheets.table import Table
from queues.structure import Field


def table(headers, *rows, format="text"):
    rows = [row if isinstance(row, SourceRow) else SourceRow(number, row) for number, row in enumerate(rows, 2)]
    return Table(format, [], None, 1, None, None, headers, lambda: iter(rows))


def options(**given):
    return codec.convert(given, Options)


def settled(source, types, **given):
    fields = [Field(name=name, type=kind) for name, kind in types.items() if kind]
    return survey.settle(columns.map_columns(source, fields, "", options(**given)), source.rows, options(**given))


def items(source, types, **given):
    read = values.row_reader(settled(source, types, **given)[0], ZoneInfo("Europe/Berlin"), options(**given))
    return [read(row) for row in source.rows()]


def column_of(kind, *cells, format="text", **given):
    """The values stored for one column."""
    source = table(["A"], *([cell] for cell in cells), format=format)
    return [item["data"]["A"] for item in items(source, {"A": kind}, **given)]
