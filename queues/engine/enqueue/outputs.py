"""Items that a bot writes piece by piece. They are staged unchecked, and meet their queue's rules when released."""

import secrets
from collections.abc import Mapping
from typing import Any

from queues import db
from queues.common import clock, codec
from queues.common.errors import Problem
from queues.domain import flags, key_forms, reasons, states, structure
from queues.domain.filters import tag_filter
from queues.domain.masks import masking
from queues.engine.core import records
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.enqueue import add, inheritance
from queues.engine.privacy import masks
from queues.engine.rules import claim_order, entries, sla, unique_keys
from queues.engine.search_index import search_blocks
from queues.queries.rows import Row
from queues.storage import encryption

_DATA = f"SELECT id, key, data FROM queues_item WHERE id {db.among('$1')}"
_NAME = "UPDATE queues_item SET key = $2, folded_key = $3, content = $4 WHERE id = $1"


def stage(unit: UnitOfWork, added_by: int, data: dict[str, Any], source: UnitOfWork, parent: Row) -> int:
    queue = unit.queue
    add.refuse_draft(queue)
    # Every item of a queue with a key field has a key, and the real one may not be written yet.
    key = f"output-{secrets.token_hex(8)}" if queue.key_field else None
    stored, masker = masking.refuse(codec.to_stored(data)), queue.masker(data)
    search, masked_data = entries.for_filters(queue, None, data, masker)
    passed = inheritance.from_parent(source, parent)
    deadline = clock.parse(passed.deadline, queue.zone) if isinstance(passed.deadline, str) else None
    rank, tags = claim_order.rank(queue, {}, deadline), tag_filter.clean_tags(passed.tags or [])
    entry = entries.Entry(key, stored, search, rank, passed.priority or 0, "", tags, None, deadline, None)
    entry.soft_deadline = inheritance.softness(source, parent)
    quoting = [name for name, tag in tags.items() if masker.spans(tag)]
    entry.masks = entries.Masks(list(masker.values), masked_data, quoting)
    source.note_follow_up(parent)
    item_id = add.insert(unit, [entry], added_by=added_by, parent=parent, staged=True)[0].id
    if parent.has(flags.WITHDRAWN):
        # The task may go on writing it, so it is cancelled only when it is released.
        row = unit.load([item_id])[item_id]
        unit.touch(row)
        row.set_flag(flags.WITHDRAWN)
    return item_id


def rewrite(unit: UnitOfWork, row: Row, data: dict[str, Any]) -> None:
    stored = masking.refuse(codec.to_stored(data))
    patch = records.ItemPatch(row.item_id, data=stored)
    masks.follow(unit, patch, unit.contents(row))
    unit.note_change(row)
    unit.note_data(row, stored)
    unit.write(records.PATCH_ITEMS, patch)
    search_blocks.forget(row.queue_id, [row.item_id])


def release(unit: UnitOfWork, doubts: Mapping[int, str | None]) -> dict[int, str]:
    """Each item goes on hold with its doubt as the reason, or else goes on. Returns the states that they got."""
    unit.require_exclusive()
    rows = {item_id: row for item_id, row in unit.load(doubts).items() if row.state == states.STAGED}
    for item_id, stand_in, stored in sorted(db.query(_DATA, db.id_list(rows))):
        _release(unit, rows[item_id], stand_in, codec.loads(encryption.decrypt(stored)), doubts[item_id])
    # To the task, an output that awaits approval has been passed on like any other.
    return {item_id: states.PENDING if row.needs_approval else row.state for item_id, row in rows.items()}


def _release(unit: UnitOfWork, row: Row, key: str | None, data: dict[str, Any], doubt: str | None) -> None:
    queue = unit.queue
    try:
        key = structure.key_of(queue.key_field, data)
        structure.check_data(queue.structure, data)
    except Problem as problem:
        doubt = doubt or f"{reasons.OUTPUT_INVALID} {problem.detail}"
    content = entries.content_digest(queue, data) if key is None else None
    db.query(_NAME, row.item_id, key, key_forms.folded_if_other(key), content)
    if queue.encrypted:
        unit.write(records.PATCH_ITEMS, records.ItemPatch(row.item_id, search=entries.search_text(queue, key, data)))
        search_blocks.forget(queue.id, [row.item_id])
    row.rank = claim_order.rank(queue, data, row.deadline)
    if row.has(flags.WITHDRAWN):
        _put(unit, row, states.CANCELLED, reasons.WITHDRAWN)
    elif key and unique_keys.are_unique(queue) and not _take_key(unit, row, key, is_sound=doubt is None):
        _put(unit, row, states.CANCELLED, reasons.OUTPUT_DUPLICATE)
    else:
        _put(unit, row, states.ON_HOLD if doubt else states.PENDING, doubt)
        sla.start(unit, [row])


def _take_key(unit: UnitOfWork, row: Row, key: str, *, is_sound: bool) -> bool:
    """A sound output replaces one that is held in doubt, or a task's second try could never deliver."""
    unit.write(records.FREE_KEYS, row.item_id)
    unit.flush()
    form = unit.queue.compared_key(key)
    if holder_id := unique_keys.holders(unit.queue, unit.flow, [key], leaving=row.item_id).get(form):
        holder = unit.load([holder_id]).get(holder_id)
        if not (is_sound and holder and _is_held_in_doubt(holder)):
            return False
        _put(unit, holder, states.CANCELLED, reasons.OUTPUT_REPLACED)
        db.write([(records.FREE_KEYS, [holder_id])])
    unique_keys.take(unit, form, row.item_id)
    unit.flush()
    return True


def _is_held_in_doubt(row: Row) -> bool:
    # An item that a person put on hold has a reason only from an attempt.
    return row.state == states.ON_HOLD and not row.attempts and bool(row.reason)


def _put(unit: UnitOfWork, row: Row, state: str, reason: str | None) -> None:
    row.reason = reason
    unit.move(row, state)
