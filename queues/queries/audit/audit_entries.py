"""The audit log's entries: events with their items' keys, and what is known of an action on many items."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from queues.access import authorization
from queues.common import codec
from queues.domain.masks import masking
from queues.models import AuditEvent
from queues.queries.audit import audit_keys, audit_log, selections

Withheld = Literal["no_access", "removed", "masked"]


class Items(Struct):
    """`GET /audit?part_of=ID` lists their events."""

    count: Annotated[int | None, Meta(description="How many it has changed. Null if version 0.1.0 left that unclear.")]
    actions: Annotated[list[str], Meta(description="The actions of their events.")]
    selection: Annotated[list[str], Meta(description="How they were chosen, in words.")]


class Entry(audit_log.Event):
    """`account` is null when Control Room itself acted. `subject` names the queue, account or role."""

    key: str | None = None
    part_of: Annotated[int | None, Meta(description="The entry of the action that changed it among many.")] = None
    items: Annotated[Items | None, Meta(description="For an action on many items.")] = None
    withheld: Annotated[Withheld | None, Meta(description="Why values are not shown, if any are not.")] = None


def read(actor: authorization.Actor, event_ids: Sequence[int], *, with_filters: bool = False) -> list[Entry]:
    """In the order given. `with_filters` leaves a bulk action's filter in `after`, beside the words for it."""
    found = AuditEvent.objects.select_related("account").in_bulk(event_ids)
    stored = [found[each] for each in event_ids if each in found]
    seen = authorization.visible_queues(actor)
    visible = set(seen.filter(id__in={each.queue_id for each in stored if each.queue_id}).values_list("id", flat=True))
    keys = audit_keys.of_items({each.item_id for each in stored if each.item_id and each.queue_id in visible})
    entries = []
    for event, shown in zip(stored, audit_log.shown_within(seen, stored), strict=True):
        entry = Entry(**structs.asdict(shown), key=keys.get(event.item_id or 0), part_of=event.part_of_id)
        if event.action in AuditEvent.GROUPS:
            words = selections.in_words(actor, event, entry.after or {}) if event.queue_id in visible else []
            entry.items = Items(event.part_count, (event.part_actions or "").split(), words)
        entry.withheld = _withheld(entry, event.queue_id in visible, event.item_id in keys)
        if entry.items and entry.after and not with_filters:
            entry.after = {name: value for name, value in entry.after.items() if name not in selections.PARTS}
        entries.append(entry)
    return entries


def _withheld(entry: Entry, sees_queue: bool, has_item: bool) -> Withheld | None:
    if entry.action.startswith(audit_log.ABOUT_ITEMS) and not sees_queue:
        return "no_access"
    is_cleared_choice = entry.action == AuditEvent.BULK_ACTION and "filter" not in (entry.after or {})
    if is_cleared_choice or (entry.item and not has_item):
        return "removed"
    shown = [entry.before, entry.after, entry.comment, entry.items and entry.items.selection]
    is_masked = entry.masked_changes or masking.MASK in codec.dumps(shown)
    return "masked" if is_masked else None
