from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from django.http import HttpResponse
from django.urls import path
from django.utils.translation import gettext as _
from msgspec import Meta, Struct, defstruct, structs
from rest_framework.request import Request

from queues.access import authorization, folders
from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.api.queues.queue_view import Counts
from queues.common import clock
from queues.common.codec import Input
from queues.common.errors import Invalid
from queues.engine.core.transaction import current_queue
from queues.models import Site
from queues.models.validators import time_zones
from queues.queries.filtering.filters import FolderName, Line
from queues.queries.forecast import forecast
from queues.queries.health import attention
from queues.queries.health.concerns import wording
from queues.queries.health.concerns.concern import Concern
from queues.queries.queue_status import statuses
from queues.queries.stats import series

QueueOverview = defstruct(
    "QueueOverview",
    [
        ("id", int),
        ("name", str),
        ("counts", Counts),
        ("completed_last_hour", int),
        ("exception_last_hour", int),
        ("open_failures", Annotated[int, Meta(description="At least so many, if its entry has `is_estimate`.")]),
        ("oldest_pending_id", int | None),
        ("oldest_pending_added_at", datetime | None),
        ("forecast", forecast.QueueForecast),
    ],
)


class AttentionEntry(Concern, kw_only=True):
    """Something that will not resolve by itself. `count` is of what the kind is about."""

    title: Annotated[str, Meta(description="What is wrong.")]
    detail: Annotated[str, Meta(description="Why, and what to do.")]


def _entry(concern: Concern) -> AttentionEntry:
    title, detail, _link = wording.of(concern)
    time = concern.at.strftime("%Y-%m-%d %H:%M UTC") if concern.at else ""
    return AttentionEntry(*structs.astuple(concern), title=title, detail=detail.replace("%(time)s", time))


class OverviewReply(Struct):
    attention: list[AttentionEntry]
    queues: list[QueueOverview]  # type: ignore[valid-type]


class OverviewQuery(Input, kw_only=True):
    folder: FolderName | None = None


class Overview(ApiView):
    @operation(
        "reports.overview", "What needs attention, and how each queue stands", query=OverviewQuery, reply=OverviewReply
    )
    def get(self, request: Request) -> HttpResponse:
        concerns, outlooks, failures = attention.survey(self.actor, inputs.query(self.http, OverviewQuery).folder)
        trends = series.last_hour([outlook.status.queue.id for outlook in outlooks])
        queues = [
            QueueOverview(
                status.queue.id,
                status.queue.name,
                status.counts,
                *map(sum, zip(*trends[status.queue.id], strict=True)),
                failures[status.queue.id].total,
                ends.oldest_item,
                ends.oldest_added_at and clock.to_datetime(ends.oldest_added_at),
                expected,
            )
            for status, ends, expected in outlooks
        ]
        return reply(OverviewReply(list(map(_entry, concerns)), queues))


class Forecast(ApiView):
    @operation("reports.forecast", "Will the deadlines be met at the present rate?", reply=forecast.QueueForecast)
    def get(self, request: Request, name: str) -> HttpResponse:
        queue = current_queue(authorization.queue_named(self.actor, name).id)
        return reply(forecast.outlooks(statuses([queue]))[0].forecast)


class SeriesQuery(Input, kw_only=True):
    period: Annotated[series.Period, Meta(description="60 minutes, 24 hours or 30 days.")] = "day"
    time_zone: Annotated[Line, Meta(description="Where hours and days begin. The default is the site's.")] | None = None


class SiteSeriesQuery(SeriesQuery, kw_only=True):
    folder: FolderName | None = None


def _series(queue_ids: list[int], wanted: SeriesQuery) -> HttpResponse:
    if wanted.time_zone is not None and wanted.time_zone not in time_zones():
        raise Invalid(_("Give a time zone such as Europe/London."))
    return reply(series.of(queue_ids, wanted.period, ZoneInfo(wanted.time_zone) if wanted.time_zone else Site.zone()))


class Series(ApiView):
    @operation("reports.throughput", "Finished items over time", query=SiteSeriesQuery, reply=series.ThroughputSeries)
    def get(self, request: Request) -> HttpResponse:
        wanted = inputs.query(self.http, SiteSeriesQuery)
        return _series(list(folders.narrowed(self.actor, wanted.folder).values_list("id", flat=True)), wanted)


class QueueSeries(ApiView):
    @operation("queues.throughput", "Its finished items over time", query=SeriesQuery, reply=series.ThroughputSeries)
    def get(self, request: Request, name: str) -> HttpResponse:
        return _series([authorization.queue_named(self.actor, name).id], inputs.query(self.http, SeriesQuery))


ROUTES = [
    path("overview", Overview.as_view()),
    path("throughput", Series.as_view()),
    path("queues/<str:name>/forecast", Forecast.as_view()),
    path("queues/<str:name>/throughput", QueueSeries.as_view()),
]
