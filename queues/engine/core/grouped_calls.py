"""Runs a bot's call (a claim or a lease call) in one transaction with the others that arrive at the same time."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db import OperationalError
from msgspec import Struct

from queues import db
from queues.access import authentication
from queues.access.authorization import Actor
from queues.common import errors, held_requests, limits
from queues.db import lock_waits
from queues.engine.core import idempotency, reruns, transaction
from queues.engine.core.group_commit import GroupCommit, Stalled
from queues.engine.core.requests import Complete, Heartbeat
from queues.engine.core.unit_of_work import ReadAhead, UnitOfWork, adopt_together, read_open

# A call about more items gains little from a group across queues, and would keep the other queues waiting.
_FEW_ITEMS = 200
# Adding an item takes about as long as claiming or completing this many.
_FOLLOW_UP_SIZE = 10
# So that a group's memory is bounded, it has up to 128 calls about one item, and 16 about many.
_GROUP_SIZE, _MOST_COUNTED = 128, 8
# The key of the group across queues. Every other group's key is its queue's id.
_ALL_QUEUES = None

# The keys whose last group timed out on a lock, and the queues of its calls.
_timed_out: set[int | None] = set()


class Call(Struct, gc=False):
    actor: Actor
    queue_id: int
    # The call's part of the transaction. It gets all of the group's calls of this kind on one queue, and returns
    # each one's result. A result that is an exception is raised to its caller after the commit.
    execute: Callable[[transaction.Transaction, UnitOfWork, list["Call"]], list[Any]]
    # Gets the same calls, before the queue's lock has been answered.
    read_ahead: Callable[[list["Call"]], ReadAhead]
    request: Any
    # The items of this queue that it reports on.
    item_ids: Sequence[int]
    # The items that it asks for, plus the `size_of` its reports.
    size: int
    key: idempotency.IdempotencyKey | None = None
    # The idempotency record of an earlier request with this key. It is filled in for `execute`.
    earlier: Any = None


def size_of(reports: Sequence[Heartbeat]) -> int:
    follow_ups = [each.follow_ups for each in reports if isinstance(each, Complete) and each.follow_ups]
    return len(reports) + _FOLLOW_UP_SIZE * sum(map(len, follow_ups))


def run(call: Call) -> Any:
    """Returns what `call.execute` gave, once that is committed."""
    in_own_queue = partial(_submit, call.queue_id, call)
    if not _goes_across_queues(call):
        return in_own_queue()
    return reruns.on_lock_timeout(partial(_submit, _ALL_QUEUES, call), in_own_queue)


async def run_async(call: Call) -> Any:
    """As `run`, with no thread. None means that the call needs `run`, and that nothing was committed."""
    if not _goes_across_queues(call) or _group_commit.is_stalled(_ALL_QUEUES) or _is_blocked(_ALL_QUEUES):
        return None
    loop = asyncio.get_running_loop()
    done = loop.create_future()
    _group_commit.submit_without_waiting(
        _ALL_QUEUES, call, lambda each: loop.call_soon_threadsafe(done.set_result, each)
    )
    outcome = await done
    if isinstance(outcome, OperationalError) and db.is_lock_timeout(outcome):
        return None
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _goes_across_queues(call: Call) -> bool:
    """Not if its queue's lock would make that group time out."""
    queue_id = call.queue_id
    is_held_up = queue_id in _timed_out or queue_id in lock_waits.blocked_queues or _group_commit.is_stalled(queue_id)
    return call.size <= _FEW_ITEMS and not is_held_up


def _submit(key: int | None, call: Call) -> Any:
    """Behind a stalled group, a request waits without a thread."""
    try:
        return _group_commit.submit(key, call)
    except Stalled:
        pass
    raise held_requests.Postponed(
        is_ready=lambda: not _group_commit.is_stalled(key),
        patience=lambda: limits.OUTSIDE_LOCK_WAIT_SECONDS if _is_blocked(key) else limits.OWN_LOCK_WAIT_SECONDS,
        refusal=errors.database_locked(),
    )


def _is_blocked(key: int | None) -> bool:
    """A lock on one item's row lets most of its queue's groups through, and those are not treated as blocked."""
    return key in _timed_out and (key in lock_waits.blocked_queues or lock_waits.is_database_blocked())


def _run_group(key: int | None, calls: list[Call]) -> list[Any]:
    """On the thread of the group's leader."""
    outcomes = reruns.on_error_in_group(partial(_run_transaction, key), calls)
    if any(map(lock_waits.timed_out, outcomes)):
        _timed_out.update([key, *(call.queue_id for call in calls)])
    else:
        _timed_out.discard(key)
    return outcomes


def _run_transaction(key: int | None, calls: list[Call]) -> list[Any]:
    with db.pooled_connection():
        return transaction.run(partial(_execute, calls), short_lock_timeout=key is _ALL_QUEUES)


def _execute(calls: list[Call], txn: transaction.Transaction) -> list[Any]:
    # All that can be asked for now shares one round trip.
    queue_ids = [call.queue_id for call in calls]
    records = idempotency.defer_lookups([call.key for call in calls])
    txn.lock(queue_ids)
    reported = read_open([item_id for call in calls for item_id in call.item_ids])
    check_tokens = authentication.revalidate([call.actor for call in calls])
    by_kind: dict[tuple[int, Any], list[Call]] = defaultdict(list)
    for call in calls:
        by_kind[call.queue_id, call.execute].append(call)
    ahead: dict[int, ReadAhead] = defaultdict(dict)
    for (queue_id, _kind), alike in by_kind.items():
        ahead[queue_id] |= alike[0].read_ahead(alike)

    for call, earlier in zip(calls, records(), strict=True):
        call.earlier = earlier
    units = {queue_id: txn.enter(queue_id) for queue_id in dict.fromkeys(queue_ids)}
    for queue_id, unit in units.items():
        unit.read_ahead = ahead[queue_id]
        if unit.has_due:
            unit.require_exclusive()
    adopt_together(units, reported())
    results = {
        (queue_id, execute): iter(execute(txn, units[queue_id], alike))
        for (queue_id, execute), alike in by_kind.items()
    }
    check_tokens()
    return [next(results[call.queue_id, call.execute]) for call in calls]


def _share_of_group(call: Call) -> float:
    return min(max(call.size, 1), _MOST_COUNTED) / _GROUP_SIZE


_group_commit = GroupCommit(_run_group, _is_blocked, held_requests.can_postpone.get, _share_of_group)
