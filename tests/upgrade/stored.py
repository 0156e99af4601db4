"""The stored installation of 0.1.0, which `make_fixture.py` made."""

import gzip
import io
import json
import tarfile
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import msgspec
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

from controlroom.backups import tables
from controlroom.database import schema
from queues.db import whole_tables

FOLDER = Path(__file__).parent / "0.1.0"
BACKUP = FOLDER / "installation.backup"
FACTS = json.loads((FOLDER / "facts.json").read_text())

with tarfile.open(BACKUP) as _tar:
    _MEMBERS = {each.name: _tar.extractfile(each).read() for each in _tar}
MANIFEST = json.loads(_MEMBERS["manifest.json"])
TAKEN_AT = datetime.fromisoformat(MANIFEST["taken_at"])
VERSION = {tuple(each) for each in MANIFEST["migrations"]}


def _members(prefix):
    return {name.removeprefix(prefix): content for name, content in _MEMBERS.items() if name.startswith(prefix)}


FILES = _members("files/")


@cache
def old_tables():
    return tables.at(MigrationLoader(None), VERSION)


def drop_tables():
    with whole_tables.rebuilding():
        whole_tables.drop(connection.introspection.table_names())


def definitions():
    """Of every table, index and constraint in the database."""
    sql = "SELECT name, sql FROM sqlite_master"
    if connection.vendor == "postgresql":
        sql = """
            SELECT indexname::text, indexdef FROM pg_indexes WHERE schemaname = current_schema()
            UNION SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
            UNION SELECT table_name, concat_ws(' ', column_name, data_type, is_nullable, column_default)
            FROM information_schema.columns WHERE table_schema = current_schema()
        """
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return set(cursor.fetchall())


def install():
    """Makes the empty database and storage what they were when 0.1.0 was stopped."""
    schema.build(VERSION)
    found = old_tables()
    with whole_tables.rebuilding():
        whole_tables.clear(found)
        for name, entry in MANIFEST["tables"].items():
            for chunk in _members(f"tables/{name}/").values():
                found[name].load(entry["columns"], chunk)
            if found[name].id_field:
                whole_tables.set_last_id(name, found[name].id_field.column, entry["last_id"])
    Session.objects.create(**FACTS["session"])
    for name, content in FILES.items():
        default_storage.save(name, io.BytesIO(content))


def rows_then(table):
    chunks = _members(f"tables/{table.name}/").values()
    rows = (row for chunk in chunks for row in msgspec.msgpack.decode(gzip.decompress(chunk)))
    return _as_dicts(table, MANIFEST["tables"][table.name]["columns"], rows)


def rows_now(table, columns):
    return _as_dicts(table, columns, whole_tables.rows(table.name, columns))


def _as_dicts(table, columns, rows):
    return [
        {name: _value(table.fields.get(name), cell) for name, cell in zip(columns, row, strict=True)} for row in rows
    ]


def _value(field, cell):
    """The same on both databases."""
    if isinstance(cell, datetime):
        return cell.astimezone(UTC) if cell.tzinfo else cell.replace(tzinfo=UTC)
    if isinstance(field, models.JSONField) and isinstance(cell, str):
        return json.loads(cell)
    return cell
