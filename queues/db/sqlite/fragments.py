from collections.abc import Iterable

import msgspec

EXACT_TEXT_TYPE = "text"
ROW_ID_TYPE = "integer"
FIND_TEXT = "instr"
JOIN_TEXTS = "group_concat"
JSON_ARRAY_AGG = "json_group_array"


def materialized(select: str) -> str:
    """What follows AS for a WITH table that is worked out once, and not merged into the query around it."""
    # SQLite has MATERIALIZED only from 3.35. No version merges a subquery that has an OFFSET.
    return f"({select} LIMIT -1 OFFSET 0)"


def select_ids(placeholder: str) -> str:
    """The ids of an `id_list`, as a subquery."""
    return f"SELECT value FROM json_each({placeholder})"


def among(placeholder: str) -> str:
    return f"IN ({select_ids(placeholder)})"


among_texts = among


def among_selected(subquery: str) -> str:
    return f"IN ({subquery})"


def each_text(placeholder: str) -> str:
    """A table with the column `value`."""
    return f"json_each({placeholder})"


def id_list(ids: Iterable[int]) -> str:
    return msgspec.json.encode(list(ids)).decode()


def join_each(table: str, condition: str) -> str:
    """Joins to each row on the left the rows that an index finds for it."""
    return f"CROSS JOIN {table} ON {condition}"


def join_first(table: str, condition: str, order: str) -> str:
    """The same as `picked`, for only the first rows in `order`, which ends with a LIMIT."""
    return (
        f"CROSS JOIN {table} picked ON picked.rowid IN (SELECT rowid FROM {table} WHERE {condition} ORDER BY {order})"
    )


def in_state_from(state: str, item_id: str, *, falling: bool = False) -> str:
    """Begins at this item in the index by state. The caller orders by state and item."""
    return f"state = '{state}' AND item_id {'<=' if falling else '>='} {item_id}"


def with_key_from(key: str, queue_id: str, item_id: str) -> str:
    """A queue's items with this key, from this item on. The caller orders by key, queue and id."""
    return f"key = {key} AND queue_id = {queue_id} AND id >= {item_id}"
