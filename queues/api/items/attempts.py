from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request

from queues.access import authorization, folders
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.common import clock
from queues.common.errors import Problem
from queues.engine.core import feed_position
from queues.engine.core.transaction import current_queue
from queues.models import Site
from queues.queries.changes import Span
from queues.queries.items import attempt_feed

AttemptList = paging.feed_of(attempt_feed.EndedAttempt, "AttemptList")


class AttemptQuery(attempt_feed.AttemptFilter, kw_only=True):
    limit: paging.Limit = paging.DEFAULT_LIMIT
    cursor: paging.TextCursor | None = None


class Attempts(ApiView):
    @operation("attempts.list", "List ended attempts, oldest change first", query=AttemptQuery, reply=AttemptList)
    def get(self, request: Request) -> HttpResponse:
        """A feed: follow `next`, and later ask from `next_updated_after`. An attempt that changes comes again."""
        wanted = inputs.query(self.http, AttemptQuery)
        queues, zone = folders.narrowed(self.actor, wanted.folder), Site.zone()
        if wanted.queue:
            queue = current_queue(authorization.queue_named(self.actor, wanted.queue).id)
            queues, zone = queues.filter(id=queue.id), queue.zone
        try:
            since = clock.parse(wanted.updated_after, zone) if wanted.updated_after else 0
        except Problem as problem:
            raise problem.under("updated_after") from None
        queue_ids = list(queues.values_list("id", flat=True))
        span = Span.of(since, feed_position.advance(queue_ids), wanted.cursor)
        page = attempt_feed.page(self.actor, queue_ids, wanted, span, wanted.limit)
        return reply(paging.feed_page(self.http, AttemptList, page))


ROUTES = [path("attempts", Attempts.as_view())]
