"""Runs the engine's rules in one database transaction, with the queues they touch locked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple, TypeVar

from django.db import DataError, OperationalError
from django.db.transaction import atomic

from queues import db
from queues.access import authorization
from queues.common import clock, codec
from queues.db import lock_waits
from queues.engine.core import activation_threshold, feed_position, lock_mode, reruns
from queues.engine.core.time_changes import Mark
from queues.engine.core.unit_of_work import UnitOfWork, flush_together
from queues.models import Queue, StateCount, state_count
from queues.models.flow import decode_flow

Result = TypeVar("Result")

_ENTER = f"""
    SELECT queue.id, queue.revision, flow.memory, flow.summed_until, flow.summed_item,
        (SELECT 1 FROM queues_openitem WHERE queue_id = queue.id AND due_at <= $2 ORDER BY due_at LIMIT 1),
        {feed_position.STORED}
    FROM queues_queue queue JOIN queues_flow flow ON flow.queue_id = queue.id
    WHERE queue.id {db.among("$1")} AND queue.name_key IS NOT NULL
"""

# Shared between threads, so never changed in place.
_queue_cache: dict[int, Queue] = {}
# The queues that last needed the exclusive lock for bots' calls. A wrong guess costs only time.
_likely_exclusive: set[int] = set()


def queue_at(queue_id: int, revision: str) -> Queue:
    queue = _queue_cache.get(queue_id)
    if queue is None or queue.revision != revision:
        queue = Queue.objects.select_related("calendar").filter(id=queue_id).first()
        if queue is None:
            raise authorization.queue_gone()
        _queue_cache[queue_id] = queue
    return queue


def current_queue(queue_id: int) -> Queue:
    """The queue's settings, for work done before a transaction. They may change before it begins."""
    found = db.query("SELECT revision FROM queues_queue WHERE id = $1", queue_id)
    return queue_at(queue_id, found[0][0] if found else "")


def last_known_name(queue_id: int) -> str:
    queue = _queue_cache.get(queue_id)
    return queue.name if queue else ""


def _has_limit(queue_id: int) -> bool:
    queue = _queue_cache.get(queue_id)
    return bool(queue and queue.max_locked)


class _Locked(NamedTuple):
    """What is read with a queue's lock."""

    began: int
    queues: db.Rows
    counts: db.Rows


