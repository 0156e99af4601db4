"""Gives the exceptions of version 0.1.0 the kind of failure of their last attempt, newest first.

Until then, `rows.FINISHED_COLUMNS` works it out, and a filter by kind is refused.
"""

from django.db.transaction import atomic

from queues import db
from queues.domain import states
from queues.models import FailureKindBackfill
from queues.queries import rows

# Bots wait for a step.
STEP = 2_000
_NEXT = f"""
    SELECT updated_at, item_id FROM queues_finisheditem
    WHERE queue_id = $1 AND state = '{states.EXCEPTION}' AND (updated_at, item_id) < ($2, $3)
    ORDER BY updated_at DESC, item_id DESC LIMIT $4
"""
_WRITE = f"""
    UPDATE queues_finisheditem AS progress SET failure_kind = {rows.KIND_OF_LAST_ATTEMPT}
    WHERE item_id {db.among("$1")} AND failure_kind IS NULL
"""


def catch_up() -> None:
    room = STEP
    for queue_id in FailureKindBackfill.objects.order_by("-before_time").values_list("queue", flat=True)[:STEP]:
        if not (room := room - _write_some(queue_id, room)):
            return


def _write_some(queue_id: int, most: int) -> int:
    with atomic():
        db.lock(queue_id, exclusive=True)
        left = FailureKindBackfill.objects.filter(queue=queue_id).first()
        if left is None:
            return 0
        found = db.query(_NEXT, queue_id, left.before_time, left.before_item, most)
        db.query(_WRITE, db.id_list(item_id for _at, item_id in found))
        if len(found) < most:
            left.delete()
        else:
            left.before_time, left.before_item = found[-1]
            left.save()
        return len(found)
