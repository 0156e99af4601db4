"""Keeps an item that needs approval from bots. `UnitOfWork` asks here before any item becomes claimable."""

import hashlib
from collections.abc import Iterable
from itertools import islice
from typing import Any

from queues import db
from queues.common import codec
from queues.domain.filters import approval_rule
from queues.models import Queue
from queues.queries import sizes
from queues.queries.rows import Row
from queues.storage import encryption

_DATA = f"SELECT id, data FROM queues_item WHERE id {db.among('$1')}"
_READ_AT_ONCE = 500


def digest(queue: Queue, data: dict[str, Any]) -> int:
    """The same whatever the order of the fields. It is keyed, so that nobody can test guesses at a masked value."""
    encoded = codec.encode(sorted(data.items(), key=lambda field: field[0]))
    return int.from_bytes(hashlib.blake2b(encoded, key=queue.salt.encode(), digest_size=8).digest(), signed=True)


def matches(queue: Queue, stored_data: str) -> bool:
    return queue.approval_when is not None and approval_rule.matches(
        queue.approval_conditions, codec.loads(stored_data)
    )


def is_approved(queue: Queue, row: Row, stored_data: str) -> bool:
    return row.approved_data is not None and row.approved_data == digest(queue, codec.loads(stored_data))


class Gate:
    """One transaction's verdicts on the items of a queue that has a rule."""

    def __init__(self) -> None:
        self._lacking: dict[int, bool] = {}

    def judge(self, queue: Queue, row: Row, stored_data: str) -> None:
        self._lacking[row.item_id] = matches(queue, stored_data) and not is_approved(queue, row, stored_data)

    def stops(self, queue: Queue, row: Row, loaded: Iterable[Row]) -> bool:
        """Other `loaded` rows are judged in the same statement, since most of them are about to move too."""
        if row.item_id not in self._lacking:
            unjudged = {each.item_id: each for each in loaded if each.item_id not in self._lacking}
            some = [row.item_id, *islice((each for each in unjudged if each != row.item_id), _READ_AT_ONCE)]
            for item_id, data in db.query(_DATA, db.id_list(sizes.in_step(some, sizes.ITEM))):
                self.judge(queue, unjudged[item_id], encryption.decrypt(data))
        return self._lacking[row.item_id]
