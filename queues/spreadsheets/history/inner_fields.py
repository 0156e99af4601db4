"""Types the values that come from inside a cell. Other control rooms often keep amounts and dates as text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from queues.common.errors import Invalid
from queues.domain.masks import masking
from queues.domain.structure import Field
from queues.spreadsheets import values
from queues.spreadsheets.cells import SourceRow
from queues.spreadsheets.columns import Column
from queues.spreadsheets.options import Options

_FULL_YEAR = re.compile(r"\d{4}")


class InnerField:
    """No survey has seen its values, so one that is ambiguous needs the options of the column that holds it."""

    def __init__(self, column: Column, outer: Column, zone: tzinfo) -> None:
        self.name, self._is_date = column.header, column.type in ("date", "datetime")
        told = replace(column, date_order=outer.date_order, decimal_mark=outer.decimal_mark)
        self._plain, self._told = (values.row_reader([each], zone, Options()) for each in (column, told))

    def read(self, value: Any) -> Any:
        """Raises `Invalid`. A year of two digits is left for the structure to refuse."""
        if type(value) is not str or (self._is_date and value.strip() and not _FULL_YEAR.search(value)):
            return value
        row = SourceRow(0, [value])
        try:
            return self._plain(row)["data"][self.name]
        except Invalid:
            return self._told(row)["data"][self.name]


def of(columns: Sequence[Column], fields: Sequence[Field], zone: tzinfo, covers: masking.Covers) -> list[InnerField]:
    outer = next((column for column in columns if column.to == "expand"), None)
    if outer is None:
        return []
    return [
        InnerField(Column(0, each.name, field=each.name, type=each.type, sensitive=covers(each.name)), outer, zone)
        for each in fields
        if each.type != "text"
    ]
