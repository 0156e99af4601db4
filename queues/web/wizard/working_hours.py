"""The table of working hours in the General step."""

from typing import Any

from django.http import QueryDict
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext as _

from queues.common import limits
from queues.domain.time.calendars import DAYS
from queues.web.wizard import rows
from queues.web.wizard.rows import Row

DAY_LABELS: dict[str, Any] = dict(zip(DAYS, WEEKDAYS_ABBR.values(), strict=True))


class HoursTable:
    new_row = rows.new_row(days=DAYS[:5], start="09:00", end="17:00")
    day_labels = DAY_LABELS
    most_rows = limits.WORKING_PERIODS

    def __init__(self, windows: list[dict[str, Any]], data: QueryDict | None) -> None:
        self.rows = [Row(str(position), window) for position, window in enumerate(windows)]
        if data is not None:
            self.rows = rows.posted(data, "hours", ("start", "end"), DAYS)
            for row in self.rows:
                row.values["days"] = [day for day in DAYS if row.values.pop(day)]

    def windows(self) -> list[dict[str, Any]]:
        return [row.values for row in self.rows]

    def mark(self, position: int, part: str) -> None:
        refusal = _("Choose at least one day.") if part == "days" else _("Give a time such as 09:00.")
        self.rows[position].errors[part] = refusal


def in_words(windows: list[dict[str, Any]]) -> str:
    return "; ".join(
        f"{', '.join(str(DAY_LABELS[day]) for day in window['days'])} {window['start']}–{window['end']}"
        for window in windows
    )
