"""Deciding many items at once. One item's `approve` and `reject` are in `item_actions`."""

from datetime import UTC
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.common import clock, limits
from queues.common.codec import Input
from queues.common.errors import Problem
from queues.engine.actions import repair
from queues.engine.core import action_types
from queues.engine.core.requests import Id
from queues.operations.items import approvals


class DecidedItem(Input, kw_only=True):
    id: Id
    updated_at: Annotated[str, Meta(description="The item's own, exactly as you read it.")] | None = None


class Decisions(Input, kw_only=True):
    do: action_types.Decision
    items: Annotated[list[DecidedItem], Meta(min_length=1, max_length=limits.DECIDED_ITEMS)]


class SkippedItem(Struct):
    id: int
    code: str
    detail: str


class Decided(Struct):
    decided: list[int]
    skipped: list[SkippedItem]


def _shown(position: int, item: DecidedItem) -> approvals.Shown:
    try:
        return approvals.Shown(updated_at=None if item.updated_at is None else clock.parse(item.updated_at, UTC))
    except Problem as problem:
        raise problem.under("items", position, "updated_at") from None


class Approvals(ApiView):
    @operation("approvals.decide", "Approve or reject many items", body=Decisions, reply=Decided)
    def post(self, request: Request) -> HttpResponse:
        """The items may be of several queues. Each is decided or skipped by itself, and a repeat skips them all."""
        wanted = inputs.body(self.http, Decisions)
        shown = {item.id: _shown(position, item) for position, item in enumerate(wanted.items)}
        skipped = approvals.decide(self.actor, wanted.do, shown)
        reasons = [SkippedItem(item_id, code, str(repair.SKIPS[code])) for item_id, code in sorted(skipped.items())]
        return reply(Decided([item_id for item_id in shown if item_id not in skipped], reasons))


ROUTES = [path("approvals", Approvals.as_view())]
