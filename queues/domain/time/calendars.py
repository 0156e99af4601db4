"""Which days a calendar works."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple, get_args

from django.utils import translation
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _

from queues.domain.time import public_holidays

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)


class DayOff(NamedTuple):
    date: date
    kind: Literal["holiday", "day_off", "weekend"]
    # The holiday's name, "day off" or the weekday, in the reader's language.
    reason: str


@dataclass(frozen=True)
class WorkingDays:
    """The weekdays, less public holidays and `days_off`, plus `extra_days`. By default, every day."""

    weekdays: frozenset[str] = frozenset(DAYS)
    country: str | None = None
    subdivision: str | None = None
    days_off: frozenset[date] = frozenset()
    extra_days: frozenset[date] = frozenset()

    def is_working(self, day: date) -> bool:
        if day in self.extra_days:
            return True
        return DAYS[day.weekday()] in self.weekdays and day not in self.days_off and not self._is_holiday(day)

    def why_off(self, day: date) -> str | None:
        """None for a working day."""
        return None if self.is_working(day) else self._day_off(day).reason

    def off_in(self, year: int) -> Iterator[DayOff]:
        days = map(date.fromordinal, range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1))
        return (self._day_off(day) for day in days if not self.is_working(day))

    def _day_off(self, day: date) -> DayOff:
        if holiday := self.holiday(day):
            return DayOff(day, "holiday", holiday)
        if day in self.days_off:
            return DayOff(day, "day_off", _("day off"))
        return DayOff(day, "weekend", str(WEEKDAYS[day.weekday()]))

    def holiday(self, day: date) -> str | None:
        """The name of the public holiday on this day, whether or not it is worked."""
        if not self.country:
            return None
        language = translation.to_locale(translation.get_language() or "en")
        return public_holidays.of_year(self.country, self.subdivision, day.year, language).get(day)

    def _is_holiday(self, day: date) -> bool:
        return self.country is not None and day in public_holidays.of_year(self.country, self.subdivision, day.year)
