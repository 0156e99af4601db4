"""Changes to what an item holds: its status, checkpoint, output and data."""

from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from queues import db
from queues.common import codec, limits
from queues.common.errors import Invalid, Problem, pointer
from queues.domain import key_forms
from queues.domain.masks import masking
from queues.domain.masks.secret_masking import Masker
from queues.engine.core import records
from queues.engine.core.requests import Heartbeat
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.privacy import masks, protection, secret_masks
from queues.engine.rules import claim_order, entries
from queues.engine.search_index import search_blocks
from queues.models import AuditEvent
from queues.queries import item_view
from queues.queries.rows import Row

_RESPELL = "UPDATE queues_item SET key = $2, folded_key = $3 WHERE id = $1"


class Edit(NamedTuple):
    patch: records.ItemPatch
    rank: str | None
    # What the item holds now, if the edit depends on that.
    contents: item_view.Contents | None
    # The item's key, if the new data spells it in another way.
    key: str | None


def check(unit: UnitOfWork, row: Row, change: Heartbeat, secrets: Masker = secret_masks.NONE) -> Edit | None:
    """Raises a `Problem` that points into `change`, and changes nothing."""
    has_values = not (change.checkpoint is None and change.output is None and change.data is None)
    if change.status is None and not has_values:
        return None
    patch, rank, key = records.ItemPatch(row.item_id, change.status), None, None
    is_read = change.data is not None or (has_values and unit.queue.sensitive_fields)
    contents = unit.contents(row) if is_read else None
    if secrets and contents:
        secrets.refuse({"data": change.data}, lambda: codec.loads(contents[1]))
    part = "checkpoint"
    try:
        patch.checkpoint = _stored(unit, contents, part, change.checkpoint)[1]
        part = "output"
        patch.output = _stored(unit, contents, part, change.output)[1]
        part = "data"
        if contents and change.data is not None:
            data, patch.data = _stored(unit, contents, part, change.data)
            rank, key = _check_data(unit, row, patch, data, contents)
    except Problem as problem:
        raise problem.under(part) from None
    if patch.status:
        patch.status = protection.without_secrets(unit, row, patch.status, limits.NAME_LENGTH, change)
    return Edit(patch, rank, contents, key)


def _stored(unit: UnitOfWork, contents: item_view.Contents | None, part: str, sent: Any) -> tuple[Any, str | None]:
    """The value and its stored text. What is sent back as it was shown stands for the value that is there."""
    if sent is None:
        return None, None
    stored = codec.to_stored(sent)
    if not contents or masking.MASK not in stored or not (part == "data" or unit.queue.sensitive_fields):
        return sent, stored
    parts = item_view.parts_of(contents)
    old, masker = parts[("data", "checkpoint", "output").index(part)], unit.queue.masker(*parts)
    value = masking.restored(sent, old, masker.data(old) if part == "data" else masker.value(old))
    return value, codec.to_stored(value)


def _check_data(
    unit: UnitOfWork, row: Row, patch: records.ItemPatch, data: dict[str, Any], contents: item_view.Contents
) -> tuple[str, str | None]:
    old_key, _data, _status, _tags, _checkpoint, _output, _deadline, created_at, *_rest = contents
    key = entries.checked_key(unit.queue, data, old_key)
    if unit.queue.compared_key(key or "") != unit.queue.compared_key(old_key or ""):
        raise Invalid.at(pointer(unit.queue.key_field), _("An item's key cannot change."))
    if key is None:
        patch.corrected_content = entries.content_digest(unit.queue, data)
    return claim_order.rank_of(unit.queue, row, data, created_at), None if key == old_key else key


def apply(unit: UnitOfWork, row: Row, edit: Edit | None) -> None:
    """For the bot that made the item's latest attempt."""
    if edit is None:
        return
    _write(unit, row, edit)
    if edit.contents and edit.patch.data not in (None, edit.contents[1]):
        before, after = _data_change(edit)
        if _by_field(before) != _by_field(after):
            event, item_id = AuditEvent.DATA_CHANGED, row.item_id
            unit.audit(row.account_id, event, item_id=item_id, before={"data": before}, after={"data": after})


def correct(unit: UnitOfWork, row: Row, data: dict[str, Any]) -> tuple[Any, Any]:
    """Returns the data before and after, for the caller's own event."""
    edit = check(unit, row, Heartbeat(data=data))
    assert edit is not None
    _write(unit, row, edit)
    return _data_change(edit)


def _data_change(edit: Edit) -> tuple[Any, Any]:
    assert edit.contents and edit.patch.data
    return codec.loads(edit.contents[1]), codec.loads(edit.patch.data)


def _by_field(data: dict[str, Any]) -> dict[str, bytes]:
    """Python takes 1 and true for equal."""
    return {name: codec.encode(value) for name, value in data.items()}


def _write(unit: UnitOfWork, row: Row, edit: Edit) -> None:
    unit.note_change(row)
    if edit.contents:
        masks.follow(unit, edit.patch, edit.contents)
    unit.write(records.PATCH_ITEMS, edit.patch)
    if edit.patch.search is not None:
        search_blocks.forget(row.queue_id, [row.item_id])
    if edit.key is not None:
        db.query(_RESPELL, row.item_id, edit.key, key_forms.folded_if_other(edit.key))
    row.rank = edit.rank or row.rank
    if edit.patch.data is not None:
        unit.note_data(row, edit.patch.data)
        unit.stop_if_unapproved(row)
