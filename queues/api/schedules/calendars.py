from collections.abc import Sequence
from datetime import date
from typing import Annotated, Literal

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues import models
from queues.access.authorization import Actor
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.domain.time import public_holidays
from queues.domain.time.calendars import Day
from queues.operations import calendars
from queues.operations.calendars import CalendarChange, NewCalendar
from queues.queries.calendars import Year, named, this_year


class CalendarUse(Struct):
    queue: str
    schedule: Annotated[str | None, Meta(description="Null if it is the queue's own calendar.")]


class Calendar(Struct):
    id: int
    name: str
    country: str | None
    subdivision: str | None
    weekdays: list[Day]
    days_off: list[date]
    extra_days: list[date]
    holidays_known_until: Annotated[int | None, Meta(description="The last year whose public holidays are known.")]
    used_by: list[CalendarUse]
    hidden_uses: Annotated[int, Meta(description="Further uses, in queues that you cannot see.")]


CalendarList = paging.list_of(Calendar, "CalendarList")


class DayOff(Struct):
    date: date
    kind: Literal["holiday", "day_off", "weekend"]
    reason: str


class DaysOff(Struct):
    results: list[DayOff]


def _shown(actor: Actor, found: Sequence[models.Calendar]) -> list[Calendar]:
    standings = calendars.standings(actor, found)
    return [
        Calendar(
            id=calendar.id,
            **calendars.values_of(calendar),
            holidays_known_until=public_holidays.years(calendar.country)[-1] if calendar.country else None,
            used_by=[CalendarUse(use.queue, use.schedule) for use in standings[calendar.id].uses],
            hidden_uses=standings[calendar.id].hidden_uses,
        )
        for calendar in found
    ]


class Calendars(ApiView):
    @operation("calendars.list", "List the calendars", query=paging.Paging, reply=CalendarList)
    def get(self, request: Request) -> HttpResponse:
        found, next_url = paging.by_id(self.http, models.Calendar.objects.all())
        return reply(CalendarList(_shown(self.actor, found), next_url))

    @operation("calendars.create", "Create a calendar", body=NewCalendar, reply=Calendar, status=201)
    def post(self, request: Request) -> HttpResponse:
        """Weekdays default to Monday to Friday."""
        calendar = calendars.create(self.actor, inputs.body(self.http, NewCalendar))
        return reply(_shown(self.actor, [calendar])[0], 201)


class OneCalendar(ApiView):
    @operation("calendars.read", "Read a calendar", reply=Calendar)
    def get(self, request: Request, name: str) -> HttpResponse:
        return reply(_shown(self.actor, [named(name)])[0])

    @operation("calendars.change", "Change a calendar", body=CalendarChange, reply=Calendar)
    def patch(self, request: Request, name: str) -> HttpResponse:
        """It takes effect at once, in every queue and schedule that uses it."""
        calendar = calendars.update(self.actor, named(name).id, inputs.body(self.http, CalendarChange))
        return reply(_shown(self.actor, [calendar])[0])

    @operation("calendars.delete", "Delete a calendar that is not in use", status=204)
    def delete(self, request: Request, name: str) -> HttpResponse:
        calendars.delete(self.actor, named(name).id)
        return no_content()


class CalendarDaysOff(ApiView):
    @operation("calendars.days_off", "List a year's days off", query=Year, reply=DaysOff)
    def get(self, request: Request, name: str) -> HttpResponse:
        year = inputs.query(self.http, Year).year or this_year()
        return reply(DaysOff([DayOff(*day) for day in named(name).working_days().off_in(year)]))


ROUTES = [
    path("calendars", Calendars.as_view()),
    path("calendars/<str:name>", OneCalendar.as_view()),
    path("calendars/<str:name>/days-off", CalendarDaysOff.as_view()),
]
