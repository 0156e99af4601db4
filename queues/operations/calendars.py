"""Creating, changing and deleting calendars."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import date
from typing import Annotated, Any, NamedTuple

from django.utils.translation import gettext as _
from msgspec import UNSET, Meta, UnsetType

from queues.access import authorization
from queues.access.authorization import Actor, Right
from queues.common import limits, text
from queues.common.codec import Input
from queues.common.errors import Conflict, Forbidden, Invalid, NotFound, pointer
from queues.domain.time import public_holidays, working_hours
from queues.domain.time.calendars import DAYS, Day
from queues.engine.core import transaction
from queues.models import AuditEvent, Calendar, Permission, Queue
from queues.operations.accounts.administration import accounts_locked, cleaned
from queues.operations.schedules import schedules
from queues.queries import calendars
from queues.queries.calendars import Use

_Code = Annotated[str, Meta(max_length=limits.NAME_LENGTH)]
_Dates = Annotated[list[date], Meta(max_length=limits.CALENDAR_DATES)]


class CalendarChange(Input, kw_only=True):
    """What is left out stays as it is."""

    name: str | UnsetType = UNSET
    country: Annotated[_Code, Meta(description="Whose public holidays are off, such as JP.")] | UnsetType | None = UNSET
    subdivision: _Code | UnsetType | None = UNSET
    weekdays: Annotated[list[Day], Meta(max_length=len(DAYS))] | UnsetType = UNSET
    days_off: _Dates | UnsetType = UNSET
    extra_days: _Dates | UnsetType = UNSET


class NewCalendar(CalendarChange, kw_only=True):
    name: str


class Standing(NamedTuple):
    """A calendar's uses as one account may know them, and what that account may do."""

    uses: list[Use]
    hidden_uses: int
    may_change: bool

    @property
    def is_used(self) -> bool:
        return bool(self.uses or self.hidden_uses)


def may_create(actor: Actor) -> bool:
    return actor.may(Permission.CREATE_QUEUES) or actor.may(Permission.ADMINISTER_QUEUES)


def require_creator(actor: Actor) -> None:
    if not may_create(actor):
        actor.require(Permission.CREATE_QUEUES)


def standings(actor: Actor, found: Sequence[Calendar]) -> dict[int, Standing]:
    """A change alters every queue that uses the calendar, so its creator may make one only while owning them all."""
    uses = calendars.uses(found)
    rights = authorization.rights_on(actor, {use.queue_id for each in uses.values() for use in each})
    result = {}
    for calendar in found:
        its = uses[calendar.id]
        seen = [use for use in its if Right.SEE in rights[use.queue_id]]
        is_own = may_create(actor) and calendar.created_by_id == actor.id
        owns_all = all(Right.MANAGE in rights[use.queue_id] for use in its)
        may_change = actor.may(Permission.ADMINISTER_QUEUES) or (is_own and owns_all)
        result[calendar.id] = Standing(seen, len(its) - len(seen), may_change)
    return result


def changeable(actor: Actor, calendar_id: int) -> tuple[Calendar, Standing]:
    calendar = calendars.by_id(calendar_id)
    standing = standings(actor, [calendar])[calendar.id]
    if not standing.may_change:
        raise Forbidden(
            _("Only queue administrators can change a calendar, and its creator while owning every queue that uses it.")
        )
    return calendar, standing


def values_of(calendar: Calendar) -> dict[str, Any]:
    return {name: getattr(calendar, name) for name in CalendarChange.__struct_fields__}


def create(actor: Actor, new: NewCalendar) -> Calendar:
    require_creator(actor)
    calendar = Calendar(created_by_id=actor.id)
    apply(calendar, new)
    with accounts_locked(actor):
        if Calendar.objects.count() >= limits.CALENDARS:
            detail = _("There can be at most %(limit)d calendars.") % {"limit": limits.CALENDARS}
            raise Conflict(detail, code="too_many_calendars")
        _save(calendar)
        AuditEvent.record(actor.id, "calendar.created", calendar.name, after=values_of(calendar))
    return calendar


