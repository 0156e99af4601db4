"""A calendar's countries, subdivisions and weekdays, in the reader's language."""

from collections.abc import Collection

from babel import Locale
from django.utils import translation

from queues.common import text
from queues.domain.time import public_holidays
from queues.web.wizard.working_hours import DAY_LABELS


def countries() -> dict[str, str]:
    names = Locale.parse(translation.to_locale(translation.get_language() or "en")).territories
    return _by_name({code: names.get(code, code) for code in public_holidays.countries()})


def subdivisions(country: str | None) -> dict[str, str]:
    return _by_name(dict(public_holidays.subdivisions(country))) if country in public_holidays.countries() else {}


def _by_name(names: dict[str, str]) -> dict[str, str]:
    return dict(sorted(names.items(), key=lambda each: text.searchable(each[1])))


def place(country: str | None, subdivision: str | None) -> str:
    names = countries().get(country or "", country), subdivisions(country).get(subdivision or "", subdivision)
    return " · ".join(filter(None, names))


def weekdays(days: Collection[str]) -> str:
    return ", ".join(str(label) for day, label in DAY_LABELS.items() if day in days)
