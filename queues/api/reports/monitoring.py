import threading
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path
from django.utils.translation import gettext as _
from rest_framework.request import Request

from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import problem_reply, reply
from queues.common import limits
from queues.common.errors import Unavailable
from queues.queries.health import system_status
from queues.queries.health.system_status import SystemStatus

_places = threading.BoundedSemaphore(limits.SCRAPES_AT_ONCE)


class Scraped(ApiView):
    """A scraper gives up on a slow answer and asks again, which must not take every thread from the bots."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not _places.acquire(blocking=False):
            return problem_reply(Unavailable(_("Earlier requests for metrics or status are still being answered.")))
        try:
            return super().dispatch(request, *args, **kwargs)
        finally:
            _places.release()


class Status(Scraped):
    @operation("status.read", "Read the state of the database, the broker and background work", reply=SystemStatus)
    def get(self, request: Request) -> HttpResponse:
        return reply(system_status.read(self.actor))


class PrometheusMetrics(Scraped):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        # Loaded at the first scrape, so that a server which nobody scrapes does not pay for it.
        from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

        from queues.queries.health.metrics import Metrics

        content = generate_latest(Metrics(self.actor))
        return HttpResponse(content, CONTENT_TYPE_PLAIN_0_0_4, headers={"Cache-Control": "no-store"})


ROUTES = [
    path("status", Status.as_view()),
    path("metrics", PrometheusMetrics.as_view()),
]
