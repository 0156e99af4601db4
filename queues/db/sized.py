"""Queries that end when their rows have reached a size, so that the rest are neither read nor locked."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

import msgspec
from django.db import connection, connections

from queues import db

_ON_SQLITE = connection.vendor == "sqlite"
# For SQLite, this reads the value. PostgreSQL knows it without.
_LENGTH = "length(CAST({} AS BLOB))" if _ON_SQLITE else "octet_length({})"
# A WITH query gives, and so locks, only as many rows as are fetched from it.
_UP_TO = """
    WITH found AS MATERIALIZED ({sql}) SELECT * FROM found LIMIT (
        SELECT number - 1 FROM (
            SELECT count(*) OVER so_far AS number, sum(size) OVER so_far AS total FROM found
            WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)
        ) running WHERE total > ${most}::bigint AND number > ${least}::bigint LIMIT 1
    )
"""
_unpack = msgspec.json.Decoder(tuple).decode


def bytes_in(*columns: str) -> str:
    """SQL for the size of text columns."""
    return " + ".join(f"coalesce({_LENGTH.format(column)}, 0)" for column in columns)


def up_to(rows: Iterable[Any], most: int, least: int = 1) -> list[Any]:
    """The first rows whose sizes, in their last column, come to at most `most`, or else `least` rows."""
    kept: list[Any] = []
    for row in rows:
        most -= row[-1]
        if most < 0 and len(kept) >= least:
            break
        kept.append(row)
    return kept


def defer_packed(sql: str, params: list[Any], most: int, least: int) -> db.Rows:
    """`db.defer_packed` with `up_to`. The last column is named `size`, and is left out of the result."""
    if not _ON_SQLITE:
        found = db.defer(_UP_TO.format(sql=sql, most=len(params) + 1, least=len(params) + 2), *params, most, least)
        return lambda: [row[:-1] for row in found()]
    database = connections["default"]
    with database.wrap_database_errors, closing(database.connection.execute(sql.replace("$", "?"), params)) as rows:
        return [_unpack(row[0]) + row[1:-1] for row in up_to(rows, most, least)].copy


def count_fitting(ids: Iterable[int], size: str, most: int) -> int:
    """How many of the first ids `up_to` would keep. `size` is SQL for the size of `given.id`."""
    # Not prepared, since a plan that was made for an empty table would read all of a full one.
    with connection.cursor() as cursor:
        cursor.execute(f"WITH given (id) AS ({db.select_ids('%s')}) SELECT {size} FROM given", [db.id_list(ids)])
        return len(up_to(cursor if _ON_SQLITE else cursor.fetchall(), most))
