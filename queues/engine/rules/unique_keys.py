"""Unique keys. A key is taken under its own lock or the queue's exclusive one, and the primary key refuses any slip.

A "form" is a key as its queue compares it: see `Queue.compared_key`.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from queues import db
from queues.common import codec
from queues.domain import flags, key_forms, states
from queues.engine.core import records
from queues.engine.core.unit_of_work import UnitOfWork
from queues.models import Queue, RemovedKey, TakenKey
from queues.models.flow import FlowState
from queues.queries import key_spellings
from queues.queries.rows import Row

# As `FlowState.rebuild_keys_from`: what is stored is from the previous setting.
CLEARING = 0
# PostgreSQL has room for 64 locks for each connection.
_MOST_LOCKED = 20
# One look-up for each key. Given a list, a plan made while the table was small reads all of the queue's keys.
HOLDERS = """
    SELECT given.key, (SELECT item_id FROM queues_takenkey WHERE queue_id = $1 AND digest = given.key)
    FROM json_each($2) given
"""
PAST_HOLDERS = HOLDERS.replace("queues_takenkey", "queues_pastrow")
# No key has a NUL, so this marks a number's value apart from a text key that is written the same.
_BY_VALUE = "\0"
# Written as an expression, the queue cannot lure the planner to an index of its whole history.
_FINISHED_WITH_KEYS = f"""
    SELECT item.id, item.key, progress.state, progress.attempts, progress.updated_at
    FROM queues_item item CROSS JOIN queues_finisheditem progress
    WHERE item.key {db.among_texts("$2")} AND item.key IS NOT NULL AND item.queue_id + 0 = $1
        AND progress.item_id = item.id + 0
