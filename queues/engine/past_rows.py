"""Keyed digests by which a queue still knows the items that are gone, so that their work is not loaded twice."""

from collections.abc import Iterable, Sequence

from queues import codec, db, states
from queues.engine import keys, records
from queues.engine.entries import Entry
from queues.engine.ledger import Ledger
from queues.models import PastRow, Queue
from queues.rows import Row

_REMEMBER = db.Insert(PastRow, replace=["item_id"])
_IDENTITIES = f"SELECT id, key, content, corrected_content FROM queues_item WHERE id {db.among('$1')}"


def remember(ledger: Ledger, rows: Sequence[Row]) -> None:
    """An item that was staged, or withdrawn before any attempt, is in the way of nothing."""
    counted = (row.item_id for row in rows if row.state != states.STAGED and not keys.is_withdrawn(row))
    by_digest: dict[str, int] = {}
    for item_id, key, *contents in db.query(_IDENTITIES, db.id_list(counted)):
        digests = [keys.digest_of(ledger.queue, key)] if key else [str(each) for each in contents if each is not None]
        by_digest |= dict.fromkeys(digests, item_id)
    # At once, since an item may be remembered twice on its way out, and one write changes a row once.
    db.write([(_REMEMBER, [records.KeyRecord(ledger.queue.id, *each) for each in by_digest.items()])])


def with_digests(queue_id: int, digests: Iterable[str]) -> dict[str, int]:
    found = db.query(keys.PAST_HOLDERS, queue_id, codec.dumps(dict.fromkeys(digests)))
    return {digest: item_id for digest, item_id in found if item_id}


def originals(queue: Queue, entries: Sequence[Entry]) -> list[int | None]:
    if not PastRow.objects.filter(queue=queue.id).exists():
        return [None] * len(entries)
    digests = [keys.digest_of(queue, entry.key) if entry.key else str(entry.content) for entry in entries]
    return list(map(with_digests(queue.id, digests).get, digests))
