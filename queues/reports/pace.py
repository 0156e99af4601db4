"""How fast a queue's bots get through items, judged by their latest run of work."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from queues import clock, db, states
from queues.models.throughput import BY_THE_MINUTE_FOR, NO_BOT, QUARTER
from queues.reports.queue_status import QueueStatus

_REMEMBERED_FOR = 7 * clock.DAY
_SHORTEST_WINDOW = 15 * clock.MINUTE
_SHORTEST_BREAK = 5 * clock.MINUTE


class Pace(NamedTuple):
    """Times are in microseconds, and rates in items for each."""

    rate: float
    bots: int
    # The work that one finished item takes, failed attempts included.
    item_time: float
    # The most that the queue's limits allow, however many bots there are.
    ceiling: float
    measured_until: int


class _Minute(NamedTuple):
    start: int
    finished: int
    attempts: int
    microseconds: int
    accounts: int


_MINUTES = f"""
    WITH latest AS MATERIALIZED (
        SELECT id, (
            SELECT start FROM queues_throughput WHERE queue_id = queue.id AND start > $2 AND attempts > 0
            ORDER BY start DESC LIMIT 1
        ) AS at FROM queues_queue queue WHERE id {db.among("$1")}
    )
    SELECT queue_id, start, CAST(sum(completed + exception) AS bigint), CAST(sum(attempts) AS bigint),
        CAST(sum(microseconds) AS bigint), count(*)
    FROM latest {db.join_each("queues_throughput", f"queue_id = latest.id AND start > latest.at - {clock.HOUR}")}
    WHERE attempts > 0 AND account_id <> {NO_BOT} GROUP BY queue_id, start ORDER BY queue_id, start DESC
"""


def of(statuses: Sequence[QueueStatus], now: int) -> tuple[dict[int, Pace], dict[int, int]]:
    """The pace of each queue that has one, and about when each queue's latest attempt ended."""
    minutes = defaultdict(list)
    queue_ids = db.id_list(status.queue.id for status in statuses)
    for queue_id, *figures in db.query(_MINUTES, queue_ids, now - _REMEMBERED_FOR):
        minutes[queue_id].append(_Minute(*figures))
    paces = {each.queue.id: _pace(each, minutes[each.queue.id], now) for each in statuses if each.queue.id in minutes}
    ends = {queue_id: _end(found[0], now) for queue_id, found in minutes.items()}
    return {queue_id: pace for queue_id, pace in paces.items() if pace}, ends


def _end(minute: _Minute, now: int) -> int:
    is_merged = minute.start < now - BY_THE_MINUTE_FOR and not minute.start % QUARTER
    return min(now, minute.start + (QUARTER if is_merged else clock.MINUTE))


def _pace(status: QueueStatus, latest_first: list[_Minute], now: int) -> Pace | None:
    usual = sum(minute.microseconds for minute in latest_first) / sum(minute.attempts for minute in latest_first)
    window, pause = max(_SHORTEST_WINDOW, 10 * usual), max(_SHORTEST_BREAK, 3 * usual)
    run = latest_first[:1]
    for minute in latest_first[1:]:
        if run[0].start - minute.start >= window or run[-1].start - _end(minute, now) > pause:
            break
        run.append(minute)
    finished, worked = sum(minute.finished for minute in run), sum(minute.microseconds for minute in run)
    if finished <= 0:
        return None
    end = _end(run[0], now)
    # The first attempts began before the minute in which they ended.
    span = max(end - run[-1].start + max(0, usual - clock.MINUTE), usual, clock.SECOND)
    queue, item_time = status.queue, max(1, worked / finished)
    ceiling = (queue.max_locked or float("inf")) / item_time
    if queue.max_starts_per_minute:
        share_finished = min(1, finished / sum(minute.attempts for minute in run))
        ceiling = min(ceiling, queue.max_starts_per_minute * share_finished / clock.MINUTE)
    bots = max(round(worked / span), *(minute.accounts for minute in run))
    if status.counts[states.LOCKED] and now - end > pause:
        # Work has begun again, perhaps with other bots, and none has reported yet.
        return None
    return Pace(min(finished / span, ceiling), bots, item_time, ceiling, end)
