"""A calendar's year, laid out in months."""

from calendar import Calendar as MonthGrid
from datetime import date
from typing import Any, NamedTuple

from django.utils import formats
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext as _

from queues.domain.time.calendars import WorkingDays


class Day(NamedTuple):
    date: date
    # A kind of `DayOff`, "extra" or "working".
    kind: str
    reason: str


class Month(NamedTuple):
    first: date
    # None where a week reaches into another month.
    weeks: list[list[Day | None]]


class YearView(NamedTuple):
    weekdays: list[Any]
    months: list[Month]
    # The days that differ from an ordinary week.
    special: list[Day]
    working_days: int


def of(working: WorkingDays, year: int) -> YearView:
    marked = {day.date: Day(*day) for day in working.off_in(year)}
    marked |= {day: Day(day, "extra", _("extra working day")) for day in working.extra_days if day.year == year}
    grid = MonthGrid((int(formats.get_format("FIRST_DAY_OF_WEEK")) - 1) % 7)

    def cell(day: date, month: int) -> Day | None:
        return marked.get(day, Day(day, "working", "")) if day.month == month else None

    months = [
        Month(
            date(year, month, 1), [[cell(day, month) for day in week] for week in grid.monthdatescalendar(year, month)]
        )
        for month in range(1, 13)
    ]
    days = [day for month in months for week in month.weeks for day in week if day]
    return YearView(
        [WEEKDAYS_ABBR[weekday] for weekday in grid.iterweekdays()],
        months,
        [day for day in days if day.kind not in ("working", "weekend")],
        sum(day.kind in ("working", "extra") for day in days),
    )
