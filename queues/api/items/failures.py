from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import authorization
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.common.codec import Input
from queues.operations.queues import acknowledging
from queues.queries.filtering.filters import Line
from queues.queries.items import failure_groups, open_failures
from queues.queries.items.failure_groups import FailureGroup


class FailureQuery(Input, kw_only=True):
    limit: paging.Limit = paging.DEFAULT_LIMIT


class FailureGroups(Struct):
    total: Annotated[int, Meta(description="Items, also those in groups beyond the limit.")]
    group_count: int
    groups: list[FailureGroup]


class FailureReport(Struct):
    failed: Annotated[FailureGroups, Meta(description="Items that are exception or retrying.")]
    unknown: FailureGroups
    unacknowledged: open_failures.OpenFailures


class Acknowledgement(Input, kw_only=True):
    until: (
        Annotated[Line, Meta(description="As you read it. Later failures stay listed. The default is now.")] | None
    ) = None
    count: (
        Annotated[int, Meta(ge=0, description="As you read it. If there are more, 409 `changed_meanwhile`.")] | None
    ) = None


class Acknowledged(Struct):
    acknowledged: int


class Failures(ApiView):
    @operation("items.failures", "Group failed items by their reason", query=FailureQuery, reply=FailureReport)
    def get(self, request: Request, name: str) -> HttpResponse:
        """Largest first. Lists, exports and bulk actions take a group's `cause` as a filter."""
        queue_id = authorization.queue_named(self.actor, name).id
        limit = inputs.query(self.http, FailureQuery).limit
        parts = (
            failure_groups.of(queue_id, among, limit) for among in (failure_groups.FAILED, failure_groups.IN_DOUBT)
        )
        failed, unknown = (FailureGroups(part.item_count, part.group_count, part.largest) for part in parts)
        return reply(FailureReport(failed, unknown, open_failures.of(queue_id)))


class Acknowledge(ApiView):
    @operation("queues.acknowledge_failures", "Acknowledge its open failures", body=Acknowledgement, reply=Acknowledged)
    def post(self, request: Request, name: str) -> HttpResponse:
        """They leave the Overview's `attention`. The items do not change."""
        target = authorization.queue_named(self.actor, name, authorization.Right.REPAIR)
        seen = inputs.body(self.http, Acknowledgement)
        return reply(Acknowledged(acknowledging.acknowledge(self.actor, target, seen.until, seen.count)))


ROUTES = [
    path("queues/<str:name>/failures", Failures.as_view()),
    path("queues/<str:name>/failures/acknowledge", Acknowledge.as_view()),
]
