"""A file as a table: its headers, and the rows under them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from queues.spreadsheets.cells import SourceRow


@dataclass(frozen=True)
class Table:
    format: Literal["text", "jsonl", "xlsx", "xls", "ods"]
    # The choices that were made, whether given or worked out. Those that the format lacks are None.
    sheets: list[str]
    sheet: str | None
    header_row: int | None
    encoding: str | None
    separator: str | None
    # Trimmed, not empty, and distinct even ignoring case.
    headers: list[str]
    # Each call reads the rows from the start. No row is empty, and each has one cell for each header.
    rows: Callable[[], Iterator[SourceRow]]
