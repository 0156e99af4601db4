"""An item as UiPath's callers read it."""

import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct

from queues.common import clock, codec
from queues.domain import states
from queues.engine.core.transaction import current_queue
from queues.models import Queue
from queues.operations.uipath import references
from queues.queries import item_view
from queues.queries.item_view import ItemView

PRIORITIES = {"High": -1, "Normal": 0, "Low": 1}
EXCEPTION_TYPES = {states.BUSINESS: "BusinessException", states.SYSTEM: "ApplicationException"}
_BEGUN = {
    states.LOCKED: "InProgress",
    states.UNKNOWN: "Abandoned",
    states.COMPLETED: "Successful",
    states.EXCEPTION: "Failed",
    states.CANCELLED: "Deleted",
}
STATUSES = dict.fromkeys(states.ALL, "New") | _BEGUN
_KEYS = uuid.UUID("6f0b7c0e-52a1-4b5e-9d0c-3f7a8e41c2d9")


class QueueItem(Struct, rename="pascal", kw_only=True):
    id: int
    key: uuid.UUID
    queue_definition_id: int
    queue_definition_name: str
    status: str
    reference: str | None
    priority: str
    specific_content: dict[str, Any]
    specific_data: str
    output: Raw
    output_data: str | None
    progress: str | None
    processing_exception: dict[str, str | None] | None
    processing_exception_type: str | None
    retry_number: int
    defer_date: datetime | None
    due_date: datetime | None
    creation_time: datetime
    start_processing: datetime | None
    end_processing: datetime | None
    # “New” stands for six states, and `Id` may name an attempt.
    control_room_state: str
    control_room_id: int


def _wrapped(value: Any) -> str:
    return codec.dumps({"DynamicProperties": value})


def shown(queue: Queue, item: ItemView, started_at: datetime | None) -> QueueItem:
    data, tags = (codec.loads(bytes(each).decode()) for each in (item.data, item.tags))
    content, reference = references.separated(item.key, data, tags)
    kind = EXCEPTION_TYPES.get(item.failure_kind or "")
    has_failed = kind or item.state == states.EXCEPTION
    return QueueItem(
        id=item.id,
        key=uuid.uuid5(_KEYS, f"{item.id} {clock.from_datetime(item.created_at)}"),
        queue_definition_id=queue.id,
        queue_definition_name=queue.name,
        status=STATUSES[item.state],
        reference=reference,
        priority="High" if item.priority < 0 else "Low" if item.priority else "Normal",
        specific_content=content,
        specific_data=_wrapped(content),
        output=item.output,
        output_data=None if bytes(item.output) == b"null" else _wrapped(item.output),
        progress=item.status or None,
        processing_exception={"Reason": item.reason, "Details": None, "Type": kind} if has_failed else None,
        processing_exception_type=kind,
        retry_number=queue.max_retries - item.retries_left,
        defer_date=item.defer_until,
        due_date=item.deadline,
        creation_time=item.created_at,
        start_processing=started_at,
        end_processing=item.finished_at,
        control_room_state=item.state,
        control_room_id=item.id,
    )


def stored(item_ids: Sequence[int]) -> list[QueueItem]:
    """Those that still exist, masked."""
    found, now = item_view.read(item_ids), clock.now()
    queues = {queue_id: current_queue(queue_id) for queue_id in {row.queue_id for row, _contents in found}}
    names = item_view.assignee_names(row for row, _contents in found)
    return [
        shown(
            queues[row.queue_id],
            item_view.build(ItemView, queues[row.queue_id], row, contents, now, assignees=names),
            clock.to_datetime(row.started_at) if row.started_at and row.state in _BEGUN else None,
        )
        for row, contents in found
    ]
