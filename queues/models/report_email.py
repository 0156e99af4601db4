"""A report that is mailed on a schedule, and what became of each due time."""

from zoneinfo import ZoneInfo

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from queues.common import limits
from queues.domain.time import recurrence_text
from queues.domain.time.recurrence import Recurrence
from queues.models.fields import UNCHECKED, InstantField
from queues.models.notification import Delivery


class ReportEmail(models.Model):
    owner = models.ForeignKey("queues.Account", models.CASCADE, related_name="+")
    name = models.CharField(max_length=limits.NAME_LENGTH)
    recipients = models.JSONField(default=list)
    # For recipients who have no account.
    language = models.CharField(max_length=20)
    cron = models.CharField(max_length=limits.NAME_LENGTH)
    # Of the cron line, and of the report's days.
    time_zone = models.CharField(max_length=64)

    period = models.CharField(max_length=20, default="last_week")
    by = models.CharField(max_length=10, default="day")
    # The ids outlive their rows, so that a deletion cannot widen the report to all queues.
    queue = models.ForeignKey("queues.Queue", null=True, related_name="+", **UNCHECKED)
    folder = models.ForeignKey("queues.Folder", null=True, related_name="+", **UNCHECKED)
    in_no_folder = models.BooleanField(default=False)
    bot = models.TextField(null=True)
    has_bot = models.BooleanField(null=True)

    # Empty while it is paused.
    next_due_at = InstantField(null=True)

    @property
    def paused(self) -> bool:
        return self.next_due_at is None

    @property
    def recurrence(self) -> Recurrence:
        return Recurrence(self.cron, ZoneInfo(self.time_zone))

    @property
    def in_words(self) -> str:
        return recurrence_text.in_words(self.cron, self.time_zone, None, "skip")


class ReportSending(models.Model):
    """One due time of a report email, or one use of "Send now"."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        SENT = "sent", pgettext_lazy("report email", "Sent")
        FAILED = "failed", _("Failed")
        DISCARDED = "discarded", _("Discarded")

    class Fault(models.TextChoices):
        NO_MAIL = Delivery.Fault.NO_MAIL.value, Delivery.Fault.NO_MAIL.label
        MAIL = Delivery.Fault.MAIL.value, Delivery.Fault.MAIL.label
        RECIPIENT = Delivery.Fault.RECIPIENT.value, Delivery.Fault.RECIPIENT.label
        ERROR = "error", _("The report could not be made. The server's log has the cause.")
        OWNER_LEFT = "owner_left", _("Its owner can no longer use queues, so it was paused.")
        NO_QUEUES = "no_queues", _("Its queues were deleted, or its owner can no longer see them.")
        NOT_ALLOWED = "not_allowed", _("Some recipients were left out, because they may no longer get this report.")
        RESTORED = "restored", _("A backup was restored, and this may have been sent before that.")

    email = models.ForeignKey(ReportEmail, models.CASCADE, related_name="sendings")
    due_at = InstantField()
    by_hand = models.BooleanField(default=False)
    # The report's days, which a retry or a late start does not move.
    first = models.DateField()
    last = models.DateField()

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    fault = models.CharField(max_length=20, choices=Fault, null=True)
    sent_to = models.JSONField(default=list)
    tries = models.IntegerField(default=0)
    # One worker at a time sends, as for a `Job`. After a failure, this is also when the next try is due.
    turn = models.BigIntegerField(default=0)
    taken_until = models.BigIntegerField(default=0)