def update(actor: Actor, calendar_id: int, change: CalendarChange) -> Calendar:
    # Whoever chooses a calendar holds this lock too, so its uses stay as they are.
    with accounts_locked(actor), ExitStack() as locks:
        calendar, _standing = changeable(actor, calendar_id)
        old, old_days = values_of(calendar), calendar.working_days()
        apply(calendar, change)
        after = {name: value for name, value in values_of(calendar).items() if value != old[name]}
        if not after:
            return calendar
        # Locked before the save, or this process could cache a queue with a change that is then undone.
        queue_ids = sorted({use.queue_id for use in calendars.uses([calendar])[calendar.id]})
        units = []
        for queue_id in queue_ids:
            # It may have been deleted meanwhile.
            with suppress(NotFound):
                units.append(locks.enter_context(transaction.exclusive(queue_id)))
        _save(calendar)
        for unit in units:
            unit.queue = _renewed(unit.queue.id, calendar)
        schedules.follow_calendar(calendar, old_days)
        before = {name: old[name] for name in after}
        AuditEvent.record(actor.id, "calendar.changed", calendar.name, before=before, after=after)
    return calendar


def _renewed(queue_id: int, calendar: Calendar) -> Queue:
    """With a new revision, by which every process knows to read the queue and its calendar again."""
    queue = Queue.objects.get(id=queue_id)
    if queue.calendar_id == calendar.id and not working_hours.opens_weekly(queue.windows, calendar.weekdays):
        detail = _("The queue “%(name)s” has working hours on none of these weekdays.") % {"name": queue.name}
        raise Conflict.at("/weekdays", detail, code="calendar_in_use")
    queue.save(update_fields=[])
    return queue


def delete(actor: Actor, calendar_id: int) -> None:
    with accounts_locked(actor):
        calendar, standing = changeable(actor, calendar_id)
        if standing.is_used:
            detail = _("A calendar cannot be deleted while a queue or a schedule uses it.")
            raise Conflict(detail, code="calendar_in_use")
        AuditEvent.record(actor.id, "calendar.deleted", calendar.name, before=values_of(calendar))
        # Deleted queues whose items are still being removed.
        calendar.queues.update(calendar=None)
        calendar.delete()


def _save(calendar: Calendar) -> None:
    if Calendar.objects.filter(name_key=text.caseless(calendar.name)).exclude(id=calendar.id).exists():
        raise Conflict.at("/name", _("That name is taken."), code="name_taken")
    calendar.save()


def apply(calendar: Calendar, change: CalendarChange) -> None:
    """Checks and tidies the change, and makes it in memory only."""
    if change.name is not UNSET:
        calendar.name = cleaned("name", text.clean_name, change.name)
    if change.country is not UNSET or change.subdivision is not UNSET:
        _set_place(calendar, change)
    if change.weekdays is not UNSET:
        calendar.weekdays = [day for day in DAYS if day in change.weekdays]
        if not calendar.weekdays:
            raise Invalid.at("/weekdays", _("Choose at least one working weekday."))
    for name in ("days_off", "extra_days"):
        if (days := getattr(change, name)) is not UNSET:
            setattr(calendar, name, _stored_dates(name, days))
    if both := set(calendar.days_off).intersection(calendar.extra_days):
        detail = _("%(day)s is both a day off and an extra working day.") % {"day": min(both)}
        raise Invalid.at("/days_off" if change.extra_days is UNSET else "/extra_days", detail)


def _stored_dates(name: str, days: list[date]) -> list[str]:
    years = limits.CALENDAR_YEARS
    for position, day in enumerate(days):
        if day.year not in years:
            detail = _("%(day)s is not in the years %(first)d to %(last)d.")
            raise Invalid.at(pointer(name, position), detail % {"day": day, "first": years[0], "last": years[-1]})
    return sorted({day.isoformat() for day in days})


def _set_place(calendar: Calendar, change: CalendarChange) -> None:
    country = calendar.country if change.country is UNSET else (change.country or "").strip().upper() or None
    if country and country not in public_holidays.countries():
        detail = _("No public holidays are known for “%(code)s”. Give a country's two-letter code, such as JP.")
        raise Invalid.at("/country", detail % {"code": text.printable(country)})
    kept = calendar.subdivision if country == calendar.country else None
    given = ((kept if change.subdivision is UNSET else change.subdivision) or "").strip()
    codes = {code.casefold(): code for code in public_holidays.countries()[country]} if country else {}
    if given and given.casefold() not in codes:
        if not country:
            raise Invalid.at("/subdivision", _("A subdivision needs a country."))
        detail = _("%(country)s has no subdivision “%(code)s” with holidays of its own. It has: %(codes)s.")
        facts = {"country": country, "code": text.printable(given), "codes": ", ".join(codes.values()) or "–"}
        raise Invalid.at("/subdivision", detail % facts)
    calendar.country, calendar.subdivision = country, codes.get(given.casefold())
