from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Annotated, Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues import models
from queues.access import authorization
from queues.access.authorization import Right
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common import clock, limits
from queues.common.codec import Input
from queues.common.errors import Invalid, Problem
from queues.domain.time.recurrence import OnDayOff
from queues.operations.schedules import schedules as operations
from queues.operations.schedules.schedule_shapes import Missed, NewSchedule, Overlap, ScheduleChange
from queues.queries import schedules


class Occurrence(Struct):
    """What became of a due time."""

    id: int
    scheduled_for: datetime
    outcome: Annotated[str, Meta(description=f"One of {', '.join(models.Occurrence.Outcome.values)}.")]
    count: Annotated[int, Meta(description="Due times in a row that added nothing, up to `scheduled_for`.")]
    item: int | None
    item_state: str | None
    run_by: Annotated[str | None, Meta(description="Whoever ran it by hand.")]


class Schedule(Struct):
    id: int
    queue: str
    name: str
    cron: str
    time_zone: str
    calendar: str | None
    on_day_off: OnDayOff
    missed: Missed
    overlap: Overlap
    finish_within_seconds: int | None
    data: dict[str, Any]
    in_words: str
    paused: bool
    next_due_at: datetime | None
    last_occurrence: Occurrence | None


class ScheduleRun(Struct):
    item: Annotated[int, Meta(description="The id of the item that was added.")]


class UpcomingQuery(Input, kw_only=True):
    after: Annotated[str, Meta(description="RFC 3339, by default in the schedule's time zone.")] | None = None
    limit: paging.Limit = 5


class DueTimes(Struct):
    results: list[datetime]


ScheduleList = paging.list_of(Schedule, "ScheduleList")
OccurrenceList = paging.list_of(Occurrence, "OccurrenceList")


def _occurrence(found: Any) -> Occurrence:
    run_by = found.account.name if found.account else None
    return Occurrence(found.id, found.due_at, found.outcome, found.count, found.item_id, found.item_state, run_by)


def _shown(found: Sequence[models.Schedule]) -> list[Schedule]:
    last = schedules.last_occurrences(found)
    return [
        Schedule(
            id=each.id,
            queue=each.queue.name,
            **schedules.definition_of(each.queue, each),
            in_words=each.in_words,
            paused=each.paused,
            next_due_at=each.next_due_at,
            last_occurrence=_occurrence(last[each.id]) if each.id in last else None,
        )
        for each in found
    ]


def _one(schedule: models.Schedule, status: int = 200) -> HttpResponse:
    return reply(_shown([schedule])[0], status)


def _page(request: HttpRequest, rows: QuerySet[models.Schedule]) -> HttpResponse:
    found, next_url = paging.by_id(request, rows)
    return reply(ScheduleList(_shown(found), next_url))


class AllSchedules(ApiView):
    @operation("schedules.all", "List the schedules of all your queues", query=paging.Paging, reply=ScheduleList)
    def get(self, request: Request) -> HttpResponse:
        return _page(self.http, schedules.visible(self.actor))


class QueueSchedules(ApiView):
    @operation("schedules.list", "List a queue's schedules", query=paging.Paging, reply=ScheduleList)
    def get(self, request: Request, name: str) -> HttpResponse:
        return _page(self.http, schedules.of_queue(authorization.queue_named(self.actor, name).id))

    @operation("schedules.create", "Create a schedule", body=NewSchedule, reply=Schedule, status=201)
    def post(self, request: Request, name: str) -> HttpResponse:
        """At each due time it adds one item, whose data is `data` plus `scheduled_for`."""
        target = authorization.queue_named(self.actor, name, Right.MANAGE)
        return _one(operations.create(self.actor, target, inputs.body(self.http, NewSchedule)), 201)


class OneSchedule(ApiView):
    @operation("schedules.read", "Read a schedule", reply=Schedule)
    def get(self, request: Request, id: int) -> HttpResponse:
        return _one(schedules.find(self.actor, id)[0])

    @operation("schedules.change", "Change a schedule", body=ScheduleChange, reply=Schedule)
    def patch(self, request: Request, id: int) -> HttpResponse:
        change = inputs.body(self.http, ScheduleChange)
        return _one(operations.edit(self.actor, id, lambda _saved: change))

    @operation("schedules.delete", "Delete a schedule", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        operations.delete(self.actor, id)
        return no_content()


class Upcoming(ApiView):
    @operation("schedules.upcoming", "List a schedule's next due times", query=UpcomingQuery, reply=DueTimes)
    def get(self, request: Request, id: int) -> HttpResponse:
        """By its rule, even while it is paused."""
        rule, query = schedules.find(self.actor, id)[0].recurrence, inputs.query(self.http, UpcomingQuery)
        try:
            after = clock.parse(query.after, rule.zone) if query.after else clock.now()
        except Problem as problem:
            raise problem.under("after") from None
        if abs(after - clock.now()) > limits.DELAY_SECONDS * clock.SECOND:
            raise Invalid.at("/after", _("Give a time within 100 years of now."))
        return reply(DueTimes([clock.to_datetime(each) for each in islice(rule.due_times(after), query.limit)]))


class Occurrences(ApiView):
    @operation("schedules.occurrences", "List what became of due times", query=paging.Paging, reply=OccurrenceList)
    def get(self, request: Request, id: int) -> HttpResponse:
        found, next_url = paging.by_id(self.http, schedules.history(schedules.find(self.actor, id)[0].id))
        return reply(OccurrenceList([_occurrence(each) for each in found], next_url))


class RunNow(ApiView):
    @operation("schedules.run", "Add a schedule's item now", reply=ScheduleRun, idempotent=True)
    def post(self, request: Request, id: int) -> HttpResponse:
        """Also while it is paused. If `overlap` is `skip` and its last item is unfinished, 409 `schedule_overlap`."""
        return reply(ScheduleRun(operations.run_now(self.actor, id, self.request_key(f"schedules/{id}/run"))))


def _switch(word: str, summary: str, *, paused: bool) -> URLPattern:
    class Switch(ApiView):
        @operation(f"schedules.{word}", summary, reply=Schedule)
        def post(self, request: Request, id: int) -> HttpResponse:
            return _one(operations.set_paused(self.actor, id, paused))

    return path(f"schedules/<int:id>/{word}", Switch.as_view())


ROUTES = [
    path("schedules", AllSchedules.as_view()),
    path("queues/<str:name>/schedules", QueueSchedules.as_view()),
    path("schedules/<int:id>", OneSchedule.as_view()),
    path("schedules/<int:id>/upcoming", Upcoming.as_view()),
    path("schedules/<int:id>/occurrences", Occurrences.as_view()),
    path("schedules/<int:id>/run", RunNow.as_view()),
    _switch("pause", "Pause a schedule", paused=True),
    _switch("resume", "Resume a schedule, from its next due time", paused=False),
]
