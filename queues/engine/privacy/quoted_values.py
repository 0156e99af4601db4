"""Masks the values that statuses and reasons quoted before their field was marked. Filters and sorts read that text."""

from queues import db
from queues.common import limits, text
from queues.domain import reasons
from queues.domain.masks import masking
from queues.engine.core import records
from queues.engine.core.unit_of_work import UnitOfWork
from queues.queries import item_view

_AMONG = db.among("$1")
_STATUSES = f"SELECT id, status FROM queues_item WHERE id {_AMONG} AND status <> ''"
_REASONS = " UNION ALL ".join(
    f"SELECT item_id, reason FROM {table} WHERE item_id {_AMONG} AND reason IS NOT NULL"
    for table in ("queues_openitem", "queues_finisheditem")
)
_ATTEMPTS = f"SELECT item_id, number, reason FROM queues_attempt WHERE item_id {_AMONG} AND reason IS NOT NULL"
_SET_ATTEMPT = "UPDATE queues_attempt SET reason = $3, changed_at = $4 WHERE item_id = $1 AND number = $2"


def mask(unit: UnitOfWork, item_ids: list[int], masker: masking.Masker | None = None) -> None:
    """With no `masker`, by each item's own values."""
    unit.flush()
    statuses, latest, attempts = (list(db.query(sql, db.id_list(item_ids))) for sql in (_STATUSES, _REASONS, _ATTEMPTS))
    with_text = {found[0] for found in (*statuses, *latest, *attempts)}
    maskers = dict.fromkeys(with_text, masker) if masker else item_view.maskers(unit.queue, with_text)

    def masked(item_id: int, words: str, length: int) -> str | None:
        hidden = maskers[item_id].text(words)
        return None if hidden == words or reasons.is_own(words) else text.shortened(hidden, length)

    patched = []
    for item_id, status in statuses:
        if new := masked(item_id, status, limits.NAME_LENGTH):
            unit.write(records.PATCH_ITEMS, records.ItemPatch(item_id, status=new))
            patched.append(item_id)
    for item_id, number, reason in attempts:
        if new := masked(item_id, reason, limits.REASON_LENGTH):
            db.query(_SET_ATTEMPT, item_id, number, new, unit.changed_at)
    changed = {item_id: new for item_id, reason in latest if (new := masked(item_id, reason, limits.REASON_LENGTH))}
    for row in unit.load({*patched, *changed}, finished_too=True).values():
        unit.touch(row)
        row.reason = changed.get(row.item_id, row.reason)
    unit.flush()
