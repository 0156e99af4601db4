"""Adds that may succeed in part, from a client that repeats them and does not say so."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from queues.access.authorization import Actor, QueueAccess, Right
from queues.common import clock, limits
from queues.common.errors import Conflict, Problem
from queues.domain import reasons, states
from queues.engine.core import idempotency, transaction
from queues.engine.core.idempotency import IdempotencyKey
from queues.engine.core.requests import NewItem
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.enqueue import add
from queues.engine.privacy import secret_masks
from queues.engine.rules import entries, timers, unique_keys
from queues.engine.rules.entries import Entry
from queues.models import Queue

Commit = Literal["AllOrNothing", "StopOnFirstFailure", "ProcessAllIndependently"]
# The item's id, why it was refused, or None if another's refusal kept it out.
Outcome = int | Problem | None
# The item as it is meant for a queue with these settings.
Source = Callable[[Queue], NewItem]

# The SDK pauses for at least a second before it sends a request again.
_SOONEST_REPEAT = clock.SECOND
_LATEST_REPEAT = limits.UIPATH_REPEAT_SECONDS * clock.SECOND


class Request(NamedTuple):
    sources: Sequence[Source]
    commit: Commit
    body: bytes
    key: IdempotencyKey | None
    # Before any wait for a thread: a request and its repeat may both wait, and then run in the same moment.
    arrived_at: int


def add_items(actor: Actor, target: QueueAccess, request: Request) -> list[Outcome]:
    target.require(Right.ADD)
    entries.check_item_count(len(request.sources), "queueItems")
    checked_with = transaction.current_queue(target.id)
    add.refuse_draft(checked_with)
    checked = _check(actor, target, checked_with, request.sources)
    key = request.key or _key_of_body(actor, target, request.body)

    def work(txn: transaction.Transaction) -> list[Outcome]:
        earlier_at, earlier_ids = idempotency.lookup(key) or (0, [])
        if not request.key and not _SOONEST_REPEAT <= abs(request.arrived_at - earlier_at) <= _LATEST_REPEAT:
            earlier_ids = []
        earlier = {position: item_id for position, item_id in enumerate(earlier_ids) if item_id}
        unit = txn.enter(target.id)
        if unit.has_due:
            timers.apply_due(unit)
        is_current = unit.queue.revision == checked_with.revision
        current = checked if is_current else _check(actor, target, unit.queue, request.sources)
        known = [earlier.get(position, each) for position, each in enumerate(current)] if request.key else current
        outcomes = _insert(unit, actor, _committed(_without_duplicates(unit, known, earlier), request.commit), earlier)
        if any(ids := [each if isinstance(each, int) else None for each in outcomes]):
            idempotency.store(key, [request.arrived_at, ids])
        return outcomes

    return transaction.run(work)


def _key_of_body(actor: Actor, target: QueueAccess, body: bytes) -> IdempotencyKey:
    """Keyed, or whoever had a backup could try guesses of a sensitive value in the body."""
    digest = salted_hmac("controlroom.uipath", body, algorithm="sha256").hexdigest()
    return IdempotencyKey.of(actor.id, f"uipath body {target.id}", digest, b"")


def _check(actor: Actor, target: QueueAccess, queue: Queue, sources: Sequence[Source]) -> list[Entry | Problem]:
    secrets = secret_masks.for_sender(actor, target, queue)

    def check(source: Source) -> Entry | Problem:
        try:
            item = source(queue)
            if secrets:
                secret_masks.refuse_in_item(secrets, item)
            return entries.prepare(queue, secret_masks.masked(secrets, item))
        except Problem as problem:
            return problem

    return [check(source) for source in sources]


def _without_duplicates(
    unit: UnitOfWork, checked: Sequence[Entry | Outcome], earlier: dict[int, int]
) -> list[Entry | Outcome]:
    """A key that this very request has just taken is no fault: its sender never heard that it had."""
    found, queue = list(checked), unit.queue
    if not unique_keys.are_unique(queue):
        return found
    unit.require_exclusive()
    unit.flush()
    keys = {position: each.key for position, each in enumerate(checked) if isinstance(each, Entry) and each.key}
    taken: dict[str, int | None] = {**unique_keys.holders(queue, unit.flow, keys.values())}
    for position, key in keys.items():
        if (form := queue.compared_key(key)) not in taken:
            taken[form] = None
        elif position in earlier and earlier[position] == taken[form]:
            found[position] = earlier[position]
        else:
            found[position] = Conflict(_("Duplicate Reference: another item has this key."), code="duplicate_key")
    return found


def _committed(checked: list[Entry | Outcome], commit: Commit) -> list[Entry | Outcome]:
    first = next((position for position, each in enumerate(checked) if isinstance(each, Problem)), None)
    if first is None or commit == "ProcessAllIndependently":
        return checked
    if commit == "StopOnFirstFailure":
        return [each if position <= first or isinstance(each, int) else None for position, each in enumerate(checked)]
    return [None if isinstance(each, Entry) else each for each in checked]


def _insert(unit: UnitOfWork, actor: Actor, checked: list[Entry | Outcome], earlier: dict[int, int]) -> list[Outcome]:
    """Nothing tells a repeat from a second item with the same content, so a person decides."""
    new = {position: each for position, each in enumerate(checked) if isinstance(each, Entry)}
    ids: dict[int, int] = {}
    for in_doubt in (False, True):
        if some := {position: each for position, each in new.items() if (position in earlier) == in_doubt}:
            added = [each.id for each in add.insert(unit, list(some.values()), added_by=actor.id, staged=in_doubt)]
            ids.update(zip(some, added, strict=True))
            if in_doubt:
                _hold(unit, added)
    return [ids[position] if isinstance(each, Entry) else each for position, each in enumerate(checked)]


def _hold(unit: UnitOfWork, item_ids: list[int]) -> None:
    unit.flush()
    for row in unit.load(item_ids).values():
        row.reason = reasons.ADD_MAY_BE_REPEAT
        unit.move(row, states.ON_HOLD)
