"""An item as the API shows it. Stored JSON is passed on unparsed, so it comes back exactly as it was."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Raw, Struct

from queues import db, rows, states
from queues.clock import to_datetime
from queues.models import Queue
from queues.rows import Row

Contents = Sequence[Any]
CONTENTS = (
    "item.key, item.data, item.status, item.tags, item.checkpoint, item.output,"
    " item.deadline, item.created_at, item.parent_id"
)
_NULL = Raw(b"null")


class ItemView(Struct, gc=False):
    id: int
    queue: str
    key: str | None
    data: Annotated[Raw, Meta(extra_json_schema={"type": "object"})]
    state: Annotated[str, Meta(description=f"One of {', '.join(states.ALL)}.")]
    status: str
    priority: int
    tags: Annotated[Raw, Meta(extra_json_schema={"type": "array", "items": {"type": "string"}})]
    attempts: int
    retries_left: int
    reason: str | None
    checkpoint: Raw
    output: Raw
    defer_until: datetime | None
    deadline: datetime | None
    late: bool
    batch: int | None
    parent: int | None
    created_at: datetime
    updated_at: datetime
    finished_at: datetime | None


View = TypeVar("View", bound=ItemView)


def is_late(deadline: int | None, finished_at: int | None, now: int) -> bool:
    return deadline is not None and deadline < (finished_at or now)


def build(shape: type[View], queue: Queue, row: Row, contents: Contents, now: int, *more: Any) -> View:
    """`more` are the values of the fields that `shape` adds."""
    key, data, status, tags, checkpoint, output, deadline, created_at, parent_id = contents
    finished = row.state in states.FINISHED
    updated_at = to_datetime(row.updated_at)
    return shape(
        row.item_id,
        queue.name,
        key,
        Raw(data),
        row.state,
        status,
        row.priority,
        Raw(tags),
        row.attempts,
        queue.retries_left(row.retries),
        row.reason,
        _NULL if checkpoint is None else Raw(checkpoint),
        _NULL if output is None else Raw(output),
        to_datetime(row.until) if row.state == states.DEFERRED and row.until else None,
        None if deadline is None else to_datetime(deadline),
        is_late(deadline, row.updated_at if finished else None, now),
        row.batch_id,
        parent_id,
        to_datetime(created_at),
        updated_at,
        updated_at if finished else None,
        *more,
    )


_READ = " UNION ALL ".join(
    f"SELECT {rows.COLUMNS}, {CONTENTS} FROM {table} progress"
    f" JOIN queues_item item ON item.id = progress.item_id WHERE progress.item_id {db.among('$1')}"
    for table in ("queues_openitem", "queues_finisheditem")
)


def read(item_ids: Sequence[int]) -> list[tuple[Row, Contents]]:
    """Those of the items that still exist, in the order given."""
    found = {record[0]: record for record in db.query(_READ, db.id_list(item_ids))}
    return [
        (Row(*found[item_id][: rows.WIDTH]), found[item_id][rows.WIDTH :]) for item_id in item_ids if item_id in found
    ]
