"""Adding items."""

from collections.abc import Sequence
from typing import Literal

from django.utils.translation import gettext as _
from msgspec import UNSET, Struct, UnsetType

from queues import db
from queues.access import authorization
from queues.access.authorization import Actor, Right
from queues.common import codec
from queues.common.errors import Conflict, Problem
from queues.domain import key_forms, states
from queues.engine.core import activation_threshold, idempotency, records, transaction
from queues.engine.core.requests import Add, NewItem
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.privacy import masks, secret_masks
from queues.engine.rules import batches, entries, item_attachments, sla, timers, unique_keys
from queues.engine.rules.entries import Entry
from queues.models import Queue
from queues.queries.items import item_authors
from queues.queries.rows import Row

# Each of SQLite's connections keeps a copy of the values that a statement was last given.
_WRITTEN_TOGETHER = 500_000


class AddedItem(Struct, gc=False):
    """A duplicate has the original's id."""

    id: int
    outcome: Literal["added", "duplicate"]

    @property
    def new_id(self) -> int | None:
        return self.id if self.outcome == "added" else None


class Added(Struct):
    added: int
    duplicates: int
    items: list[AddedItem]
    batch: int | UnsetType = UNSET


def refuse_draft(queue: Queue) -> None:
    if queue.state == Queue.State.DRAFT:
        detail = _("The queue “%(name)s” is a draft. Publish it first.") % {"name": queue.name}
        raise Conflict(detail, code="queue_is_draft")


def add_items(
    actor: Actor,
    target: authorization.QueueAccess,
    request: Add,
    key: idempotency.IdempotencyKey | None = None,
    *,
    copy_of: int | None = None,
    comment: str = "",
) -> Added:
    target.require(Right.ADD)
    # Checking is most of the work, so it is done before anyone has to wait for it.
    checked_with = transaction.current_queue(target.id)
    refuse_draft(checked_with)
    try:
        if not copy_of:
            request = secret_masks.masked_add(secret_masks.for_sender(actor, target, checked_with), request)
        checked = entries.prepare_all(checked_with, request.items)
    except Problem:
        # The first request may have passed, under a structure that has changed since.
        if key and (earlier := transaction.run(lambda _txn: _earlier_reply(key))):
            return earlier
        raise

    with_files = [(position, item.attachments) for position, item in enumerate(request.items) if item.attachments]

    def work(txn: transaction.Transaction) -> Added:
        if earlier := _earlier_reply(key):
            return earlier
        unit = txn.enter(target.id)
        if unit.has_due:
            timers.apply_due(unit)
        is_current = unit.queue.revision == checked_with.revision
        current = checked if is_current else entries.prepare_all(unit.queue, request.items)
        batch_id = batches.for_add(unit, actor, target, request)
        items = insert(unit, current, added_by=actor.id, batch_id=batch_id)
        if with_files:
            _attach(actor, target.id, with_files, items)
        if copy_of and items[0].outcome == "added":
            item_attachments.copy(copy_of, unit.queue, items[0].id)
            masks.inherit(unit, items[0].id, copy_of)
            authors = sorted(item_authors.to_keep([copy_of]).get(copy_of, set()) - {actor.id})
            after = {"copy_of": copy_of} | ({"authors": authors} if authors else {})
            unit.audit(actor.id, "item.copied", item_id=items[0].id, after=after, comment=comment)
        if key:
            idempotency.store(key, [[item.id if item.outcome == "added" else -item.id for item in items], batch_id])
        return _summary(items, batch_id)

    return transaction.run(work)


def _attach(actor: Actor, queue_id: int, with_files: list[tuple[int, list[int]]], items: list[AddedItem]) -> None:
    """A duplicate's uploads are not checked, so that a request sent again with no idempotency key still passes."""
    item_attachments.check_count(sum(len(ids) for _position, ids in with_files), "items")
    item_attachments.reserve(actor.id, "items", [(at, queue_id, ids) for at, ids in with_files if items[at].new_id])
    item_attachments.assign(actor.id, queue_id, [(items[at].new_id, ids) for at, ids in with_files])