"""
_OPEN_WITH_KEYS = _FINISHED_WITH_KEYS.replace("queues_finisheditem", "queues_openitem")
_TAKE_OVER = db.Insert(TakenKey, replace=["item_id"])


class _User(NamedTuple):
    item_id: int
    form: str
    state: str
    attempts: int
    at: int


def are_unique(queue: Queue) -> bool:
    return queue.unique_keys != Queue.UniqueKeys.OFF


def outlive_items(unit: UnitOfWork) -> bool:
    """A queue whose keys were unique for ever may be so again, so it goes on remembering them."""
    return unit.queue.unique_keys == Queue.UniqueKeys.EVER or unit.flow.was_unique_for_ever


def digest_of(queue: Queue, key: str) -> str:
    return _digest(queue, queue.compared_key(key))


def _digest(queue: Queue, written: str) -> str:
    return hashlib.blake2b(written.encode(), key=queue.salt.encode(), digest_size=16).hexdigest()


def lasting_digests(queue: Queue, key: str) -> list[str]:
    """What to keep of a key whose item goes, so that it is known whichever type the key field is given later."""
    text, value = key_forms.as_text(key), key_forms.folded(key)
    kept = [text] if text == value else [text, value if queue.has_number_keys else _BY_VALUE + value]
    return [_digest(queue, each) for each in kept]


def digests_as_written(queue: Queue, key: str) -> list[str]:
    """Of its form, and of the key itself, which is what version 0.1.0 kept."""
    form = queue.compared_key(key)
    return [_digest(queue, each) for each in ([form] if form == key else [form, key_forms.as_text(key), key])]


def past_digests(queue: Queue, flow: FlowState, key: str) -> list[str]:
    """Those under which this key may have been kept."""
    digests = digests_as_written(queue, key)
    if flow.had_text_keys and queue.has_number_keys:
        form = queue.compared_key(key)
        digests += (_digest(queue, each) for each in (_BY_VALUE + form, *key_forms.with_more_zeros(form)))
    return digests


def all_digests(queue: Queue, flow: FlowState, key: str) -> list[str]:
    return lasting_digests(queue, key) + past_digests(queue, flow, key)


def lock(unit: UnitOfWork, keys: Sequence[str]) -> None:
    """Call this before `holders`, to take the keys. A few have locks of their own, so that bots need not wait."""
    # One claim may bring the follow-ups of a thousand results.
    unit.locked_keys += len(keys)
    if unit.locked_keys > _MOST_LOCKED or unit.flow.rebuild_keys_from is not None:
        unit.require_exclusive()
    elif not unit.is_exclusive:
        db.defer_locks(dict.fromkeys(sorted(db.lock_number(digest_of(unit.queue, key)) for key in keys), True))


def holders(queue: Queue, flow: FlowState, keys: Iterable[str], *, leaving: int | None = None) -> dict[str, int]:
    """The item that holds each key that is taken, by its form. `leaving` is an open item that has given up its own."""
    keys, for_ever = set(keys), queue.unique_keys == Queue.UniqueKeys.EVER
    forms = set(map(queue.compared_key, keys))
    found = {} if flow.rebuild_keys_from == CLEARING else stored(queue, forms)
    if flow.rebuild_keys_from is not None:
        found |= {each.form: each.item_id for each in unfinished_with(queue, forms) if each.item_id != leaving}
        if for_ever:
            found |= _last_users(queue, forms - found.keys())
    if for_ever and len(found) < len(forms):
        return past_holders(queue, flow, keys) | found
    return found


def stored(queue: Queue, forms: Iterable[str]) -> dict[str, int]:
    return _looked_up(queue, HOLDERS, {_digest(queue, form): form for form in forms})


def past_holders(queue: Queue, flow: FlowState, keys: Iterable[str], sql: str = PAST_HOLDERS) -> dict[str, int]:
    """The items that are gone and had these keys, by form."""
    if not RemovedKey.objects.filter(queue=queue.id).exists():
        return {}
    by_digest = {digest: queue.compared_key(key) for key in keys for digest in past_digests(queue, flow, key)}
    return _looked_up(queue, sql, by_digest)


def _looked_up(queue: Queue, sql: str, by_digest: dict[str, str]) -> dict[str, int]:
    found = db.query(sql, queue.id, codec.dumps(dict.fromkeys(by_digest)))
    return {by_digest[digest]: item_id for digest, item_id in found if item_id}


def take(unit: UnitOfWork, form: str, item_id: int, *, over: bool = False) -> None:
    """With `over`, from any item that holds it."""
    if unit.flow.rebuild_keys_from != CLEARING:
        statement = _TAKE_OVER if over or unit.flow.rebuild_keys_from is not None else records.TAKE_KEYS
        unit.write(statement, records.KeyRecord(unit.queue.id, _digest(unit.queue, form), item_id))


def of_items(item_ids: Iterable[int]) -> dict[int, str]:
    return dict(db.query(f"SELECT id, key FROM queues_item WHERE id {db.among('$1')}", db.id_list(item_ids)))


def unfinished_with(queue: Queue, keys: Iterable[str]) -> list[_User]:
    return _users(queue, keys, _OPEN_WITH_KEYS)


def items_with(queue: Queue, keys: Iterable[str]) -> dict[str, list[int]]:
    """The ids of all items that have these keys and were not withdrawn, by form."""
    keys, found = list(keys), defaultdict(list)
    for each in unfinished_with(queue, keys) + _users(queue, keys, _FINISHED_WITH_KEYS):
        if not is_withdrawn(each):
            found[each.form].append(each.item_id)
    return found


def _users(queue: Queue, keys: Iterable[str], sql: str) -> list[_User]:
    forms = key_spellings.of(queue, keys)
    return [_User(item_id, forms[key], *rest) for item_id, key, *rest in db.query(sql, queue.id, db.text_list(forms))]


def _last_users(queue: Queue, keys: Iterable[str]) -> dict[str, int]:
    users = sorted(_users(queue, keys, _FINISHED_WITH_KEYS))
    return {each.form: each.item_id for each in users if not is_withdrawn(each)}


def is_withdrawn(item: Row | _User) -> bool:
    return item.state == states.CANCELLED and not item.attempts


def free_withdrawn(unit: UnitOfWork, rows: Iterable[Row]) -> None:
    """Even a key that is unique for ever is freed when its item is cancelled before any attempt."""
    if unit.queue.unique_keys != Queue.UniqueKeys.EVER:
        return
    if item_ids := [row.item_id for row in rows if is_withdrawn(row)]:
        unit.flush()
        db.write([(records.FREE_KEYS, item_ids)])
        # Another item may have used the key before keys were unique.
        others = _last_users(unit.queue, of_items(item_ids).values())
        for form in others.keys() - stored(unit.queue, others).keys():
            take(unit, form, others[form])
        unit.flush()


def free_for_follow_ups(unit: UnitOfWork, parent: Row) -> None:
    """The parent finishes in this transaction, so a follow-up with its key is no duplicate of an open item."""
    if unit.queue.unique_keys == Queue.UniqueKeys.OPEN:
        unit.write(records.FREE_KEYS, parent.item_id)


def retake(unit: UnitOfWork, rows: Sequence[Row]) -> set[int]:
    """Take back the keys of finished items that are to be reopened. Returns the ids that must stay finished."""
    finished = {row.item_id: row for row in rows if row.is_finished}
    refused = _superseded(unit, [row for row in finished.values() if row.has(flags.IMPORTED)])
    finished = {item_id: row for item_id, row in finished.items() if item_id not in refused}
    if not finished or not are_unique(unit.queue):
        return refused
    unit.require_exclusive()
    unit.flush()
    keys = of_items(finished)
    taken = holders(unit.queue, unit.flow, keys.values())
    others = sorted(_users(unit.queue, keys.values(), _FINISHED_WITH_KEYS), key=lambda each: each.at)
    completed_at = {each.form: each.at for each in others if each.state == states.COMPLETED}
    for item_id, row in finished.items():
        form = unit.queue.compared_key(keys[item_id])
        if taken.get(form, item_id) != item_id or completed_at.get(form, -1) >= row.updated_at:
            refused.add(item_id)
        elif form not in taken:
            taken[form] = item_id
            take(unit, form, item_id)
    unit.flush()
    return refused


def _superseded(unit: UnitOfWork, imported: Sequence[Row]) -> set[int]:
    """Other control rooms make a retry a new item, so this holds even where keys are not unique."""
    if not imported or not unit.queue.key_field:
        return set()
    unit.flush()
    queue, keys = unit.queue, of_items(row.item_id for row in imported)
    done = [each for each in _users(queue, keys.values(), _FINISHED_WITH_KEYS) if each.state == states.COMPLETED]
    forms = {each.form for each in unfinished_with(queue, keys.values()) + done}
    return {item_id for item_id, key in keys.items() if queue.compared_key(key) in forms}
