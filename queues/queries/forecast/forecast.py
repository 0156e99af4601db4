"""When each queue will be clear, and whether its deadlines will be met. docs/how-to/overview.md has the assumptions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from queues.common import clock
from queues.domain import states
from queues.domain.time.working_time import WorkingTime
from queues.queries.forecast import availability, backlog, deadlines, pace
from queues.queries.forecast.availability import SILENT_AFTER, Availability
from queues.queries.forecast.deadlines import DeadlineForecast
from queues.queries.queue_status import QueueStatus

Stop = Literal["draft", "paused", "outage", "below_threshold", "bots_stopped", "no_bots"]

# A bot that calls may be busy on another queue, so it is given longer.
_IGNORED_AFTER = 30 * clock.MINUTE
_FURTHEST = 3650 * clock.DAY
_FOR_BOTS = (states.PENDING, states.RETRYING, states.DEFERRED, states.AWAITING_APPROVAL)


class QueueForecast(Struct):
    """With `stopped_by`, nothing moves by itself, and `deadlines` is how it would go if work resumed now."""

    stopped_by: Stop | None
    # Pending, locked and retrying items, and those that await approval, which count as if they got it now.
    remaining: int
    items_per_hour: float | None
    bots: int | None
    rate_measured_at: datetime | None
    clear_at: datetime | None
    deadlines: DeadlineForecast
    awaiting_approval: int = 0
    # No bot is working or has called lately, so the forecast holds only if one starts in time.
    awaits_bot: bool = False
    # Bots hold items but have reported none for longer than usual, so the forecast holds only if they go on.
    is_stalled: bool = False


class Outlook(NamedTuple):
    status: QueueStatus
    ends: backlog.Ends
    forecast: QueueForecast


def outlooks(statuses: Sequence[QueueStatus]) -> list[Outlook]:
    now = clock.now()
    busy = [status for status in statuses if any(status.counts[state] for state in states.OPEN)]
    ends = dict.fromkeys((status.queue.id for status in statuses), backlog.Ends(None, None, None, None, None))
    ends |= backlog.ends(busy)
    paces, worked_at = pace.of(busy, now, {queue_id: each.oldest_added_at for queue_id, each in ends.items()})
    backlogs = backlog.of([status for status in busy if ends[status.queue.id].first_deadline is not None])
    bots_of = availability.of([each for each in busy if any(each.counts[state] for state in _FOR_BOTS)], now)
    found = []
    for status in statuses:
        queue_id = status.queue.id
        stop, speed, bots = _stop(status), paces.get(queue_id), bots_of.get(queue_id)
        quiet_for = 0 if status.counts[states.LOCKED] else now - worked_at.get(queue_id, 0)
        if bots:
            waited = min(quiet_for, now - (ends[queue_id].oldest_added_at or now))
            stop = stop or _stop_for_bots(status, bots, waited, was_worked=queue_id in worked_at)
            speed = speed and speed.with_share(bots.share or 1)
        forecast = _forecast(status, stop, speed, backlogs.get(queue_id), ends[queue_id], now)
        forecast.awaits_bot = bool(bots and not bots.is_calling and quiet_for > SILENT_AFTER)
        found.append(Outlook(status, ends[queue_id], forecast))
    return found


def _stop(status: QueueStatus) -> Stop | None:
    match status.wait:
        case ("draft" | "paused" | "outage" as reason, _, _) | ("below_threshold" as reason, _, None):
            return reason
        case _:
            return None


def _stop_for_bots(status: QueueStatus, bots: Availability, waited: int, *, was_worked: bool) -> Stop | None:
    """`waited` is how long pending work has gone untouched."""
    if not bots.has_bot and bots.is_any_stopped:
        return "bots_stopped"
    is_ignored = status.wait is None and waited > (_IGNORED_AFTER if bots.is_calling else SILENT_AFTER)
    # A new queue is given time to get its bots, and a new bot that calls to take over from one that is gone.
    return "no_bots" if is_ignored or (was_worked and not bots.has_bot and not bots.is_calling) else None


def _forecast(
    status: QueueStatus,
    stop: Stop | None,
    speed: pace.Pace | None,
    items: backlog.Backlog | None,
    ends: backlog.Ends,
    now: int,
) -> QueueForecast:
    awaiting = status.counts[states.AWAITING_APPROVAL]
    remaining = awaiting + sum(status.counts[state] for state in states.FLOWING)
    result = QueueForecast(stop, remaining, None, None, None, None, DeadlineForecast(), awaiting)
    if not speed and not items:
        return result
    wait = status.wait
    start = wait.until if wait and wait.reason == "below_threshold" and wait.until else now
    working = WorkingTime(status.queue.hours, start)
    if items:
        result.deadlines = deadlines.judge(items, status.counts, speed, working, now)
    if speed:
        result.items_per_hour, result.bots = round(speed.rate * clock.HOUR, 1), speed.bots
        result.rate_measured_at, result.is_stalled = clock.to_datetime(speed.measured_until), speed.is_stalled
        if remaining > awaiting and not stop:
            clear_at = working.after(remaining / speed.rate)
            if ends.last_retry_due_at:
                clear_at = max(clear_at, working.after(working.until(ends.last_retry_due_at) + speed.item_time))
            result.clear_at = clock.to_datetime(min(clear_at, now + _FURTHEST))
    return result
