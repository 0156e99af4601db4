"""When the rules that count across all of a queue's bots make those bots go one at a time."""

from queues import db
from queues.domain.states import LOCKED
from queues.engine.core.unit_of_work import UnitOfWork

# With less room than this, bots that claim at the same moment would often fail the check at commit.
_LEAST_ROOM = 20
_WITHIN_LIMIT = "(SELECT sum(locked) FROM queues_tally WHERE queue_id = $1) <= $2"


def needs_exclusive(unit: UnitOfWork) -> bool:
    """Not while the outage guard has seen no failure and `max_locked` is far off."""
    queue, guard = unit.queue, unit.flow.guard
    if queue.max_starts_per_minute or (guard and guard.is_watching):
        return True
    if not queue.max_locked:
        return False
    locked = unit.counts()[LOCKED]
    return queue.max_locked - locked < max(locked, _LEAST_ROOM)


def may_pass_limit(unit: UnitOfWork) -> bool:
    """With the shared lock, other transactions may have taken the room that this one saw."""
    return bool(unit.queue.max_locked) and not unit.is_exclusive and unit.count_change(LOCKED) > 0


def check_limit_at_commit(unit: UnitOfWork) -> None:
    db.check_at_commit(unit.queue.id, _WITHIN_LIMIT, unit.queue.id, unit.queue.max_locked)
