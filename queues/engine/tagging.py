"""Adding and removing tags, which needs no lease."""

from collections.abc import Sequence

from queues import codec, db, limits, tag_filter, text
from queues.engine import records
from queues.engine.actions import ChangeTags
from queues.engine.ledger import Ledger
from queues.errors import Problem
from queues.rows import Row


def added_by(action: ChangeTags) -> dict[str, str]:
    try:
        return tag_filter.clean_tags(action.add)
    except Problem as problem:
        raise problem.under("add") from None


def change(ledger: Ledger, rows: Sequence[Row], action: ChangeTags) -> dict[int, tuple[list[str], list[str]]]:
    """Returns each item's tags before and after. An item that would have too many is left out, unchanged."""
    added, removed = added_by(action), {text.caseless(tag) for tag in action.remove}
    sql = f"SELECT id, tags FROM queues_item WHERE id {db.among('$1')}"
    stored = dict(db.query(sql, db.id_list(row.item_id for row in rows)))
    changes, rewritten = {}, []
    for row in rows:
        before = codec.loads(stored[row.item_id])
        tags = {name: tag for tag in before if (name := text.caseless(tag)) not in removed}
        tags |= {name: tag for name, tag in added.items() if name not in tags}
        if len(tags) <= limits.TAGS_PER_ITEM:
            changes[row.item_id] = before, list(tags.values())
            if before != list(tags.values()):
                rewritten.append((row, tags))
    db.write([(records.DROP_TAGS, [row.item_id for row, _tags in rewritten])])
    for row, tags in rewritten:
        ledger.note_change(row)
        row.tag_count = len(tags)
        ledger.write(records.PATCH_ITEMS, records.ItemPatch(row.item_id, tags=codec.dumps(list(tags.values()))))
        for name in tags:
            ledger.write(records.ADD_TAGS, records.TagRecord(row.item_id, name, row.queue_id))
    return changes
