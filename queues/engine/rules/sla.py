"""A queue's SLA gives a deadline to the items that bring none, as they arrive or stop being staged."""

from collections.abc import Sequence
from functools import cached_property

from queues.domain import soft_deadlines, states
from queues.domain.time.working_time import WorkingTime
from queues.engine.core import records
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.rules import claim_order
from queues.queries.rows import Row


class Deadlines:
    """For the items of one transaction, most of which share one deadline."""

    def __init__(self, unit: UnitOfWork) -> None:
        self._queue, self._now = unit.queue, unit.now
        # The deadline and the rank, by when the SLA starts.
        self._known: dict[int, tuple[int, str]] = {}

    @cached_property
    def _working(self) -> WorkingTime:
        return WorkingTime(self._queue.hours, self._now, exact_years=10)

    def give(self, row: Row) -> bool:
        """Returns whether the item got a deadline. The caller writes it to the item too."""
        seconds = self._queue.sla_seconds
        if not seconds or row.deadline is not None or row.state == states.STAGED or row.is_finished:
            return False
        # An item that may not be worked yet would otherwise be late before its first chance.
        start = row.until or self._now
        if start not in self._known:
            deadline = self._working.add(start, seconds)
            self._known[start] = deadline, claim_order.rank(self._queue, {}, deadline)
        (row.deadline, rank), row.soft_deadline = self._known[start], soft_deadlines.SLA
        if not self._queue.sorting:
            row.rank = rank
        return True


def start(unit: UnitOfWork, released: Sequence[Row]) -> None:
    """For items that have just been moved out of `staged`."""
    deadlines = Deadlines(unit)
    for row in filter(deadlines.give, released):
        unit.write(records.SET_DEADLINES, records.DeadlinePatch(row.item_id, row.deadline))
