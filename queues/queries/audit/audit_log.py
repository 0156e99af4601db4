"""Audit events, as a reader may see them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any

from django.db.models import QuerySet
from msgspec import Meta, Struct

from queues.common import codec
from queues.common.codec import Input
from queues.domain.masks import masked_filters, masking
from queues.models import AuditEvent, Queue
from queues.queries import item_view, value_digests
from queues.queries.filtering.filters import After, Before, Id, Line
from queues.storage import encryption, keyring


class AuditFilter(Input, kw_only=True):
    folder: Annotated[Line | None, Meta(description="Its owners and viewers need no permission.")] = None
    account: Line | None = None
    action: Line | None = None
    subject: Line | None = None
    item: Id | None = None
    key: Annotated[Line | None, Meta(description="An item's whole key, in the queues that you can see.")] = None
    part_of: Annotated[Id | None, Meta(description="The id of an entry for many items, to list those.")] = None
    after: After | None = None
    before: Before | None = None


class Event(Struct):
    """`account` is null when Control Room itself acted. `subject` names the queue, account or role."""

    id: int
    at: datetime
    account: str | None
    action: str
    subject: str
    item: int | None
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    comment: str | None
    masked_changes: Annotated[
        tuple[str, ...], Meta(description="The fields in which a value that is masked was changed.")
    ] = ()


# All that an event shows of an item, a batch or a bulk action to a reader who cannot see its queue.
_WITHOUT_VALUES = ("state", "action", "items", "bulk_action", "batch")
ABOUT_ITEMS = ("item.", "batch.", "queue.bulk_action")


def shown_for_item(events: Iterable[AuditEvent]) -> list[Event]:
    """The caller has checked that their item may be seen, which its queue need not be."""
    return shown_within(Queue.objects.all(), events)


def shown_within(seen: QuerySet[Queue], events: Iterable[AuditEvent]) -> list[Event]:
    events = list(events)
    queues = seen.filter(id__in={event.queue_id for event in events if event.queue_id})
    visible = queues.only("fields", "former_sensitive_fields", "key_field", "key_id", "key_salt").in_bulk()
    found = [_shown(event, event.queue_id in visible or not event.action.startswith(ABOUT_ITEMS)) for event in events]
    for queue in visible.values():
        if queue.sensitive_fields:
            _mask(queue, [view for event, view in zip(events, found, strict=True) if event.queue_id == queue.id])
    return found


def _mask(queue: Queue, events: list[Event]) -> None:
    """By today's marks, so that what was recorded before a field was marked is hidden too."""
    of_items = item_view.maskers(queue, {event.item for event in events if event.item})
    of_queue = value_digests.QueueMasker(queue)
    for event in events:
        if event.item:
            _mask_for_item(queue, event, of_items[event.item], of_queue)
        elif event.action in ("queue.created", "queue.changed"):
            for side in filter(None, (event.before, event.after)):
                side.update({"approval": queue.masked_approval(side["approval"])} if "approval" in side else {})
        elif event.action == "queue.bulk_action" and event.after:
            event.after = masked_filters.of_bulk_action(value_digests.for_reading(queue), event.after)


def _mask_for_item(queue: Queue, event: Event, of_item: masking.Masker, of_queue: value_digests.QueueMasker) -> None:
    both = [side for side in (event.before, event.after) if side]
    sides = [side for side in both if "data" in side]
    if sides:
        of_item = queue.masker(*(side["data"] for side in sides), values=of_item.values)
    typed = of_queue.beside(of_item)
    event.comment = event.comment and typed.text(event.comment)
    for side in both:
        side.update({name: typed.value(side[name]) for name in ("tags", "attachment") if name in side})
    changed = _changed(sides)
    for side in sides:
        side["data"] = of_item.data(side["data"])
    seen = set(_changed(sides))
    event.masked_changes = tuple(of_item.name(name) for name in changed if name not in seen)


def _changed(sides: list[dict[str, Any]]) -> list[str]:
    if len(sides) < 2:
        return []
    old, new = (side["data"] for side in sides)
    return [name for name in new if name in old and codec.encode(old[name]) != codec.encode(new[name])]


def values_in(stored: str | None) -> dict[str, Any]:
    try:
        return codec.loads(encryption.decrypt(stored)) if stored else {}
    except keyring.KeyMissing:
        # A deleted queue's events outlive the need for its key.
        return {}


def _shown(event: AuditEvent, with_values: bool) -> Event:
    before, after = (
        {name: value for name, value in values_in(stored).items() if with_values or name in _WITHOUT_VALUES}
        for stored in (event.before, event.after)
    )
    account = event.account.name if event.account else None
    comment = event.comment if with_values else None
    return Event(
        event.id, event.at, account, event.action, event.subject, event.item_id, before or None, after or None, comment
    )
