"""Pieces of SQL, and parameters for them, that each database spells in its own way."""

from collections.abc import Iterable

import msgspec

_encode = msgspec.json.Encoder().encode
EXACT_TEXT_TYPE = 'text COLLATE "C"'
ROW_ID_TYPE = "bigint"
FIND_TEXT = "strpos"
JOIN_TEXTS = "string_agg"
JSON_ARRAY_AGG = "json_agg"


def materialized(select: str) -> str:
    return f"MATERIALIZED ({select})"


def among(placeholder: str) -> str:
    return f"= ANY({placeholder}::bigint[])"


def id_list(ids: Iterable[int]) -> str:
    return "{" + _encode(list(ids)).decode()[1:-1] + "}"


def select_ids(placeholder: str) -> str:
    return f"SELECT unnest({placeholder}::bigint[])"


def among_texts(placeholder: str) -> str:
    return f"= ANY(ARRAY(SELECT {each_text(placeholder)}))"


def among_selected(subquery: str) -> str:
    """With `IN`, a subquery that refers to other tables would be tested against every row."""
    return f"= ANY(ARRAY({subquery}))"


def each_text(placeholder: str) -> str:
    return f"json_array_elements_text({placeholder}::json)"


def join_each(table: str, condition: str) -> str:
    # OFFSET keeps the planner from turning this into a join over the whole table.
    return f"CROSS JOIN LATERAL (SELECT * FROM {table} WHERE {condition} OFFSET 0) {table}"


def join_first(table: str, condition: str, order: str) -> str:
    return f"CROSS JOIN LATERAL (SELECT * FROM {table} WHERE {condition} ORDER BY {order}) picked"


def in_state_from(state: str, item_id: str, *, falling: bool = False) -> str:
    # With an equal state, the planner may walk every queue's items by id.
    start, end = ("<=", ">=") if falling else (">=", "<=")
    return f"(state, item_id) {start} ('{state}', {item_id}) AND state {end} '{state}'"


def with_key_from(key: str, queue_id: str, item_id: str) -> str:
    # Compared as rows, the queue and id cannot lure the planner to an index of the whole queue.
    return f"(key, queue_id, id) >= ({key}, {queue_id}, {item_id}) AND key <= {key} AND queue_id + 0 = {queue_id}"
