"""What a schedule's settings must satisfy."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from msgspec import UNSET

from queues.access.authorization import Actor
from queues.common import clock, codec, limits, text
from queues.common.errors import Invalid, NotFound, Problem, TooLarge, pointer
from queues.domain.masks import masking
from queues.domain.time import recurrence
from queues.engine.enqueue import scheduled_items
from queues.engine.privacy import secret_masks
from queues.models import Calendar, Queue, Schedule
from queues.models.validators import validate_time_zone
from queues.operations.accounts.administration import cleaned
from queues.operations.schedules.schedule_shapes import ScheduleChange
from queues.queries import calendars, schedules


def apply(actor: Actor, queue: Queue, schedule: Schedule, change: ScheduleChange) -> None:
    """Checks and tidies the change, and makes it in memory only."""
    if change.name is not UNSET:
        schedule.name = cleaned("name", _clean_name, change.name)
    for name in ("missed", "overlap", "finish_within_seconds"):
        if (value := getattr(change, name)) is not UNSET:
            setattr(schedule, name, value)
    apply_rule(queue, schedule, change)
    if change.data is not UNSET:
        secret_masks.of(queue, actor).refuse({"data": change.data}, lambda: schedule.values)
        try:
            schedule.data = _stored_data(queue, schedule, change.data)
        except Problem as problem:
            raise problem.under("data") from None
    scheduled_items.entry_for(queue, schedule, clock.now())


def apply_rule(queue: Queue, schedule: Schedule, change: ScheduleChange) -> None:
    """The part of the change that says when it runs."""
    if change.cron is not UNSET:
        schedule.cron = cleaned("cron", recurrence.clean_cron, change.cron)
    if change.time_zone is not UNSET or not schedule.time_zone:
        schedule.time_zone = _checked_zone(change.time_zone or queue.time_zone)
    if change.calendar is not UNSET:
        schedule.calendar = _calendar(change.calendar) if change.calendar else None
    if change.on_day_off is not UNSET:
        schedule.on_day_off = change.on_day_off
    if schedule.recurrence.next_due(clock.now()) is None:
        raise recurrence.never_due().under("cron")


def misfit(queue: Queue, schedule: Schedule) -> str | None:
    """Why it can add no item, if the queue's structure has changed since it was saved."""
    try:
        scheduled_items.entry_for(queue, schedule, clock.now())
    except (Invalid, TooLarge) as problem:
        return problem.detail
    return None


def _clean_name(name: str) -> str:
    # With a due time after it, it must still fit a key.
    if len(name.strip()) > limits.SCHEDULE_NAME_LENGTH:
        raise Invalid(_("This is longer than %(limit)d characters.") % {"limit": limits.SCHEDULE_NAME_LENGTH})
    return text.clean_label(name)


def _checked_zone(name: str) -> str:
    try:
        validate_time_zone(name)
    except ValidationError as error:
        raise Invalid.at("/time_zone", error.messages[0]) from None
    return name


def _calendar(name: str) -> Calendar:
    try:
        return calendars.named(name)
    except NotFound as problem:
        raise Invalid.at("/calendar", problem.detail, code=problem.code) from None


def _stored_data(queue: Queue, schedule: Schedule, sent: dict[str, Any]) -> str:
    if scheduled_items.SCHEDULED_FOR in sent:
        detail = _("Leave out “%(name)s”. The schedule sets it to each due time.")
        raise Invalid.at(pointer(scheduled_items.SCHEDULED_FOR), detail % {"name": scheduled_items.SCHEDULED_FOR})
    codec.to_stored(sent)
    stored = codec.to_stored(masking.restored(sent, schedule.values, schedules.shown_data(queue, schedule)))
    if len(stored.encode()) > limits.SCHEDULE_DATA_BYTES:
        raise TooLarge(_("This is larger than %(limit)d KB.") % {"limit": limits.SCHEDULE_DATA_BYTES // 1024})
    return stored
