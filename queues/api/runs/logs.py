"""Bots' logs: uploads, and the text of a run or an attempt."""

from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.common import clock, limits
from queues.operations.logs import uploads
from queues.queries.logs import downloads


class LogOffset(Struct):
    offset: Annotated[int, Meta(description="The characters that the stream has sent in all.")]


class _LogView(ApiView):
    body_limit = limits.LOG_UPLOAD_BYTES

    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        super().setup(request, *args, **kwargs)
        # Before anything that may wait, since a line's time decides which attempt it belongs to.
        self.received_at = clock.now()


class RunLog(_LogView):
    @operation("logs.read_run", "Read a run's log", file="text/plain")
    def get(self, request: Request, id: int) -> HttpResponse:
        return downloads.of_run(self.actor, id)

    @operation("logs.add_to_run", "Add to a run's log", body=uploads.LogUpload, reply=LogOffset)
    def post(self, request: Request, id: int) -> HttpResponse:
        """Safe to repeat. After 429, send it again later."""
        upload = inputs.body(self.http, uploads.LogUpload, exact=False)
        return reply(LogOffset(uploads.to_run(self.actor, id, upload, self.received_at)))


class LeaseLog(_LogView):
    @operation("logs.add_to_attempt", "Add to an attempt's log", body=uploads.LogUpload, reply=LogOffset)
    def post(self, request: Request, lease: str) -> HttpResponse:
        """Also just after its result. Safe to repeat. After 429, send it again later."""
        upload = inputs.body(self.http, uploads.LogUpload, exact=False)
        return reply(LogOffset(uploads.to_attempt(self.actor, lease, upload, self.received_at)))


class AttemptLog(ApiView):
    @operation("logs.read_attempt", "Read an attempt's log", file="text/plain")
    def get(self, request: Request, id: int, number: int) -> HttpResponse:
        """What was sent for the attempt, and what its run wrote meanwhile."""
        return downloads.of_attempt(self.actor, id, number)


ROUTES = [
    path("leases/<str:lease>/log", LeaseLog.as_view()),
    path("runs/<int:id>/log", RunLog.as_view()),
    path("items/<int:id>/attempts/<int:number>/log", AttemptLog.as_view()),
]
