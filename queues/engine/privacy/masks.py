"""What is stored beside an item so that its sensitive values stay masked, and out of reach of filters."""

from collections.abc import Iterable, Sequence
from typing import Any

from queues import db
from queues.common import codec, limits, text
from queues.db.statements import text_list
from queues.domain.masks import masking
from queues.engine.core import records
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.rules import entries
from queues.queries import item_view, value_digests
from queues.queries.item_view import Contents

_MASK_TAGS = f"UPDATE queues_tag SET is_masked = (name {db.among_texts('$2')}) WHERE item_id = $1"
_UNMASK_TAGS = f"UPDATE queues_tag SET is_masked = NULL WHERE is_masked AND item_id {db.among('$1')}"


def add_digests(unit: UnitOfWork, item_id: int, values: Iterable[str]) -> None:
    for digest, length in value_digests.of(unit.queue, values).items():
        unit.write(records.ADD_DIGESTS, records.DigestRecord(unit.queue.id, digest, item_id, length))


def clear(item_ids: Sequence[int]) -> None:
    """Before they are all made anew."""
    db.write([(records.DROP_DIGESTS, item_ids)])
    db.query(_UNMASK_TAGS, db.id_list(item_ids))


def follow(unit: UnitOfWork, patch: records.ItemPatch, contents: Contents) -> None:
    """Completes a patch to an item that holds `contents`. Most heartbeats leave its sensitive values as they are."""
    if not unit.queue.sensitive_fields:
        patch.search = patch.data and entries.search_text(unit.queue, contents[0], codec.loads(patch.data))
        return
    old = item_view.parts_of(contents)
    sent = patch.data, patch.checkpoint, patch.output
    new = [part if stored is None else codec.loads(stored) for stored, part in zip(sent, old[:3], strict=True)]
    known, present = (masking.values_in(unit.queue.is_sensitive, *parts) for parts in (old[:3], new))
    if patch.data is not None or known != present:
        values = _derive(unit, patch, contents, new, old[:3])
        add_digests(unit, patch.id, values - known)


def make_anew(unit: UnitOfWork, item_id: int, contents: Contents, earlier: Sequence[Any] = ()) -> records.ItemPatch:
    """`earlier` is what the item held before, newest first."""
    patch = records.ItemPatch(item_id)
    add_digests(unit, item_id, _derive(unit, patch, contents, item_view.parts_of(contents)[:3], earlier))
    return patch


def inherit(unit: UnitOfWork, copy_id: int, original_id: int) -> None:
    """A copy's data may quote values that are in its original's other parts."""
    if unit.queue.sensitive_fields:
        found = unit.contents_of([copy_id, original_id])
        earlier = item_view.parts_of(found[original_id]) if original_id in found else []
        unit.write(records.PATCH_ITEMS, make_anew(unit, copy_id, found[copy_id], earlier))


def _derive(
    unit: UnitOfWork, patch: records.ItemPatch, contents: Contents, parts: Sequence[Any], earlier: Sequence[Any]
) -> set[str]:
    """Returns all of the item's sensitive values."""
    queue, covers = unit.queue, unit.queue.is_sensitive
    key, _data, _status, tags, *_rest, kept = contents
    former = _former(covers, masking.values_in(covers, *parts), earlier, codec.loads(kept or "[]"))
    masker = queue.masker(*parts, former)
    if former or kept:
        patch.former_values = codec.dumps(former)
    patch.search, masked_data = entries.for_filters(queue, key, parts[0], masker)
    patch.masked_data = masked_data or ""
    if masker.values and (masked := [text.caseless(tag) for tag in codec.loads(tags) if masker.spans(tag)]):
        db.query(_MASK_TAGS, patch.id, text_list(masked))
    return masker.values


def _former(covers: masking.Covers, present: set[str], earlier: Sequence[Any], kept: list[Any]) -> list[Any]:
    """All that have just been replaced, and of the older ones as many as the limits allow."""
    found: list[Any] = []
    seen, size = set(present), 0
    for source, is_old in ((list(earlier), False), (kept, True)):
        for name, part in masking.fields_in(covers, source):
            if is_old and (len(found) >= limits.FORMER_VALUES or size > limits.VALUE_BYTES):
                break
            for value in sorted(masking.values_in(covers, {name: part}) - seen):
                found.append({name: value})
                seen.add(value)
                size += len(value)
    return found
