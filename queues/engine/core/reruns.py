"""Every decision to run a claim, or any other work of the engine, again.

Work is run again only when it is certain that nothing was committed. From the innermost step outwards:

    What happened                               What is run again
    it needs a queue's exclusive lock           the transaction, with that lock
    it needs a queue's lock out of order        the transaction, with all its locks taken first
    others filled `max_locked` meanwhile        the transaction, with the exclusive lock
    a deadlock                                  the transaction, for up to five tries
    one call in a group raised                  each call, in a transaction of its own
    a group across queues timed out on a lock   each call, in the group of its own queue
    a caller with a cached token was refused    the request, with the token read from the database
"""

from collections.abc import Callable
from typing import TypeVar

from django.db import InterfaceError, OperationalError

from queues import db
from queues.access.authorization import Actor
from queues.common.errors import Problem

Call = TypeVar("Call")
Result = TypeVar("Result")

# By queue id, whether the lock is exclusive.
Locks = dict[int, bool]

_DEADLOCK_TRIES = 5


class NeedsLock(Exception):
    """Rolls the transaction back, because it cannot take this lock now without the risk of a deadlock."""

    def __init__(self, *queue_ids: int, exclusive: bool) -> None:
        self.locks = dict.fromkeys(queue_ids, exclusive)


def on_lock_conflict(run_transaction: Callable[[Locks], Result]) -> Result:
    """Each try is given the locks that the tries before it turned out to need."""
    needed: Locks = {}
    deadlocks = 0
    while True:
        try:
            return run_transaction(needed)
        except NeedsLock as lock:
            needed |= lock.locks
        except OperationalError as error:
            # Requests that span queues can still meet on an item, as when one result is sent twice at once.
            deadlocks += 1
            if not db.is_deadlock(error) or deadlocks == _DEADLOCK_TRIES:
                raise


def on_error_in_group(run_group: Callable[[list[Call]], list[Result]], calls: list[Call]) -> list[Result | Exception]:
    """Each call's result or error, so that a faulty call does not fail the others."""
    try:
        return [*run_group(calls)]
    except Exception as error:
        # After a database error, such as a lost connection, the transaction may have committed.
        if len(calls) == 1 or isinstance(error, OperationalError | InterfaceError):
            return [error] * len(calls)
    return [on_error_in_group(run_group, [call])[0] for call in calls]


def on_lock_timeout(across_queues: Callable[[], Result], in_own_queue: Callable[[], Result]) -> Result:
    """So that a queue which is locked for long delays only its own bots."""
    try:
        return across_queues()
    except OperationalError as error:
        if not db.is_lock_timeout(error):
            raise
    return in_own_queue()


def on_stale_token(respond: Callable[[Actor], Result], actor: Actor, authenticate: Callable[[], Actor]) -> Result:
    """Any refusal may rest on cached rights that have changed since, so only one under the present rights counts."""
    try:
        return respond(actor)
    except Problem:
        if not actor.is_cached:
            raise
    return respond(authenticate())
