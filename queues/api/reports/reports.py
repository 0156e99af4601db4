from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct, defstruct
from rest_framework.request import Request

from queues.access import authorization
from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.api.queues.queue_view import Counts
from queues.common import limits
from queues.common.codec import Input
from queues.domain.states import State
from queues.engine.core.transaction import current_queue
from queues.queries.filtering import filter_timeout
from queues.queries.filtering.filters import ItemFilter, Line, Selection
from queues.queries.items import listing
from queues.queries.stats import work_time


class KeyQuery(Input, kw_only=True):
    key: Line
    state: list[State] = []


class Found(Struct):
    found: bool
    ids: list[int]


class Contains(ApiView):
    @operation("items.contains", "Is this key in the queue?", query=KeyQuery, reply=Found)
    def get(self, request: Request, name: str) -> HttpResponse:
        queue = current_queue(authorization.queue_named(self.actor, name).id)
        wanted = inputs.query(self.http, KeyQuery)
        selection = Selection([queue.id], ItemFilter(key=wanted.key, state=wanted.state), queue.zone)
        item_ids = listing.ids_after(selection, None, limits.LIST_ITEMS)
        return reply(Found(bool(item_ids), item_ids))


class ReportDataQuery(ItemFilter, kw_only=True):
    work_seconds: Annotated[bool, Meta(description="False leaves out the times.")] = True


ReportData = defstruct(
    "ReportData", [("total", int), ("counts", Counts), ("work_seconds", work_time.WorkSeconds | None)]
)


class Report(ApiView):
    @operation("items.report", "Count items, and the time worked on them", query=ReportDataQuery, reply=ReportData)
    def get(self, request: Request, name: str) -> HttpResponse:
        queue = current_queue(authorization.queue_named(self.actor, name).id)
        wanted = inputs.query(self.http, ReportDataQuery)
        selection = Selection([queue.id], wanted, queue.zone, self.actor)
        with filter_timeout.with_filter(wanted):
            counts = work_time.counts(selection)
        seconds = work_time.work_seconds(selection) if wanted.work_seconds else None
        return reply(ReportData(sum(counts.values()), counts, seconds))


ROUTES = [
    path("queues/<str:name>/contains", Contains.as_view()),
    path("queues/<str:name>/report", Report.as_view()),
]
