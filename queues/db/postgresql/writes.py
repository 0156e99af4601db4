"""Writing many rows of several tables at once."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec
from django.db import connection, connections
from django.db.models import IntegerField
from msgspec.structs import replace

from queues.db.postgresql.fragments import among, id_list
from queues.db.postgresql.queries import defer, query
from queues.db.statements import Change, Delete, Insert, Patch, Write, quoted

_encode = msgspec.json.Encoder().encode

_COUNT_SLOTS = 64
_COPIED_ROWS = 200


def write(writes: Sequence[Write], *, deferred: bool = False) -> None:
    """Apply writes that touch different rows, in one round trip unless there are very many."""
    statements, params = [], []
    for statement, rows in writes:
        if len(rows) >= _COPIED_ROWS and type(statement) is Insert and not (statement.alike or statement.tail):
            _copy(statement, rows)
        elif rows:
            statements.append(statement)
            params.append(_parameter(statement, rows))
    if statements:
        (defer if deferred else query)(_together(*statements), *params)


def _copy(statement: Insert, rows: Sequence[Any]) -> None:
    sql = f"COPY {statement.table} ({quoted(statement.columns)}) FROM STDIN (FORMAT BINARY)"
    types = [str(field.rel_db_type(connection)).partition(" ")[0] for field in statement.fields]
    with connection.wrap_database_errors, connection.cursor() as cursor, cursor.copy(sql) as copy:
        copy.set_types(types)
        for values in map(statement.values, rows):
            copy.write_row(values)


def _parameter(statement: Insert | Patch | Delete, rows: Sequence[Any]) -> str:
    if isinstance(statement, Delete):
        return id_list(rows)
    if isinstance(statement, Insert) and statement.alike:
        rows = [replace(row, item_id=item_ids) for row, item_ids in statement.groups(rows)]
    return _encode(rows).decode()


@cache
def _together(*statements: Insert | Patch | Delete) -> str:
    parts = [f"write{n} AS ({_sql(statement, f'${n}')})" for n, statement in enumerate(statements, 1)]
    return f"WITH {', '.join(parts)} SELECT"


def _sql(statement: Insert | Patch | Delete, placeholder: str) -> str:
    if isinstance(statement, Delete):
        return f"{statement.head} {among(placeholder)}"
    types = {field.attname: field.rel_db_type(connection) for field in statement.fields}
    alike = isinstance(statement, Insert) and statement.alike
    shape = ", ".join(
        f'"{name}" {kind}' for name, kind in (types | {"item_id": "bigint[]"} if alike else types).items()
    )
    given = f"json_to_recordset({placeholder}::json) AS given({shape})"
    # Reading the JSON is a good part of a write's cost, and most counters are 0.
    values = {
        field.attname: f'coalesce(given."{field.attname}", 0)'
        if isinstance(field, IntegerField) and not field.null
        else f'given."{field.attname}"'
        for field in statement.fields
    }
    if isinstance(statement, Change):
        changes = ", ".join(f'"{name}" = {values[name]}' for name in statement.shared)
        return f"UPDATE {statement.table} AS old SET {changes} FROM {given} WHERE old.item_id = ANY(given.item_id)"
    if alike:
        given, values["item_id"] = f"{given}, unnest(given.item_id) AS one(id)", "one.id"
    if isinstance(statement, Insert):
        return f"{statement.head} SELECT {', '.join(values.values())} FROM {given} {statement.tail}"
    changes = ", ".join(f'"{name}" = coalesce(given."{name}", old."{name}")' for name in statement.columns[1:])
    return f"UPDATE {statement.table} AS old SET {changes} FROM {given} WHERE old.id = given.id"


def new_ids(table: str, count: int) -> Sequence[int]:
    sql = f"SELECT ARRAY(SELECT nextval('{table}_id_seq') FROM generate_series(1, $1::integer))"
    return query(sql, count)[0][0]


def count_slot() -> int:
    return connections["default"].connection.pgconn.backend_pid % _COUNT_SLOTS