class Transaction:
    def __init__(self, needed: reruns.Locks, short_lock_timeout: bool) -> None:
        # The queues that earlier tries asked for, and those that are locked now.
        self._needed = needed
        self._held: reruns.Locks = {}
        self._short_lock_timeout = short_lock_timeout
        self._read: dict[int, _Locked] = {}
        self._units: dict[int, tuple[UnitOfWork, str]] = {}
        # The queues whose `max_locked` the commit checks.
        self.checked_at_commit: list[int] = []

    @property
    def queue_ids(self) -> list[int]:
        """Those whose locks it has, or waits for."""
        return list(self._held)

    def enter(self, queue_id: int, *, exclusive: bool = False) -> UnitOfWork:
        if queue_id not in self._held:
            self.lock([queue_id], exclusive=exclusive)
        unit = self._units[queue_id][0] if queue_id in self._units else self._open(queue_id)
        if exclusive:
            unit.require_exclusive()
        return unit

    def lock(self, queue_ids: Sequence[int], *, exclusive: bool = False) -> None:
        """With the next round trip. Call it before `enter`, to lock several queues at once."""
        # By id, or two queues that feed each other could deadlock. With a short lock timeout, any order will do.
        if self._held and not self._short_lock_timeout and min(queue_ids) < max(self._held):
            raise reruns.NeedsLock(min(queue_ids), exclusive=False)
        locks = {
            queue_id: (exclusive and queue_id in queue_ids)
            or self._needed.get(queue_id)
            or queue_id in _likely_exclusive
            for queue_id in sorted({*queue_ids, *self._needed} - self._held.keys())
        }
        self._held |= locks
        began = clock.now()
        db.defer_locks(locks, began)
        counted = [queue_id for queue_id in locks if locks[queue_id] or _has_limit(queue_id)]
        queues = db.defer(_ENTER, db.id_list(locks), began)
        counts = db.defer(state_count.SUMS, db.id_list(counted)) if counted else list
        self._read |= dict.fromkeys(locks, _Locked(began, queues, counts))

    def _open(self, queue_id: int) -> UnitOfWork:
        began, queues, counts = self._read[queue_id]
        found = next((each for each in queues() if each[0] == queue_id), None)
        if found is None:
            raise authorization.queue_gone()
        _id, revision, memory, summed_until, summed_item, has_due, position = found
        queue, exclusive = queue_at(queue_id, revision), self._held[queue_id]
        flow, summed = decode_flow(memory), Mark(summed_until, summed_item)
        now = clock.now()
        changed_at = max(now, began, position + 1)
        stored = StateCount.by_queue(each for each in counts() if each[0] == queue_id).get(queue_id)
        unit = UnitOfWork(
            queue, flow, now, changed_at, summed, is_exclusive=exclusive, has_due=bool(has_due), stored_counts=stored
        )
        self._units[queue_id] = unit, memory
        if lock_mode.needs_exclusive(unit):
            _likely_exclusive.add(queue_id)
            unit.require_exclusive()
        else:
            _likely_exclusive.discard(queue_id)
        if exclusive:
            activation_threshold.review(unit)
        return unit

    def finish(self) -> None:
        in_order = [self._units[queue_id] for queue_id in sorted(self._units)]
        for unit, stored_memory in in_order:
            if unit.is_exclusive:
                activation_threshold.review(unit)
            memory = codec.dumps(unit.flow)
            if memory != stored_memory:
                unit.require_exclusive()
                unit.wakes_waiters = True
                db.defer("UPDATE queues_flow SET memory = $2 WHERE queue_id = $1", unit.queue.id, memory)
        flush_together([unit for unit, _memory in in_order], last=True)
        for unit, _memory in in_order:
            if lock_mode.may_pass_limit(unit):
                lock_mode.check_limit_at_commit(unit)
                self.checked_at_commit.append(unit.queue.id)


def run(work: Callable[[Transaction], Result], *, short_lock_timeout: bool = False) -> Result:
    """`work` may be rolled back and called again (see `reruns`), so it must change nothing but the database."""

    def run_once(needed: reruns.Locks) -> Result:
        with _transaction(needed, short_lock_timeout) as transaction:
            return work(transaction)

    return reruns.on_lock_conflict(run_once)


def hold(queue_id: int) -> None:
    """Keep the queue from being deleted until the caller's transaction ends."""
    db.defer_locks({queue_id: False})
    if not db.query(_ENTER, db.id_list([queue_id]), 0):
        raise authorization.queue_gone()


@contextmanager
def exclusive(queue_id: int) -> Iterator[UnitOfWork]:
    """A transaction with one queue's exclusive lock. Bots wait for it, so keep it short."""
    with _transaction({queue_id: True}) as transaction:
        unit = transaction.enter(queue_id)
        # It may change the queue's settings.
        unit.wakes_waiters = True
        yield unit


@contextmanager
def _transaction(needed: reruns.Locks, short_lock_timeout: bool = False) -> Iterator[Transaction]:
    transaction = Transaction(needed, short_lock_timeout)

    def note_timeout(error: OperationalError) -> None:
        if lock_waits.timed_out(error) and not short_lock_timeout:
            lock_waits.note_timeout(transaction.queue_ids)

    try:
        with db.short_lock_timeout() if short_lock_timeout else nullcontext(), atomic():
            try:
                yield transaction
                transaction.finish()
            except OperationalError as error:
                # Before the rollback gives the pooler's connection to the next waiter.
                note_timeout(error)
                raise
    except OperationalError as error:
        # The last writes are sent with the commit, and may wait for a lock too.
        note_timeout(error)
        raise
    except DataError as error:
        if not (transaction.checked_at_commit and db.is_failed_check(error)):
            raise
        raise reruns.NeedsLock(*transaction.checked_at_commit, exclusive=True) from None
