"""Working hours: the weekly windows in which a queue hands out items."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Annotated, Literal, get_args

from msgspec import Meta

from queues import clock
from queues.codec import Input

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS = get_args(Day)
TimeOfDay = Annotated[str, Meta(pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$", max_length=5)]


class Window(Input, kw_only=True):
    """Opens at `start` on each of `days`. An `end` that is not after `start` is on the next day."""

    days: Annotated[list[Day], Meta(min_length=1, max_length=7)]
    start: TimeOfDay
    end: TimeOfDay


def next_opening(windows: Sequence[Window], zone: tzinfo, now: int) -> int:
    """The first instant, from `now` on, that lies in a window. No windows means always open."""
    if not windows:
        return now
    today = clock.to_datetime(now).astimezone(zone).date()
    openings = []
    for day in (today + timedelta(days=offset) for offset in range(-1, 8)):
        for window in windows:
            if DAYS[day.weekday()] in window.days:
                start, end = (datetime.fromisoformat(f"{day}T{at}") for at in (window.start, window.end))
                if end <= start:
                    end += timedelta(days=1)
                if clock.from_datetime(end.replace(tzinfo=zone)) > now:
                    openings.append(clock.from_datetime(start.replace(tzinfo=zone)))
    return max(now, min(openings))
