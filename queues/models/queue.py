import secrets
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from django.db import models
from django.utils.translation import gettext_lazy as _

from queues.common import text
from queues.domain import key_forms
from queues.domain.filters import approval_rule, data_filter
from queues.domain.masks import masking
from queues.domain.structure import Field, SortField
from queues.domain.time.working_hours import Window, WorkingHours
from queues.models.queue_settings import QueueSettings
from queues.storage import encryption


def random_hex() -> str:
    return secrets.token_hex(16)


def next_version() -> dict[str, Any]:
    """For an `update` of queues whose settings or members have changed."""
    return {"version": models.F("version") + 1, "revision": random_hex()}


class Queue(QueueSettings):
    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        RUNNING = "running", _("Running")
        PAUSED = "paused", _("Paused")
        # Gone for every user, while its items are removed in small steps.
        DELETED = "deleted", _("Deleted")

    # Empty once the queue is deleted, which frees the name.
    name_key = models.TextField(unique=True, null=True, editable=False)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)

    folder = models.ForeignKey("queues.Folder", models.SET_NULL, null=True, blank=True, related_name="queues")

    fields = models.JSONField(default=list, blank=True)
    # Sensitive fields that were renamed or removed. Items still have them.
    former_sensitive_fields = models.JSONField(default=list, editable=False)
    sort_fields = models.JSONField(default=list, blank=True)

    # The data filter of the items that need approval. Empty text matches every item, and null is no rule.
    approval_when = models.TextField(null=True, blank=True, editable=False)

    # Retention has been through the queue's audit events up to this one.
    swept_event_id = models.BigIntegerField(default=0, editable=False)

    # The key that encrypts what is written from now on. Empty unless the queue is encrypted.
    key_id = models.CharField(max_length=16, blank=True, editable=False)

    # When the backup that it came from was taken, until the queue is resumed.
    restored_from = models.DateTimeField(null=True, blank=True, editable=False)

    wizard_step = models.CharField(max_length=20, blank=True)
    # Keys the digests of the queue's keys and data. Encrypted if the queue is encrypted, so read it as `salt`.
    key_salt = models.TextField(default=random_hex, editable=False)
    # Raised by each change of settings or members, so that an editor can tell that it missed one.
    version = models.BigIntegerField(default=1, editable=False)
    # New at every save, so that a process can tell whether its copy of these settings is current.
    revision = models.CharField(max_length=32, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(max_retries__range=(0, 10)), name="queue_retries_in_range"),
            models.CheckConstraint(
                condition=models.Q(unique_keys="off") | ~models.Q(key_field=""), name="queue_unique_needs_key"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def folder_name(self) -> str | None:
        return self.folder.name if self.folder else None

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.name_key = None if self.state == self.State.DELETED else text.caseless(self.name)
        self.revision = random_hex()
        if "update_fields" in kwargs:
            kwargs["update_fields"] = [*kwargs["update_fields"], "name_key", "revision"]
        super().save(*args, **kwargs)

    @cached_property
    def salt(self) -> str:
        return encryption.decrypt(self.key_salt)

    def use_key(self, key_id: str) -> None:
        """With the salt in the clear, whoever has the database could test guesses at what is encrypted."""
        self.key_id, self.key_salt = key_id, encryption.encrypt(key_id, self.salt)

    @cached_property
    def structure(self) -> list[Field]:
        return msgspec.convert(self.fields, list[Field])

    @cached_property
    def sensitive_fields(self) -> frozenset[str]:
        return frozenset(field.name for field in self.structure if field.sensitive).union(self.former_sensitive_fields)

    @cached_property
    def is_sensitive(self) -> masking.Covers:
        return masking.covering(self.sensitive_fields)

    def masker(self, *parts: Any, values: Iterable[str] = ()) -> masking.Masker:
        """For an item that holds these parts, and has had these `values`."""
        found = masking.values_in(self.is_sensitive, *parts).union(values)
        return masking.Masker(self.is_sensitive, found, self.key_field, self._field_names)

    @cached_property
    def _field_names(self) -> frozenset[str]:
        return frozenset(field.name for field in self.structure)

    @cached_property
    def has_number_keys(self) -> bool:
        return any(field.name == self.key_field and field.type == "number" for field in self.structure)

    @cached_property
    def compared_key(self) -> Callable[[str], str]:
        """Gives the form in which two keys of this queue are the same."""
        return key_forms.folded if self.has_number_keys else key_forms.as_text

    @cached_property
    def sorting(self) -> list[SortField]:
        return msgspec.convert(self.sort_fields, list[SortField])

    @cached_property
    def approval_conditions(self) -> list[data_filter.Condition]:
        return data_filter.parse(self.approval_when or "")

    @staticmethod
    def any_has_approval() -> bool:
        return Queue.objects.filter(approval_when__isnull=False).exists()

    def masked_when(self, when: str | None) -> str | None:
        """An approval rule, today's or an earlier one, as others than the queue's owners see it."""
        return when and approval_rule.masked(when, self.is_sensitive)

    def masked_approval(self, setting: dict[str, Any] | None) -> dict[str, Any] | None:
        return setting and setting | {"when": self.masked_when(setting["when"])}

    @cached_property
    def windows(self) -> list[Window]:
        return msgspec.convert(self.working_hours, list[Window])

    @cached_property
    def hours(self) -> WorkingHours:
        return WorkingHours(self.windows, self.zone, self.calendar.working_days() if self.calendar else None)

    @property
    def calendar_name(self) -> str | None:
        return self.calendar.name if self.calendar else None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def forgives_failures(self) -> bool:
        return bool(self.pause_after_failures) and self.forgive_outage_failures

    def retries_used(self, started: int, refunds: int) -> int:
        """A failure is forgiven only for as long as the queue forgives failures."""
        return started + refunds if refunds and not self.forgives_failures else started

    def retries_left(self, started: int, refunds: int) -> int:
        return max(0, self.max_retries - self.retries_used(started, refunds))
