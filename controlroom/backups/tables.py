"""The tables of one version of the schema, and their rows in a form that both databases take."""

import gzip
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import msgspec
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

from controlroom.database import schema
from queues.db import upgrade_copy, whole_tables

_CHUNK_BYTES = 1024 * 1024
# Both databases give and take the same values for these. JSON is text to both.
AS_THEY_ARE = (
    *(models.IntegerField, models.FloatField, models.BooleanField, models.BinaryField, models.JSONField),
    *(models.CharField, models.TextField, models.FileField, models.GenericIPAddressField),
)
# These are written as text or as a timestamp, which their field reads back.
CONVERTED = (models.DateField, models.TimeField, models.DecimalField, models.UUIDField)
_IN_USE_TABLES = ("queues_account", "queues_queue")


def typed(field: Any) -> Any:
    return typed(field.target_field) if field.is_relation else field


class Table:
    def __init__(self, model: Any, *, in_copy: bool = False) -> None:
        self.name: str = model._meta.db_table
        # Where its rows are read.
        self.source = upgrade_copy.name_of(self.name) if in_copy else self.name
        self.fields = {field.column: field for field in model._meta.local_concrete_fields if not field.generated}
        self.columns = list(self.fields)
        self.id_field = model._meta.auto_field

    def last_id(self) -> int | None:
        return whole_tables.last_id(self.name, self.id_field.column) if self.id_field else None

    def _places(self, columns: list[str], kinds: Any) -> list[tuple[int, Any]]:
        fields = (typed(self.fields[column]) for column in columns)
        return [(place, field) for place, field in enumerate(fields) if isinstance(field, kinds)]

    def chunks(self) -> Generator[tuple[int, bytes], None, None]:
        """Each with its number of rows."""
        encode = msgspec.msgpack.Encoder().encode
        times = [place for place, _field in self._places(self.columns, models.DateTimeField)]
        chunk, size = [], 0
        with closing(whole_tables.rows(self.source, self.columns, times)) as rows:
            for row in rows:
                encoded = encode(row)
                chunk.append(msgspec.Raw(encoded))
                size += len(encoded)
                if size >= _CHUNK_BYTES:
                    yield len(chunk), encode(chunk)
                    chunk, size = [], 0
        if chunk:
            yield len(chunk), encode(chunk)

    def load(self, columns: list[str], packed: bytes) -> int:
        rows = msgspec.msgpack.decode(gzip.decompress(packed), type=list[list[Any]])
        if any(len(row) != len(columns) for row in rows):
            raise msgspec.DecodeError(f"a row does not fit {self.name}")
        for place, field in self._places(columns, CONVERTED):
            for row in rows:
                row[place] = field.get_db_prep_save(field.to_python(row[place]), connection)
        whole_tables.insert(self.name, columns, rows)
        return len(rows)

    def file_columns(self) -> list[str]:
        """A `StoredFile` that nothing points at is on its way in or out."""
        return [
            column
            for column, field in self.fields.items()
            if isinstance(field, models.FileField)
            or (field.is_relation and field.related_model._meta.label == "queues.StoredFile")
        ]


def at(loader: MigrationLoader, version: schema.Version, *, in_copy: bool = False) -> dict[str, Table]:
    """From the migrations and not from today's models, which an older database or backup does not fit."""
    nodes = [(each.app_label, each.name) for each in schema.plan(loader, version)]
    found = loader.project_state(nodes).apps.get_models(include_auto_created=True)  # type: ignore[arg-type]
    kept = (Table(model, in_copy=in_copy) for model in found if model._meta.managed and not model._meta.proxy)
    return {table.name: table for table in kept}


def are_in_use(tables: dict[str, Table]) -> bool:
    return any(whole_tables.has_rows(tables[name].source) for name in _IN_USE_TABLES if name in tables)


def file_names(tables: dict[str, Table]) -> Iterator[str]:
    """The stored files that rows point at, some more than once."""
    for table in tables.values():
        for column in table.file_columns():
            with closing(whole_tables.rows(table.source, [column])) as rows:
                yield from (name for (name,) in rows if name)
