"""An item as it is shown, with sensitive fields masked. Stored JSON is passed on unparsed, so it stays exact."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Raw, Struct

from queues import db
from queues.common import codec
from queues.common.chunks import in_parts
from queues.common.clock import to_datetime
from queues.domain import flags, states
from queues.domain.masks import masking
from queues.models import Account, AuditEvent, Item, Queue, Reencryption
from queues.queries import rows
from queues.queries.rows import Row
from queues.storage import encryption

Contents = Sequence[Any]
CONTENTS = (
    "item.key, item.data, item.status, item.tags, item.checkpoint, item.output,"
    " item.deadline, item.created_at, item.parent_id, item.former_values"
)
_READ_AT_ONCE = 100
_NULL = Raw(b"null")
_WITH_DEFERRAL = (states.DEFERRED, states.AWAITING_APPROVAL)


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
    flags: tuple[str, ...]
    failure_kind: Annotated[str | None, Meta(description="system or business, while it is an exception or retrying.")]
    assignee: Annotated[str | None, Meta(description="The name of the person who is to resolve it.")]


View = TypeVar("View", bound=ItemView)


def opened(contents: Contents) -> Contents:
    key, data, status, tags, checkpoint, output, *rest, former = contents
    plain = encryption.decrypt
    return key, plain(data), status, tags, plain(checkpoint), plain(output), *rest, plain(former)


def parts_of(contents: Contents) -> list[Any]:
    """The data, checkpoint, output and former values, decoded."""
    _key, data, _status, _tags, checkpoint, output, *_rest, former = contents
    return [each and codec.loads(each) for each in (data, checkpoint, output, former)]


def is_late(deadline: int | None, finished_at: int | None, now: int) -> bool:
    return deadline is not None and deadline < (finished_at or now)


def masked(queue: Queue, contents: Contents, reason: str | None) -> tuple[Contents, str | None]:
    """The contents and reason as anyone but the item's holder sees them."""
    if not queue.sensitive_fields:
        return contents, reason
    key, _data, status, tags, checkpoint, output, *rest = contents
    parts = parts_of(contents)
    masker = queue.masker(*parts)
    data, tags = codec.dumps(masker.data(parts[0])), codec.dumps(masker.value(codec.loads(tags)))
    checkpoint = checkpoint and codec.dumps(masker.value(parts[1]))
    output = output and codec.dumps(masker.value(parts[2]))
    return (key, data, masker.text(status), tags, checkpoint, output, *rest), reason and masker.text(reason)


def mask(item: Item) -> None:
    """Make a loaded item, which is never saved, fit for a page."""
    if item.queue.sensitive_fields:
        item.unmasked_data = item.data
        plain = item.key, item.data, item.status, item.tags, item.checkpoint, item.output, item.former_values
        contents, item.progress.reason = masked(item.queue, plain, item.progress.reason)
        _key, item.data, item.status, item.tags, item.checkpoint, item.output, _former = contents


def masker_of(item_id: int) -> masking.Masker:
    """For text about the item, which may have been written before a field was marked."""
    queue = Queue.objects.filter(items=item_id).first() or Queue()
    return maskers(queue, [item_id])[item_id]


def maskers(queue: Queue, item_ids: Collection[int]) -> dict[int, masking.Masker]:
    found = dict.fromkeys(item_ids, queue.masker())
    if queue.sensitive_fields:
        stored = Item.objects.values_list("id", "data", "checkpoint", "output", "former_values")
        # Until a rewrite reaches an item, only its events tell of its former values.
        is_reencrypting = Reencryption.objects.filter(queue=queue.id, stage=Reencryption.Stage.ITEMS).exists()
        for some in in_parts(item_ids, _READ_AT_ONCE):
            replaced = replaced_values(queue, some if is_reencrypting else [])
            for item_id, *parts in stored.filter(id__in=some):
                found[item_id] = queue.masker(*(codec.loads(each) for each in parts if each), replaced[item_id])
    return found


def replaced_values(queue: Queue, item_ids: Collection[int]) -> dict[int, list[Any]]:
    """The sensitive fields that the items' data had before each change."""
    found: dict[int, list[Any]] = defaultdict(list)
    # The action is not in the query, where it could lead to the index of every item's corrections.
    events = AuditEvent.objects.filter(item__in=item_ids).values_list("item", "action", "before")
    for item_id, action, before in events.iterator(chunk_size=100) if queue.sensitive_fields else ():
        if action in AuditEvent.DATA_CHANGES and before:
            data = codec.loads(encryption.decrypt(before)).get("data")
            found[item_id] += [{name: part} for name, part in masking.fields_in(queue.is_sensitive, data)]
    return found


def assignee_names(found: Iterable[Row]) -> dict[int | None, str]:
    """By id. Asks nothing of the database unless an item is assigned."""
    ids = {row.assignee_id for row in found if row.assignee_id}
    return dict(Account.objects.filter(id__in=ids).values_list("id", "name")) if ids else {}


def build(
    shape: type[View],
    queue: Queue,
    row: Row,
    contents: Contents,
    now: int,
    *more: Any,
    plain: bool = False,
    assignees: dict[int | None, str] | None = None,
) -> View:
    """`more` are the values of the fields that `shape` adds. `plain` is for the item's holder, and for a reveal.

    For many items, pass their `assignee_names`.
    """
    contents, reason = (contents, row.reason) if plain else masked(queue, contents, row.reason)
    key, data, status, tags, checkpoint, output, deadline, created_at, parent_id, _former = contents
    finished = row.state in states.FINISHED
    moved_at = to_datetime(row.updated_at)
    # A holder counts its lease from `updated_at`, so that stays on the clock that timed the lease.
    has_changed = row.changed_at and not (plain and row.state == states.LOCKED)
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
        queue.retries_left(row.retries, row.refunds),
        reason,
        _NULL if checkpoint is None else Raw(checkpoint),
        _NULL if output is None else Raw(output),
        to_datetime(row.until) if row.state in _WITH_DEFERRAL and row.until else None,
        None if deadline is None else to_datetime(deadline),
        is_late(deadline, row.updated_at if finished else None, now),
        row.any_batch_id,
        parent_id,
        to_datetime(created_at),
        to_datetime(row.last_change) if has_changed else moved_at,
        moved_at if finished else None,
        flags.names(row.flags),
        row.failure_kind if row.state in states.FAILED else None,
        (assignees or assignee_names([row]))[row.assignee_id] if row.assignee_id else None,
        *more,
    )


_READ = " UNION ALL ".join(
    f"SELECT {columns}, {CONTENTS} FROM {table} progress"
    f" JOIN queues_item item ON item.id = progress.item_id WHERE progress.item_id {db.among('$1')}"
    for table, columns in (("queues_openitem", rows.COLUMNS), ("queues_finisheditem", rows.FINISHED_COLUMNS))
)


def read(item_ids: Sequence[int]) -> list[tuple[Row, Contents]]:
    """Those of the items that still exist, in the order given."""
    found = {record[0]: record for record in db.query_packed(_READ, db.id_list(item_ids))}
    records = (found[item_id] for item_id in item_ids if item_id in found)
    return [(Row(*record[: rows.WIDTH]), opened(record[rows.WIDTH :])) for record in records]
