"""Set-based writes, described once for both databases."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

import msgspec
from django.db.models import Model
from msgspec.structs import replace

# Gives the rows of a statement that may not have been sent yet.
Rows = Callable[[], list[Any]]


class Insert:
    """Inserts msgspec structs whose fields are named after the model's columns. A struct may omit a 0."""

    def __init__(
        self,
        model: type[Model],
        *,
        omit: Sequence[str] = (),
        replace: Sequence[str] = (),
        add: Sequence[str] = (),
        alike: bool = False,
    ) -> None:
        """If the row exists, the `replace` columns take the new values and the `add` columns grow by them.

        `alike` is for rows that often differ only in their first field, `item_id`. Such a run is sent as one.
        """
        meta = model._meta
        self.table = meta.db_table
        self.fields = [field for field in meta.concrete_fields if field.attname not in omit]
        self.columns = [field.attname for field in self.fields]
        self.head = f"INSERT INTO {self.table} ({quoted(self.columns)})"
        changes = [f'"{name}" = excluded."{name}"' for name in replace]
        changes += [f'"{name}" = {self.table}."{name}" + excluded."{name}"' for name in add]
        key = quoted([field.attname for field in meta.pk_fields])
        self.tail = f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(changes)}" if changes else ""
        self.values = attrgetter(*self.columns)
        self.alike = alike
        self.shared = list(replace) or [name for name in self.columns if name != "item_id"]
        self.shared_values = attrgetter(*self.shared)

    def groups(self, rows: Sequence[Any]) -> list[tuple[Any, list[int]]]:
        """Runs of rows that are alike: the first of each, and the item ids of all."""
        runs: list[tuple[Any, list[int]]] = []
        pattern: Any = None
        for row in rows:
            if pattern is not None:
                pattern.item_id = row.item_id
            if row != pattern:
                pattern = replace(row)
                runs.append((row, []))
            runs[-1][1].append(row.item_id)
        return runs


class Change(Insert):
    """Sets `columns` of rows that exist, found by their item id."""

    def __init__(self, model: type[Model], columns: Sequence[str]) -> None:
        super().__init__(model, replace=columns, alike=True)


class Patch:
    """Sets, by id, those of `columns` that are not None in each struct."""

    def __init__(self, model: type[Model], columns: Sequence[str]) -> None:
        self.table = model._meta.db_table
        self.columns = ["id", *columns]
        self.values = attrgetter(*self.columns)
        self.fields = [field for field in model._meta.concrete_fields if field.attname in self.columns]


class Delete:
    """Deletes by a list of item ids."""

    def __init__(self, model: type[Model], column: str = "item_id") -> None:
        self.head = f"DELETE FROM {model._meta.db_table} WHERE {column}"


Write = tuple[Insert | Patch | Delete, Sequence[Any]]


def text_list(texts: Iterable[str]) -> str:
    """The parameter for `among_texts`."""
    return msgspec.json.encode(list(texts)).decode()


def lock_number(hex_digest: str) -> int:
    """Negative, because the positive lock numbers are the queues'."""
    return -int(hex_digest[:15], 16) - 1


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)
