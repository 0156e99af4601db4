"""Tables of inputs whose rows are added, removed and moved in the browser, by static/js/rows.js."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict


@dataclass
class Row:
    key: str
    values: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


def new_row(**values: Any) -> Row:
    """The pattern for the browser, which gives each copy a key of its own."""
    return Row("NEW", values)


def posted(data: QueryDict, table: str, texts: Sequence[str], ticks: Sequence[str] = ()) -> list[Row]:
    """Each row sends its key as `table`, and each text as `table.NAME`. A ticked box sends its row's key."""
    rows = [Row(key, dict.fromkeys(texts, "")) for key in data.getlist(table)]
    for name in texts:
        for row, value in zip(rows, data.getlist(f"{table}.{name}"), strict=False):
            row.values[name] = value
    for name in ticks:
        ticked = set(data.getlist(f"{table}.{name}"))
        for row in rows:
            row.values[name] = row.key in ticked
    return rows
