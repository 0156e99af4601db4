"""Creating, changing, pausing, running and deleting schedules. A queue's owners do these."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.utils.translation import gettext as _

from queues.access.authorization import Actor, QueueAccess, Right
from queues.common import clock, limits, text
from queues.common.errors import Conflict
from queues.domain.time.calendars import WorkingDays
from queues.engine.core import idempotency, transaction
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.enqueue import add, scheduled_items
from queues.models import Calendar, Schedule
from queues.operations.accounts.administration import accounts_locked
from queues.operations.schedules import schedule_validation
from queues.operations.schedules.schedule_shapes import NewSchedule, ScheduleChange
from queues.queries import schedules
from queues.queries.items import item_authors


def create(actor: Actor, target: QueueAccess, new: NewSchedule) -> Schedule:
    target.require(Right.MANAGE)
    # Whoever changes or deletes a calendar holds the first of these locks too.
    with accounts_locked(actor), transaction.exclusive(target.id) as unit:
        return save(unit, actor, Schedule(queue_id=target.id, data="{}"), new)


def edit(actor: Actor, schedule_id: int, changes_to: Callable[[Schedule], ScheduleChange]) -> Schedule:
    with _held(actor, schedule_id) as (unit, schedule):
        return save(unit, actor, schedule, changes_to(schedule))


def save(unit: UnitOfWork, actor: Actor, schedule: Schedule, change: ScheduleChange) -> Schedule:
    """The caller has checked the right, and holds the locks that `create` takes."""
    is_new = schedule.pk is None
    before, old_data = {} if is_new else schedules.settings_of(schedule), schedule.data
    schedule_validation.apply(actor, unit.queue, schedule, change)
    _require_room(schedule)
    after: dict[str, Any] = {
        name: value for name, value in schedules.settings_of(schedule).items() if value != before.get(name)
    }
    if schedule.data != old_data:
        # The values may be sensitive, and the audit log is neither masked nor encrypted for them.
        after["data_changed"] = True
    if is_new or schedule.data != old_data:
        earlier = set() if is_new else {*schedule.former_authors, schedule.author_id}
        schedule.former_authors = sorted((earlier | item_authors.of_request(actor)) - {actor.id})
        schedule.author_id = actor.id
    if after.keys() & {"cron", "time_zone", "calendar", "on_day_off"}:
        _reschedule(schedule, unit.now)
    schedule.save()
    if is_new:
        unit.audit(actor.id, "schedule.created", after=after)
    elif after:
        old = {name: before[name] for name in ["name", *after] if name in before}
        unit.audit(actor.id, "schedule.changed", before=old, after={"name": schedule.name} | after)
    return schedule


def _require_room(schedule: Schedule) -> None:
    others = Schedule.objects.filter(queue=schedule.queue_id).exclude(id=schedule.pk).values_list("name", flat=True)
    if len(others) >= limits.SCHEDULES:
        detail = _("A queue has at most %(limit)d schedules.") % {"limit": limits.SCHEDULES}
        raise Conflict(detail, code="too_many_schedules")
    if text.caseless(schedule.name) in map(text.caseless, others):
        raise Conflict.at("/name", _("That name is taken."), code="name_taken")


def _reschedule(schedule: Schedule, now: int) -> None:
    """A due time that has come and has no outcome yet is kept, if the rule still has it."""
    after = min(now, clock.from_datetime(schedule.next_due_at) - 1) if schedule.next_due_at else now
    last = clock.from_datetime(schedule.last_due_at) if schedule.last_due_at else 0
    # One that is far ahead came from a clock that was wrong, and must not silence the schedule until then.
    if last < now + clock.DAY:
        after = max(after, last)
    due_at = None if schedule.paused else schedule.recurrence.next_due(after)
    schedule.next_due_at = due_at and clock.to_datetime(due_at)


def follow_calendar(calendar: Calendar, old_days: WorkingDays) -> None:
    """Call this as a calendar is changed, with the queues that use it locked."""
    now = clock.now()
    for schedule in Schedule.objects.filter(calendar=calendar).defer("data"):
        schedule.calendar = calendar
        if schedule.recurrence.next_due(now) is None:
            detail = _("With these days, the schedule “%(name)s” would never run.") % {"name": schedule.name}
            raise Conflict(detail, code="calendar_in_use")
        if schedule.next_due_at:
            # A run that moves to a time that has passed is then made up, or reported as missed.
            old, due_at = schedule.recurrence._replace(working_days=old_days), clock.from_datetime(schedule.next_due_at)
            schedule.next_due_at = clock.to_datetime(old.brought_forward(due_at, calendar.working_days()))
        _reschedule(schedule, now)
        schedule.save_progress()


def set_paused(actor: Actor, schedule_id: int, paused: bool) -> Schedule:
    """Due times that pass while it is paused are not made up."""
    with _held(actor, schedule_id) as (unit, schedule):
        if schedule.paused != paused:
            schedule.paused, schedule.troubled_at = paused, None
            _reschedule(schedule, unit.now)
            schedule.save(update_fields=["paused", "troubled_at", "next_due_at"])
            unit.audit(actor.id, "schedule.paused" if paused else "schedule.resumed", after={"name": schedule.name})
    return schedule


def run_now(actor: Actor, schedule_id: int, key: idempotency.IdempotencyKey | None = None) -> int:
    """Adds an item beside those of its due times, and returns its id."""
    target = schedules.find(actor, schedule_id, Right.MANAGE)[1]

    def work(txn: transaction.Transaction) -> int:
        if earlier := idempotency.lookup(key):
            return earlier
        unit = txn.enter(target.id, exclusive=True)
        schedule = schedules.by_id(schedule_id)
        add.refuse_draft(unit.queue)
        if unit.queue.restored_from:
            raise Conflict(_("After a restore, no schedule runs until its queue is resumed."), code="queue_restored")
        if scheduled_items.would_overlap(unit, schedule):
            raise Conflict(_("No item was added, because the last one is not finished."), code="schedule_overlap")
        # Never a whole second, so that it cannot take the key of a due time.
        item_id = scheduled_items.insert(unit, schedule, unit.now | 1, account_id=actor.id)
        if item_id is None:
            raise Conflict(_("No item was added, because the queue already has its key."), code="duplicate_key")
        schedule.save_progress()
        idempotency.store(key, item_id)
        return item_id

    return transaction.run(work)


def delete(actor: Actor, schedule_id: int) -> int:
    """Returns its queue's id. The items that it added stay."""
    with _held(actor, schedule_id) as (unit, schedule):
        remove(unit, actor, schedule)
    return unit.queue.id


def remove(unit: UnitOfWork, actor: Actor, schedule: Schedule) -> None:
    unit.audit(actor.id, "schedule.deleted", before=schedules.settings_of(schedule))
    schedule.delete()


@contextmanager
def _held(actor: Actor, schedule_id: int) -> Iterator[tuple[UnitOfWork, Schedule]]:
    target = schedules.find(actor, schedule_id, Right.MANAGE)[1]
    with accounts_locked(actor), transaction.exclusive(target.id) as unit:
        yield unit, schedules.by_id(schedule_id)
