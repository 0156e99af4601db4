"""Schedules, and what became of each of their due times."""

from typing import Any
from zoneinfo import ZoneInfo

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from queues.common import codec
from queues.domain.time import recurrence_text
from queues.domain.time.recurrence import Recurrence
from queues.models.fields import UNCHECKED, EncryptedTextField, InstantField


class Schedule(models.Model):
    """Adds one item to its queue at each due time. Written only under the queue's exclusive lock."""

    class OnDayOff(models.TextChoices):
        SKIP = "skip", _("Skip the run")
        NEXT = "next", _("Run on the next working day")
        PREVIOUS = "previous", _("Run on the working day before")

    class Missed(models.TextChoices):
        LATEST = "latest", _("Make up the latest run")
        ALL = "all", _("Make up every run")
        SKIP = "skip", _("Make up none")

    class Overlap(models.TextChoices):
        SKIP = "skip", _("Skip the run")
        ALLOW = "allow", _("Add another item")

    queue = models.ForeignKey("queues.Queue", models.CASCADE, related_name="+")
    name = models.TextField()
    cron = models.TextField()
    time_zone = models.CharField(max_length=64)
    calendar = models.ForeignKey("queues.Calendar", models.PROTECT, null=True, related_name="+")
    on_day_off = models.CharField(max_length=10, choices=OnDayOff, default=OnDayOff.SKIP.value)
    data = EncryptedTextField()
    # Whoever last set the data, and so counts as having added its items.
    author = models.ForeignKey("queues.Account", related_name="+", **UNCHECKED)
    # The ids of those who set it before, or issued the token that it was set with. They do not approve its items.
    former_authors = models.JSONField(default=list)
    missed = models.CharField(max_length=10, choices=Missed, default=Missed.LATEST.value)
    overlap = models.CharField(max_length=10, choices=Overlap, default=Overlap.SKIP.value)
    finish_within_seconds = models.IntegerField(null=True)
    paused = models.BooleanField(default=False)

    # The first due time that has no outcome yet. Empty while it is paused.
    next_due_at = InstantField(null=True, db_index=True)
    # The latest that has one. None up to it comes again, even if the clock is put back.
    last_due_at = InstantField(null=True)
    last_item = models.ForeignKey("queues.Item", null=True, related_name="+", **UNCHECKED)
    # When its latest alert was raised, until an item is added on time or by hand.
    troubled_at = InstantField(null=True)
    # For each cause, when people were last alerted to it.
    alerted = models.JSONField(default=dict)

    @property
    def values(self) -> dict[str, Any]:
        return codec.loads(self.data)

    @property
    def calendar_name(self) -> str | None:
        return self.calendar.name if self.calendar else None

    @property
    def recurrence(self) -> Recurrence:
        working_days = self.calendar.working_days() if self.calendar else None
        return Recurrence(self.cron, ZoneInfo(self.time_zone), working_days, self.on_day_off)

    @property
    def in_words(self) -> str:
        return recurrence_text.in_words(self.cron, self.time_zone, self.calendar_name, self.on_day_off)

    def save_progress(self) -> None:
        self.save(update_fields=["next_due_at", "last_due_at", "last_item", "troubled_at", "alerted"])


class Occurrence(models.Model):
    """What became of a due time. It holds no value from the schedule's data."""

    class Outcome(models.TextChoices):
        ADDED = "added", pgettext_lazy("schedule", "Added")
        # After downtime or a restore.
        DELAYED = "delayed", pgettext_lazy("schedule", "Added late")
        MISSED = "missed", pgettext_lazy("schedule", "Missed")
        OVERLAP = "overlap", pgettext_lazy("schedule", "Skipped")
        DUPLICATE = "duplicate", pgettext_lazy("schedule", "Duplicate key")
        INVALID = "invalid", pgettext_lazy("schedule", "Data does not fit")
        # These two replace the first two, when the item is checked.
        UNCLAIMED = "unclaimed", pgettext_lazy("schedule", "No bot came")
        LATE = "late", pgettext_lazy("schedule", "Late")

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="occurrences", db_index=False)
    due_at = InstantField()
    outcome = models.CharField(max_length=10, choices=Outcome)
    # Due times in a row that added nothing for one cause share a row, which has the last of them.
    count = models.IntegerField(default=1)
    item = models.ForeignKey("queues.Item", null=True, related_name="+", **UNCHECKED)
    # Whoever ran it by hand.
    account = models.ForeignKey("queues.Account", null=True, related_name="+", **UNCHECKED)
    # When to see whether its item is late. Empty once that is done.
    check_at = InstantField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["schedule", "id"], name="occurrence_in_order"),
            models.Index(fields=["check_at"], condition=Q(check_at__isnull=False), name="occurrence_to_check"),
        ]

    @property
    def explanation(self) -> Any:
        return CAUSES.get(self.outcome, "")


# The outcomes that raise an alert.
CAUSES: dict[str, Any] = {
    Occurrence.Outcome.DELAYED: _("The item was added late, after downtime or a restore."),
    Occurrence.Outcome.MISSED: _("No item was added, because the time passed during downtime or before a restore."),
    Occurrence.Outcome.OVERLAP: _("No item was added, because the last one is not finished."),
    Occurrence.Outcome.DUPLICATE: _("No item was added, because the queue already has its key."),
    Occurrence.Outcome.INVALID: _("No item was added, because the data does not fit the queue's structure."),
    Occurrence.Outcome.UNCLAIMED: _("No bot took the item in time. Check that its bot is running."),
    Occurrence.Outcome.LATE: _("The item was not finished by its deadline."),
}
