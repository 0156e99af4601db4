"""When something recurs: a cron line, read in a time zone, on a calendar's working days."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from queues.common import clock, limits
from queues.common.errors import Invalid
from queues.domain.time.calendars import WorkingDays

OnDayOff = Literal["skip", "next", "previous"]

_DAY = timedelta(days=1)
_ANY_DAY = datetime(2000, 1, 1)
_FIELDS = (
    gettext_lazy("The minute “%(text)s” is not valid. Use 0 to 59, such as 30 or */15."),
    gettext_lazy("The hour “%(text)s” is not valid. Use 0 to 23, such as 6 or 9-17."),
    gettext_lazy("The day of the month “%(text)s” is not valid. Use 1 to 31, or L for the last."),
    gettext_lazy("The month “%(text)s” is not valid. Use 1 to 12, or JAN to DEC."),
    gettext_lazy("The day of the week “%(text)s” is not valid. Use 0 to 7, or MON to SUN."),
)


def parsed(cron: str) -> CronSim:
    return CronSim(cron, _ANY_DAY)


def never_due() -> Invalid:
    detail = _("This would never run: no day in the next %(years)d years fits it.")
    return Invalid(detail % {"years": limits.SCHEDULE_YEARS}, code="never_due")


def clean_cron(line: str) -> str:
    fields = line.split()
    if len(line) > limits.NAME_LENGTH:
        raise Invalid(_("This is longer than %(limit)d characters.") % {"limit": limits.NAME_LENGTH})
    if len(fields) != len(_FIELDS) or not all(field.isascii() for field in fields):
        raise Invalid(_("A cron line has five fields: minute, hour, day of the month, month and day of the week."))
    for position, field in enumerate(fields):
        try:
            # Each alone, to name the one at fault. Some steps of the wrong kind raise Python's own errors.
            parsed(" ".join(field if at == position else "*" for at in range(len(fields))))
        except (CronSimError, AssertionError, TypeError):
            raise Invalid(_FIELDS[position] % {"text": field}) from None
    try:
        parsed(line)
    except CronSimError:
        raise never_due() from None
    return " ".join(fields)


class Day(NamedTuple):
    """A day that the cron line names, and the day on which it runs: the same, a working day near it, or none."""

    named: date
    runs_on: date | None


class Recurrence(NamedTuple):
    cron: str
    zone: ZoneInfo
    working_days: WorkingDays | None = None
    on_day_off: str = "skip"

    def due_times(self, after: int) -> Iterator[int]:
        """In order, and each once: runs that are moved to the same instant are one run."""
        for day in self.days(after):
            for instant in self.times_on(day.runs_on) if day.runs_on else ():
                if instant > after:
                    after = instant
                    yield instant

    def next_due(self, after: int) -> int | None:
        return next(self.due_times(after), None)

    def brought_forward(self, due_at: int, working_days: WorkingDays) -> int:
        """The earlier due time to which other working days move this one, or else itself."""
        day, changed = clock.to_datetime(due_at).astimezone(self.zone).date(), self._replace(working_days=working_days)
        so_far = takewhile(lambda each: not each.runs_on or each.runs_on <= day, self.days(due_at))
        moved = max(filter(None, (changed._runs_on(each.named) for each in so_far if each.runs_on == day)), default=day)
        return self.times_on(moved)[0] if moved < day else due_at

    def times_on(self, day: date) -> tuple[int, ...]:
        return _times_on(*self.cron.split()[:2], day, self.zone)

    def days(self, after: int) -> Iterator[Day]:
        """From early enough to have every run after that instant. It ends once years have passed without a run."""
        # A time late in the day before may have been skipped into this one by daylight saving.
        last_run = first = clock.to_datetime(after).astimezone(self.zone).date() - _DAY
        if self.on_day_off == "next":
            first = self._working_day(first - _DAY, -_DAY) or first - limits.SCHEDULE_MOVE_DAYS * _DAY
        midnights = CronSim(" ".join(["0", "0", *self.cron.split()[2:]]), datetime.combine(first - _DAY, time(12)))
        for named in map(datetime.date, midnights):
            if named.year - last_run.year > limits.SCHEDULE_YEARS:
                return
            day = Day(named, self._runs_on(named))
            last_run = day.runs_on or last_run
            yield day

    def _runs_on(self, day: date) -> date | None:
        if self.working_days is None or self.working_days.is_working(day):
            return day
        return (
            None if self.on_day_off == "skip" else self._working_day(day, _DAY if self.on_day_off == "next" else -_DAY)
        )

    def _working_day(self, start: date, step: timedelta) -> date | None:
        near = (start + count * step for count in range(limits.SCHEDULE_MOVE_DAYS + 1))
        return next(filter(self.working_days.is_working, near), None) if self.working_days else start


def times_of_day(cron: str) -> list[time]:
    fields = parsed(cron)
    return [time(hour, minute) for hour in sorted(fields.hours) for minute in sorted(fields.minutes)]


@lru_cache(maxsize=256)
def _times_on(minutes: str, hours: str, day: date, zone: ZoneInfo) -> tuple[int, ...]:
    times = times_of_day(f"{minutes} {hours} * * *")
    # A rule for every hour is an interval, so it keeps its pace through an hour that the clocks repeat.
    kept = 2 if len({each.hour for each in times}) == 24 else 1
    return tuple(sorted({at for each in times for at in clock.readings(datetime.combine(day, each), zone)[:kept]}))
