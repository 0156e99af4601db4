"""Working hours: the weekly windows in which a queue hands out items, on its calendar's working days."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Annotated

from msgspec import Meta

from queues.common import clock
from queues.common.codec import Input
from queues.domain.time.calendars import DAYS, Day, WorkingDays

TimeOfDay = Annotated[str, Meta(pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$", max_length=5)]
# When it opens, and when it closes.
Span = tuple[int, int]
# The days, start and end of each, in a form that can be a key.
_Windows = tuple[tuple[tuple[Day, ...], str, str], ...]

_WEEK = 7 * clock.DAY


class Window(Input, kw_only=True):
    """Opens at `start` on each of `days`. An `end` that is not after `start` is on the next day."""

    days: Annotated[list[Day], Meta(min_length=1, max_length=7)]
    start: TimeOfDay
    end: TimeOfDay


_ALL_DAY = Window(days=list(DAYS), start="00:00", end="00:00")


def opens_weekly(windows: Sequence[Window], weekdays: Collection[str]) -> bool:
    return any(day in weekdays for window in windows or [_ALL_DAY] for day in window.days)


class WorkingHours:
    """A window belongs to the day on which it opens. With no windows, working days are open from end to end.

    The windows and days must satisfy `opens_weekly`, so that there is always a next opening.
    """

    def __init__(self, windows: Sequence[Window], zone: tzinfo, days: WorkingDays | None = None) -> None:
        self._is_always_open = not windows and not days
        self._windows = tuple((tuple(each.days), each.start, each.end) for each in windows or [_ALL_DAY])
        self._zone, self._days = zone, days or WorkingDays()
        # An instant and the first span from then on, so that most claims only compare numbers.
        self._latest = 0, (0, 0)

    def next_opening(self, now: int) -> int:
        """The first instant, from `now` on, that is working time."""
        if self._is_always_open:
            return now
        since, (opens, closes) = self._latest
        if not since <= now < closes:
            start = now
            while not (spans := self.between(start, start + _WEEK)):
                start += _WEEK
            opens, _closes = spans[0]
            self._latest = now, spans[0]
        return max(now, opens)

    def why_off(self, now: int) -> str | None:
        """Why the calendar has the day of this instant off, if it does."""
        return self._days.why_off(self._date(now))

    def between(self, start: int, end: int) -> list[Span]:
        """The working time between two instants, in order and with no overlaps."""
        if self._is_always_open:
            return [(start, end)]
        first = self._date(start) - timedelta(days=1)
        found, reached = [], start
        for opens, closes in _opened(self._windows, self._zone, self._days, first, self._date(end)):
            opens, closes = max(opens, reached), min(closes, end)
            if closes > opens:
                found.append((opens, closes))
                reached = closes
        return found

    def _date(self, instant: int) -> date:
        return clock.to_datetime(instant).astimezone(self._zone).date()


# A page of hundreds of queues asks each about the same days, and most have the same hours.
@lru_cache(maxsize=2_048)
def _opened(windows: _Windows, zone: tzinfo, days: WorkingDays, first: date, last: date) -> Sequence[Span]:
    """The spans that open on these days, in order."""
    found = []
    for day in (first + timedelta(days=offset) for offset in range((last - first).days + 1)):
        for times in _times_on(day, windows, days):
            start, end = (datetime.fromisoformat(f"{day}T{at}") for at in times)
            if end <= start:
                end += timedelta(days=1)
            found += _while_clocks_show(start, end, zone)
    return sorted(found)


def _times_on(day: date, windows: _Windows, days: WorkingDays) -> list[tuple[str, str]]:
    def of(weekday: Day) -> list[tuple[str, str]]:
        return [(start, end) for weekdays, start, end in windows if weekday in weekdays]

    if not days.is_working(day):
        return []
    # An extra working day with no hours of its own has those of the usual working weekday before it.
    backwards = (DAYS[day.weekday() - step] for step in range(len(DAYS)))
    usual = next(weekday for weekday in backwards if weekday in days.weekdays)
    return of(DAYS[day.weekday()]) or of(usual)


def _while_clocks_show(start: datetime, end: datetime, zone: tzinfo) -> list[Span]:
    (opens, reopens), (closes, recloses) = clock.readings(start, zone), clock.readings(end, zone)
    if opens == closes:
        # The clocks skip all of it, and the day's work is not to be skipped too.
        return [(opens, opens + (end - start).seconds * clock.SECOND)]
    if opens == reopens and closes == recloses:
        return [(opens, closes)]
    gone_back = clock.clock_change(opens, recloses, zone)
    return [(opens, min(closes, gone_back)), (max(reopens, gone_back), recloses)]