def stage_items(actor: Actor, target: authorization.QueueAccess, items: Sequence[NewItem]) -> Added:
    """Add items as its owner sets a queue up: those of a draft wait, staged, until it is published."""
    target.require(Right.MANAGE)
    with transaction.exclusive(target.id) as unit:
        return _summary(insert(unit, entries.prepare_all(unit.queue, items), added_by=actor.id), None)


def _earlier_reply(key: idempotency.IdempotencyKey | None) -> Added | None:
    if not (kept := idempotency.lookup(key)):
        return None
    signed_ids, batch_id = kept
    return _summary([AddedItem(abs(n), "added" if n > 0 else "duplicate") for n in signed_ids], batch_id)


def _summary(items: list[AddedItem], batch_id: int | None) -> Added:
    added = sum(item.outcome == "added" for item in items)
    return Added(added, len(items) - added, items, UNSET if batch_id is None else batch_id)


def insert(
    unit: UnitOfWork,
    new: Sequence[Entry],
    *,
    added_by: int,
    batch_id: int | None = None,
    parent: Row | None = None,
    staged: bool = False,
) -> list[AddedItem]:
    """The caller has checked the right to add."""
    queue, queue_id, now = unit.queue, unit.queue.id, unit.now
    unique = unique_keys.are_unique(queue)
    activation_threshold.review(unit)
    if not unit.flow.active:
        unit.require_exclusive()
    keys = [str(entry.key) for entry in new] if unique else []
    if keys:
        unique_keys.lock(unit, keys)
    unit.flush()
    parent_id, origin_id = (parent.item_id, parent.any_batch_id) if parent else (None, None)
    leaving = parent_id if queue.unique_keys == Queue.UniqueKeys.OPEN else None
    taken = unique_keys.holders(queue, unit.flow, keys, leaving=leaving) if unique else {}
    staged = staged or queue.state == Queue.State.DRAFT
    outcomes, added, deadlines, unwritten = [], [], sla.Deadlines(unit), 0
    for item_id, entry in zip(db.new_ids("queues_item", len(new)), new, strict=True):
        if unique and entry.key:
            holder = taken.setdefault(form := queue.compared_key(entry.key), item_id)
            if holder != item_id:
                outcomes.append(AddedItem(holder, "duplicate"))
                continue
            unique_keys.take(unit, form, item_id)
        until = entry.defer_until if entry.defer_until and entry.defer_until > now else None
        state = states.STAGED if staged else states.DEFERRED if until else states.PENDING
        row = Row(
            item_id, queue_id, state, states.FRESH_LANE, entry.priority, entry.rank, 0, 0, 0, 0, len(entry.tags), now,
            until, deadline=entry.deadline, batch_id=batch_id, origin_batch_id=origin_id,
            soft_deadline=entry.soft_deadline,
        )  # fmt: skip
        deadlines.give(row)
        unit.write(records.ADD_ITEMS, new_item(unit, row, entry, added_by, parent_id))
        added.append(row)
        outcomes.append(AddedItem(item_id, "added"))
        if (unwritten := unwritten + len(entry.data)) > _WRITTEN_TOGETHER:
            unit.flush()
            unwritten = 0
    unit.forget(added)
    return outcomes


def new_item(unit: UnitOfWork, row: Row, entry: Entry, added_by: int, parent_id: int | None) -> records.ItemRecord:
    """Adds its row, tags and digests of sensitive values. The caller writes the record, and flushes before any move."""
    unit.add(row, entry.data)
    item_id, queue_id, now = row.item_id, row.queue_id, unit.now
    tags = codec.dumps(list(entry.tags.values())) if entry.tags else "[]"
    item = records.ItemRecord(
        item_id, queue_id, entry.key, now, entry.status, entry.search, tags, entry.data,
        row.deadline, row.any_batch_id, parent_id, entry.content, added_by,
    )  # fmt: skip
    if entry.masks:
        item.masked_data = entry.masks.data
        masks.add_digests(unit, item_id, entry.masks.values)
    item.folded_key = key_forms.folded_if_other(entry.key)
    place = (row.lane, row.priority, row.rank) if entry.tags and row.state == states.PENDING else ()
    for name in entry.tags:
        is_masked = True if entry.masks and name in entry.masks.tags else None
        unit.write(records.ADD_TAGS, records.TagRecord(item_id, name, queue_id, is_masked, *place))
    return item
