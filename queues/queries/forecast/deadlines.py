"""Lays a queue's open items out in time, to see which will miss their deadlines."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import accumulate

from msgspec import Struct

from queues.common import clock
from queues.domain import states
from queues.domain.time.working_time import WorkingTime
from queues.models.state_count import Counts
from queues.queries.filtering.filters import ItemFilter
from queues.queries.forecast.backlog import Backlog, Open
from queues.queries.forecast.pace import Pace

_NEED_A_PERSON = (states.ON_HOLD, states.AWAITING_APPROVAL, states.UNKNOWN)
_NOT_FORECAST = (states.ON_HOLD, states.UNKNOWN, states.STAGED)
_IN_LINE = (states.PENDING, states.AWAITING_APPROVAL)
_WAIT_FOR_A_TIME = (states.RETRYING, states.DEFERRED, states.AWAITING_APPROVAL)
_MOVABLE: list[states.State] = [states.PENDING, states.RETRYING, states.DEFERRED, states.AWAITING_APPROVAL]


class DeadlineForecast(Struct):
    """Open items with deadlines. Each is `overdue`, `threatened`, `on_time` or `undecided`.

    `undecided` items are staged or wait for a person, or their queue has no rate. `beyond_help` are the
    threatened items that no number of bots would save, and `bots_needed` is what all the others take.
    An item that awaits approval takes its place in line, and is `threatened` if it would be late even if approved now.
    Every threatened item is due before `threatened_before`, which is null if they go on to the end of an estimate.
    `saved_by_moving` are those that would be on time if they were moved ahead.
    `overdue_waiting` are the overdue items that wait for a bot or for approval, and so can be moved ahead.
    """

    total: int = 0
    overdue: int = 0
    overdue_waiting: int = 0
    threatened: int = 0
    on_time: int = 0
    undecided: int = 0
    beyond_help: int = 0
    saved_by_moving: int = 0
    bots_needed: int | None = None
    is_estimate: bool = False
    is_overdue_estimate: bool = False
    next_deadline: datetime | None = None
    next_held_deadline: datetime | None = None
    first_threatened_deadline: datetime | None = None
    threatened_before: datetime | None = None
    # The most urgent of the overdue and threatened items.
    item_ids: list[int] = []

    def to_move_ahead(self, *, overdue: bool = False) -> ItemFilter | None:
        """The overdue items, or the threatened ones with those due before them, which they would otherwise delay."""
        if overdue:
            return ItemFilter(state=_MOVABLE, late=True) if self.overdue else None
        if not self.threatened:
            return None
        before = self.threatened_before.isoformat() if self.threatened_before else None
        now = clock.to_datetime(clock.now()).isoformat(timespec="seconds")
        return ItemFilter(state=_MOVABLE, deadline_after=now, deadline_before=before)


def judge(backlog: Backlog, counts: Counts, pace: Pace | None, working: WorkingTime, now: int) -> DeadlineForecast:
    result = DeadlineForecast(is_estimate=backlog.is_sampled or backlog.has_more_deadlines)
    result.is_overdue_estimate = backlog.has_more_deadlines and (backlog.urgent[-1].deadline or 0) < now
    weights: dict[str, float] = defaultdict(float)
    rate_needed, place_if_moved, last_threatened = 0.0, float(counts[states.LOCKED]), None
    for item, deadline, weight, place in _lined_up(backlog, counts):
        if deadline < now:
            verdict = "overdue"
            weights["overdue_waiting"] += weight * (item.state in _MOVABLE)
        else:
            result.next_deadline = result.next_deadline or clock.to_datetime(deadline)
            if item.state in _NEED_A_PERSON:
                result.next_held_deadline = result.next_held_deadline or clock.to_datetime(deadline)
            left = working.until(deadline)
            waits = working.until(item.until) if item.until and item.state in _WAIT_FOR_A_TIME else 0
            if item.state in _NOT_FORECAST:
                verdict = "undecided"
            elif item.state == states.LOCKED:
                verdict = "on_time" if pace else "undecided"
            elif pace is None:
                # It takes no rate to see that no bot may have it before its deadline.
                verdict = "undecided" if left > waits else "threatened"
                weights["beyond_help"] += weight * (left <= waits)
            else:
                place_if_moved += weight
                has_time = left - waits >= pace.item_time
                if not has_time or place / left > pace.ceiling:
                    verdict = "threatened"
                    weights["beyond_help"] += weight
                else:
                    verdict = "threatened" if place / left > pace.rate else "on_time"
                    rate_needed = max(rate_needed, place / left)
                # Whatever its priority, a retry waits for its pass.
                if verdict == "threatened" and has_time and item.state != states.RETRYING:
                    weights["saved_by_moving"] += weight * (place_if_moved / left <= pace.rate)
                if verdict == "on_time" and item.state == states.AWAITING_APPROVAL:
                    verdict = "undecided"
        weights[verdict] += weight
        if verdict == "threatened":
            result.first_threatened_deadline = result.first_threatened_deadline or clock.to_datetime(deadline)
            result.threatened_before, last_threatened = None, deadline
        elif last_threatened and deadline > last_threatened and not result.threatened_before:
            # In a sample, the next that is known to be safe.
            result.threatened_before = clock.to_datetime(deadline)
        if verdict in ("overdue", "threatened") and len(result.item_ids) < 10:
            result.item_ids.append(item.item_id)
    if last_threatened and not backlog.has_more_deadlines:
        result.threatened_before = clock.to_datetime(last_threatened - last_threatened % clock.SECOND + clock.SECOND)
    for name, number in weights.items():
        setattr(result, name, round(number))
    result.total = result.overdue + result.threatened + result.on_time + result.undecided
    if pace and rate_needed:
        result.bots_needed = max(1, math.ceil(round(rate_needed * pace.bots / pace.rate, 6)))
    return result


def _lined_up(backlog: Backlog, counts: Counts) -> Iterator[tuple[Open, int, float, float]]:
    """By deadline: an item, its deadline, how many it stands for, and how many finish up to and including it."""
    # A sample is too coarse for the urgent items, which are known one by one. It stands for the others.
    known = {item.item_id: (item, 1.0) for item in backlog.urgent if item.state in _IN_LINE}
    others = [(item, weight) for item, weight in backlog.pending if item.item_id not in known]
    if backlog.is_sampled and others:
        known_pending = sum(item.state == states.PENDING for item in backlog.urgent)
        scale = max(0, counts[states.PENDING] - known_pending) / sum(weight for _item, weight in others)
        others = [(item, weight * scale) for item, weight in others]
    line = sorted([*known.values(), *others])
    order = [item for item, _weight in line]
    ahead = list(accumulate((weight for _item, weight in line), initial=float(counts[states.LOCKED])))
    weighed = [(item, 1.0) for item in backlog.urgent]
    if backlog.has_more_deadlines:
        weighed += sorted((each for each in others if each[0].deadline), key=lambda each: each[0].deadline or 0)
    retries = 0
    for item, weight in weighed:
        if item.state == states.RETRYING:
            retries += 1
            place = ahead[-1] + retries
        else:
            place = ahead[bisect_left(order, item)] + 1
        yield item, item.deadline or 0, weight, place
