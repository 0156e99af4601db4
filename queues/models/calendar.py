from datetime import date
from typing import Any

from django.db import models

from queues.common import limits, text
from queues.domain.time.calendars import DAYS, WorkingDays


def monday_to_friday() -> list[str]:
    return list(DAYS[:5])


class Calendar(models.Model):
    """Which days are worked. Queues and schedules share it."""

    name = models.CharField(max_length=limits.NAME_LENGTH)
    name_key = models.TextField(unique=True, editable=False)
    # Whose public holidays are days off, in the codes of the `holidays` package.
    country = models.TextField(null=True, blank=True)
    subdivision = models.TextField(null=True, blank=True)
    weekdays = models.JSONField(default=monday_to_friday)
    # ISO dates, in order.
    days_off = models.JSONField(default=list, blank=True)
    extra_days = models.JSONField(default=list, blank=True)
    created_by = models.ForeignKey("queues.Account", models.SET_NULL, null=True, related_name="+", editable=False)

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.name_key = text.caseless(self.name)
        super().save(*args, **kwargs)

    def working_days(self) -> WorkingDays:
        return WorkingDays(
            frozenset(self.weekdays),
            self.country,
            self.subdivision,
            frozenset(map(date.fromisoformat, self.days_off)),
            frozenset(map(date.fromisoformat, self.extra_days)),
        )
