"""Adding and removing tags, which needs no lease."""

from collections.abc import Sequence

from queues import db
from queues.common import codec, limits, text
from queues.common.errors import Problem
from queues.domain.filters import tag_filter
from queues.domain.masks import masking
from queues.engine.core import records
from queues.engine.core.action_types import ChangeTags
from queues.engine.core.unit_of_work import UnitOfWork
from queues.queries import item_view, value_digests
from queues.queries.rows import Row


def added_by(action: ChangeTags) -> dict[str, str]:
    try:
        masking.refuse(codec.dumps(list(map(text.storable, action.add))))
        return tag_filter.clean_tags(action.add)
    except Problem as problem:
        raise problem.under("add") from None


def change(unit: UnitOfWork, rows: Sequence[Row], action: ChangeTags) -> dict[int, tuple[list[str], list[str]]]:
    """Returns each item's tags before and after. An item that would have too many is left out, unchanged."""
    added, removed = added_by(action), {text.caseless(tag) for tag in action.remove}
    sql = f"SELECT id, tags FROM queues_item WHERE id {db.among('$1')}"
    stored = dict(db.query(sql, db.id_list(row.item_id for row in rows)))
    maskers = item_view.maskers(unit.queue, stored)
    of_queue = value_digests.QueueMasker(unit.queue)
    changes, rewritten = {}, []
    for row in rows:
        before, masker = codec.loads(stored[row.item_id]), maskers[row.item_id]
        # A masked tag is removed by the name that it is shown with.
        kept = [tag for tag in before if removed.isdisjoint(map(text.caseless, (tag, masker.text(tag))))]
        # This item could not mask another item's value later.
        new = [tag if masker.spans(tag) else of_queue.text(tag)[: limits.NAME_LENGTH] for tag in added.values()]
        tags: dict[str, str] = {}
        for tag in (*kept, *new):
            tags.setdefault(text.caseless(tag), tag)
        if len(tags) <= limits.TAGS_PER_ITEM:
            changes[row.item_id] = before, list(tags.values())
            if before != list(tags.values()):
                rewritten.append((row, tags))
    db.write([(records.DROP_TAGS, [row.item_id for row, _tags in rewritten])])
    for row, tags in rewritten:
        unit.note_change(row)
        row.tag_count = len(tags)
        unit.write(records.PATCH_ITEMS, records.ItemPatch(row.item_id, tags=codec.dumps(list(tags.values()))))
        for name, tag in tags.items():
            is_masked = True if maskers[row.item_id].spans(tag) else None
            unit.write(records.ADD_TAGS, records.TagRecord(row.item_id, name, row.queue_id, is_masked))
    return changes
