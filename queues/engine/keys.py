"""Unique keys. Keys are taken with the queue alone, and the table's primary key refuses any slip."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from queues import codec, db, states
from queues.engine import records
from queues.engine.ledger import Ledger
from queues.models import Queue, TakenKey
from queues.models.flow import FlowState
from queues.rows import Row

# As `FlowState.rekey_from`: what is stored is from the previous setting.
CLEARING = 0
# One look-up for each key. Given a list, a plan made while the table was small reads all of the queue's keys.
HOLDERS = """
    SELECT given.key, (SELECT item_id FROM queues_takenkey WHERE queue_id = $1 AND digest = given.key)
    FROM json_each($2) given
"""
PAST_HOLDERS = HOLDERS.replace("queues_takenkey", "queues_pastrow")
# Written as an expression, the queue cannot lure the planner to an index of its whole history.
_FINISHED_WITH_KEYS = f"""
    SELECT item.id, item.key, progress.state, progress.attempts, progress.updated_at
    FROM queues_item item CROSS JOIN queues_finisheditem progress
    WHERE item.key {db.among_texts("$2")} AND item.key IS NOT NULL AND item.queue_id + 0 = $1
        AND progress.item_id = item.id + 0
"""
_OPEN_WITH_KEYS = _FINISHED_WITH_KEYS.replace("queues_finisheditem", "queues_openitem")
_TAKE_OVER = db.Insert(TakenKey, replace=["item_id"])


class _Finished(NamedTuple):
    item_id: int
    key: str
    state: str
    attempts: int
    at: int


def are_unique(queue: Queue) -> bool:
    return queue.unique_keys != Queue.UniqueKeys.OFF


def digest_of(queue: Queue, key: str) -> str:
    return hashlib.blake2b(key.encode(), key=queue.key_salt.encode(), digest_size=16).hexdigest()


def holders(queue: Queue, flow: FlowState, keys: Iterable[str], *, leaving: int | None = None) -> dict[str, int]:
    """The item that holds each of the keys that are taken. `leaving` is an open item that has given up its own."""
    keys, for_ever = set(keys), queue.unique_keys == Queue.UniqueKeys.EVER
    found = {} if flow.rekey_from == CLEARING else stored(queue, keys)
    if flow.rekey_from is not None:
        unfinished = db.query(_OPEN_WITH_KEYS, queue.id, db.text_list(keys))
        found |= {key: item_id for item_id, key, *_rest in unfinished if item_id != leaving}
        if for_ever:
            found |= _last_users(queue, keys - found.keys())
    if for_ever and (rest := keys - found.keys()):
        found |= stored(queue, rest, PAST_HOLDERS)
    return found


def stored(queue: Queue, keys: Iterable[str], sql: str = HOLDERS) -> dict[str, int]:
    by_digest = {digest_of(queue, key): key for key in keys}
    found = db.query(sql, queue.id, codec.dumps(dict.fromkeys(by_digest)))
    return {by_digest[digest]: item_id for digest, item_id in found if item_id}


def take(ledger: Ledger, key: str, item_id: int) -> None:
    if ledger.flow.rekey_from != CLEARING:
        statement = records.TAKE_KEYS if ledger.flow.rekey_from is None else _TAKE_OVER
        ledger.write(statement, records.KeyRecord(ledger.queue.id, digest_of(ledger.queue, key), item_id))


def of_items(item_ids: Iterable[int]) -> dict[int, str]:
    return dict(db.query(f"SELECT id, key FROM queues_item WHERE id {db.among('$1')}", db.id_list(item_ids)))


def _finished_with(queue: Queue, keys: Iterable[str]) -> list[_Finished]:
    return [_Finished(*found) for found in db.query(_FINISHED_WITH_KEYS, queue.id, db.text_list(set(keys)))]


def _last_users(queue: Queue, keys: Iterable[str]) -> dict[str, int]:
    return {each.key: each.item_id for each in sorted(_finished_with(queue, keys)) if not is_withdrawn(each)}


def is_withdrawn(item: Row | _Finished) -> bool:
    return item.state == states.CANCELLED and not item.attempts


def free_withdrawn(ledger: Ledger, rows: Iterable[Row]) -> None:
    """Even a key that is unique for ever is freed when its item is cancelled before any attempt."""
    if ledger.queue.unique_keys != Queue.UniqueKeys.EVER:
        return
    if item_ids := [row.item_id for row in rows if is_withdrawn(row)]:
        ledger.flush()
        db.write([(records.FREE_KEYS, item_ids)])
        # Another item may have used the key before keys were unique.
        others = _last_users(ledger.queue, of_items(item_ids).values())
        for key in others.keys() - stored(ledger.queue, others).keys():
            take(ledger, key, others[key])
        ledger.flush()


def free_for_follow_ups(ledger: Ledger, parent: Row) -> None:
    """The parent finishes in this transaction, so a follow-up with its key is no duplicate of an open item."""
    if ledger.queue.unique_keys == Queue.UniqueKeys.OPEN:
        ledger.write(records.FREE_KEYS, parent.item_id)


def retake(ledger: Ledger, rows: Sequence[Row]) -> set[int]:
    """Take back the keys of finished items that are to be reopened. Returns the ids that must stay finished."""
    finished = {row.item_id: row for row in rows if row.is_finished}
    if not finished or not are_unique(ledger.queue):
        return set()
    ledger.require_alone()
    ledger.flush()
    keys = of_items(finished)
    taken = holders(ledger.queue, ledger.flow, keys.values())
    others = sorted(_finished_with(ledger.queue, keys.values()), key=lambda each: each.at)
    completed_at = {each.key: each.at for each in others if each.state == states.COMPLETED}
    refused = set()
    for item_id, row in finished.items():
        key = keys[item_id]
        if taken.get(key, item_id) != item_id or completed_at.get(key, -1) >= row.updated_at:
            refused.add(item_id)
        elif key not in taken:
            taken[key] = item_id
            take(ledger, key, item_id)
    ledger.flush()
    return refused
