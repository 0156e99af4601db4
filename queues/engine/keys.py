"""Unique keys. Keys are taken with the queue alone, and the table's primary key refuses any slip."""

import hashlib
from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _

from queues import clock, db, states
from queues.engine import records
from queues.engine.ledger import Ledger
from queues.errors import Conflict
from queues.models import Item, Queue, TakenKey
from queues.parts import in_parts
from queues.rows import Row

_CHUNK = 500


def are_unique(queue: Queue) -> bool:
    return queue.unique_keys != Queue.UniqueKeys.OFF


def _digest(queue: Queue, key: str) -> str:
    return hashlib.blake2b(key.encode(), key=queue.key_salt.encode(), digest_size=16).hexdigest()


def holders(queue: Queue, keys: Iterable[str]) -> dict[str, int]:
    """The item that holds each of the keys that are taken."""
    by_digest = {_digest(queue, key): key for key in keys}
    sql = f"SELECT digest, item_id FROM queues_takenkey WHERE queue_id = $1 AND digest {db.among_texts('$2')}"
    return {by_digest[digest]: item_id for digest, item_id in db.query(sql, queue.id, db.text_list(by_digest))}


def take(ledger: Ledger, key: str, item_id: int) -> None:
    ledger.write(records.TAKE_KEYS, records.KeyRecord(ledger.queue.id, _digest(ledger.queue, key), item_id))


def retake(ledger: Ledger, rows: Sequence[Row]) -> set[int]:
    """Take back the keys of finished items that are to be reopened. Returns the ids that must stay finished."""
    finished = {row.item_id: row for row in rows if row.is_finished}
    if not finished or not are_unique(ledger.queue):
        return set()
    ledger.require_alone()
    ledger.flush()
    keys = dict(Item.objects.filter(id__in=finished).values_list("id", "key"))
    taken = holders(ledger.queue, map(str, keys.values()))
    completed = Item.objects.filter(key__in=keys.values(), finished__state=states.COMPLETED)
    completed_at = {
        key: clock.from_datetime(at)
        for queue_id, key, at in sorted(completed.values_list("queue", "key", "finished__updated_at"))
        if queue_id == ledger.queue.id
    }
    refused = set()
    for item_id, row in finished.items():
        key = str(keys[item_id])
        if taken.get(key, item_id) != item_id or completed_at.get(key, -1) >= row.updated_at:
            refused.add(item_id)
        elif key not in taken:
            taken[key] = item_id
            take(ledger, key, item_id)
    ledger.flush()
    return refused


def rebuild(ledger: Ledger) -> None:
    """Bring the taken keys in line with a new `unique_keys` setting."""
    queue = ledger.queue
    TakenKey.objects.filter(queue=queue).delete()
    if not are_unique(queue):
        return
    items = Item.objects.filter(queue=queue)
    _take_all(ledger, items.filter(open__isnull=False).values_list("id", "key").iterator(), must_be_free=True)
    if queue.unique_keys == Queue.UniqueKeys.EVER:
        used = items.filter(finished__isnull=False).exclude(finished__state=states.CANCELLED, finished__attempts=0)
        _take_all(ledger, used.order_by("-id").values_list("id", "key").iterator(), must_be_free=False)


def _take_all(ledger: Ledger, items: Iterable[tuple[int, str | None]], *, must_be_free: bool) -> None:
    pairs = ((item_id, str(key)) for item_id, key in items)
    for chunk in in_parts(pairs, _CHUNK):
        taken = holders(ledger.queue, (key for _id, key in chunk))
        for item_id, key in chunk:
            if key not in taken:
                taken[key] = item_id
                take(ledger, key, item_id)
            elif must_be_free:
                detail = _("Two unfinished items have the key “%(key)s”. Finish or cancel one of them first.")
                raise Conflict.at("/unique_keys", detail % {"key": key}, code="keys_not_unique")
        ledger.flush()
