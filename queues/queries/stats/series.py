"""Completed and failed items over time."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from queues.common import clock
from queues.queries import totals
from queues.queries.totals import WHOLE_QUEUE

Period = Literal["hour", "day", "month"]
TREND_STEPS = 12


class ThroughputPoint(Struct):
    start: datetime
    end: datetime
    completed: int
    exception: int


class ThroughputSeries(Struct):
    """Items by when they finished. `seconds_saved` has, for each that a bot completed, its manual time then."""

    period: Period
    completed: int
    exception: int
    seconds_saved: int
    points: list[ThroughputPoint]


def _edges(period: Period, zone: tzinfo, now: int) -> list[int]:
    local = clock.to_datetime(now).astimezone(zone)
    minute = now - now % clock.MINUTE
    if period == "hour":
        return [minute + step * clock.MINUTE for step in range(-59, 2)]
    if period == "day":
        return [minute - local.minute * clock.MINUTE + step * clock.HOUR for step in range(-23, 2)]
    days = (local.date() + timedelta(days=step) for step in range(-29, 2))
    return [clock.day_start(day, zone) for day in days]


def of(queue_ids: Sequence[int], period: Period, zone: tzinfo) -> ThroughputSeries:
    edges = _edges(period, zone, clock.now())
    spans = pairwise(clock.to_datetime(edge).astimezone(zone) for edge in edges)
    series = ThroughputSeries(period, 0, 0, 0, [ThroughputPoint(*span, 0, 0) for span in spans])
    shares = totals.together(queue_ids, edges, ("completed", "exception", "seconds_saved"))
    for span, _least, _account_id, completed, exception, seconds_saved, _greatest in shares:
        for counted in (series, series.points[span]):
            counted.completed += completed
            counted.exception += exception
        series.seconds_saved += seconds_saved
    return series


def last_hour(queue_ids: Sequence[int]) -> dict[int, list[tuple[int, int]]]:
    """Each queue's completed and failed items, in `TREND_STEPS` equal steps."""
    now = clock.now()
    trends = {queue_id: [(0, 0)] * TREND_STEPS for queue_id in queue_ids}
    end = now - now % clock.MINUTE + clock.MINUTE
    edges = range(end - clock.HOUR, end + 1, clock.HOUR // TREND_STEPS)
    for step, queue_id, _account_id, completed, exception, *_rest in totals.between(queue_ids, edges, WHOLE_QUEUE):
        so_far = trends[queue_id][step]
        trends[queue_id][step] = so_far[0] + completed, so_far[1] + exception
    return trends
