"""A recurrence in words, in the reader's language."""

from datetime import time
from itertools import pairwise
from typing import Any

from babel.lists import format_list
from cronsim import CronSim
from django.utils.dates import MONTHS, WEEKDAYS
from django.utils.text import capfirst
from django.utils.translation import get_language, ngettext, to_locale
from django.utils.translation import gettext as _

from queues.domain.time import recurrence

_MOST_TIMES_LISTED = 6
_MINUTES_A_DAY = 24 * 60


def in_words(cron: str, time_zone: str, calendar: str | None, on_day_off: str) -> str:
    fields = recurrence.parsed(cron)
    days, days_off = _days(fields), _days_off(on_day_off) if calendar else ""
    if calendar and _is_every_weekday(fields):
        if (fields.days, on_day_off) == ({1}, "next"):
            days, days_off = _("on the first working day of the month"), _("Calendar: %(calendar)s.")
        elif (fields.days, on_day_off) == ({CronSim.LAST}, "previous"):
            days, days_off = _("on the last working day of the month"), _("Calendar: %(calendar)s.")
    if len(fields.months) < len(MONTHS):
        months = _listed([MONTHS[month] for month in sorted(fields.months)])
        days = _("%(days)s in %(months)s") % {"days": days, "months": months}
    parts = {"days": days, "times": _times(recurrence.times_of_day(cron)), "zone": time_zone.replace("_", " ")}
    rule = capfirst(_("%(days)s, %(times)s (%(zone)s).") % parts)
    return f"{rule} {days_off % {'calendar': calendar}}".strip()


def interval(minutes: int) -> str:
    if minutes == 1:
        return _("every minute")
    if minutes == 60:
        return _("every hour")
    if minutes % 60:
        return ngettext("every %(count)d minute", "every %(count)d minutes", minutes) % {"count": minutes}
    return ngettext("every %(count)d hour", "every %(count)d hours", minutes // 60) % {"count": minutes // 60}


def _listed(parts: list[Any]) -> str:
    return format_list([str(part) for part in parts], locale=to_locale(get_language() or "en"))


def _times(times: list[time]) -> str:
    if len(times) <= _MOST_TIMES_LISTED:
        return _("at %(times)s") % {"times": _listed([f"{each:%H:%M}" for each in times])}
    minutes = [each.hour * 60 + each.minute for each in times]
    gap, *other_gaps = {later - earlier for earlier, later in pairwise(minutes)}
    if other_gaps:
        pace = ngettext("%(count)d time", "%(count)d times", len(times)) % {"count": len(times)}
    else:
        pace = interval(gap)
        if minutes[0] == 0 and gap * len(times) == _MINUTES_A_DAY:
            return pace
    ends = {"first": f"{times[0]:%H:%M}", "last": f"{times[-1]:%H:%M}"}
    return _("%(pace)s from %(first)s to %(last)s") % {"pace": pace, **ends}


def _plain_weekdays(fields: CronSim) -> list[int]:
    """From 0 for Monday. Cron has both 0 and 7 for Sunday."""
    return sorted({(day - 1) % 7 for day in fields.weekdays if isinstance(day, int)})


def _is_every_weekday(fields: CronSim) -> bool:
    return len(_plain_weekdays(fields)) == len(WEEKDAYS)


def _days(fields: CronSim) -> str:
    of_month = "" if fields.days >= set(range(1, 32)) else _days_of_month(fields)
    of_week = "" if _is_every_weekday(fields) else _days_of_week(fields)
    if of_month and of_week:
        both = _("%(dates)s, if that is %(weekdays)s") if fields.day_and else _("%(dates)s, and also %(weekdays)s")
        return both % {"dates": of_month, "weekdays": of_week}
    return (fields.day_and and (of_month or of_week)) or _("every day")


def _days_of_month(fields: CronSim) -> str:
    numbers = sorted(day for day in fields.days if 1 <= day <= 31)
    parts = [_("day %(numbers)s") % {"numbers": _listed(numbers)}] if numbers else []
    parts += [_("the last day")] if CronSim.LAST in fields.days else []
    parts += [_("the last weekday")] if CronSim.LAST_WEEKDAY in fields.days else []
    return _("on %(days)s of the month") % {"days": _listed(parts)}


def _days_of_week(fields: CronSim) -> str:
    plain = _plain_weekdays(fields)
    parts: list[Any] = [_("Monday to Friday")] if plain == [0, 1, 2, 3, 4] else [WEEKDAYS[day] for day in plain]
    for day, nth in sorted(each for each in fields.weekdays if isinstance(each, tuple)):
        is_last = nth == CronSim.LAST
        words = _("the last %(weekday)s of the month") if is_last else _("%(weekday)s number %(nth)d of the month")
        parts.append(words % {"weekday": WEEKDAYS[(day - 1) % 7], "nth": nth})
    return _("on %(weekdays)s") % {"weekdays": _listed(parts)}


def _days_off(on_day_off: str) -> str:
    if on_day_off == "next":
        return _("On a day off in “%(calendar)s”, it moves to the next working day.")
    if on_day_off == "previous":
        return _("On a day off in “%(calendar)s”, it moves to the working day before.")
    return _("Days off in “%(calendar)s” are skipped.")
