"""Writes their batch to the follow-ups of version 0.1.0.

Until then, what must not miss one reads `BatchBackfill` too: `rows.FINISHED_COLUMNS`, a filter by batch, a batch's
stopped items, settling, and a withdrawal.
"""

from collections import defaultdict

from django.db.transaction import atomic

from queues import db
from queues.models import BatchBackfill

# Bots wait for a step.
STEP = 2_000
_BATCH = "(SELECT batch_id FROM queues_batchbackfill WHERE item_id = {})"
# Another server may have done some of them since they were read.
_WRITES = (
    f"""UPDATE queues_item SET batch_id = {_BATCH.format("queues_item.id")}
        WHERE id {db.among("$1")} AND batch_id IS NULL""",
    f"""UPDATE queues_finisheditem SET origin_batch_id = {_BATCH.format("queues_finisheditem.item_id")}
        WHERE item_id {db.among("$1")} AND origin_batch_id IS NULL""",
    f"DELETE FROM queues_batchbackfill WHERE item_id {db.among('$1')}",
)


def catch_up() -> None:
    """The newest come first, since people look at those."""
    by_queue = defaultdict(list)
    for item_id, queue_id in BatchBackfill.objects.order_by("-item_id").values_list("item", "queue")[:STEP]:
        by_queue[queue_id].append(item_id)
    for queue_id, item_ids in by_queue.items():
        with atomic():
            db.lock(queue_id, exclusive=True)
            for sql in _WRITES:
                db.query(sql, db.id_list(item_ids))
