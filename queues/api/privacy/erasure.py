"""Erasing one item or one upload, and what a retention would delete."""

from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import authorization
from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.common import limits
from queues.common.codec import Input
from queues.engine.core import action_types
from queues.operations.imports import erasing
from queues.operations.items import item_actions
from queues.operations.privacy import retention
from queues.queries.items import same_values


class Erasure(Input, kw_only=True):
    comment: Annotated[
        action_types.Note, Meta(description="Kept in the audit log, unless it names an erased value.")
    ] = ""


class Erased(Struct):
    detail: str
    related: Annotated[list[int], Meta(description="Up to 1,000 other items that may hold the same values.")]


class EraseItem(ApiView):
    @operation("items.erase", "Erase an item's values everywhere", body=Erasure, reply=Erased)
    def post(self, request: Request, id: int) -> HttpResponse:
        """For owners. The item must be neither locked nor unknown. Totals stay, and backups still hold the values."""
        authorization.queue_of_item(self.actor, id, action_types.Erase.needs)
        action = action_types.Erase(comment=inputs.body(self.http, Erasure).comment)
        related = same_values.of(self.actor, [id])
        item_actions.act(self.actor, id, action)
        return reply(Erased(str(action_types.Erase.caveat), related[: limits.LIST_ITEMS]))


class EraseUpload(ApiView):
    @operation("imports.erase", "Erase an import's stored file and rejected rows", reply=Erased)
    def post(self, request: Request, id: int) -> HttpResponse:
        """For owners. Its items stay. An import that has not finished is stopped."""
        erasing.erase(self.actor, id)
        return reply(Erased(str(action_types.Erase.caveat), []))


class Period(Input, kw_only=True):
    days: Annotated[int, Meta(ge=1, le=limits.RETENTION_DAYS)]


class RetentionPreview(Struct):
    would_delete: int


class Retention(ApiView):
    @operation("queues.retention", "Count what a retention would delete at once", query=Period, reply=RetentionPreview)
    def get(self, request: Request, name: str) -> HttpResponse:
        """Changes nothing. To turn retention on, set the queue's `retention_days`."""
        target = authorization.queue_named(self.actor, name, authorization.Right.MANAGE)
        return reply(RetentionPreview(retention.would_delete(target, inputs.query(self.http, Period).days)))


ROUTES = [
    path("items/<int:id>/erase", EraseItem.as_view()),
    path("imports/<int:id>/erase", EraseUpload.as_view()),
    path("queues/<str:name>/retention", Retention.as_view()),
]
