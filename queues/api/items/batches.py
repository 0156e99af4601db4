from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, defstruct
from rest_framework.request import Request

from queues.access import authorization
from queues.api.core import paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.api.items.bulk_actions import BulkActionView, bulk_action_view
from queues.api.queues.queue_view import Counts
from queues.models import Batch
from queues.operations.items import batches
from queues.queries.items import batch_progress

StageView: Any = defstruct("Stage", [("queue", str), ("counts", Counts)])
BatchView = defstruct(
    "Batch",
    [
        ("id", int),
        ("queue", str),
        ("name", str),
        ("state", Annotated[str, Meta(description="loading, working or finished, by its own items alone.")]),
        ("total", int),
        ("finished", int),
        ("counts", Counts),
        ("stages", Annotated[list[StageView], Meta(description="With follow-ups, in the queues that you can see.")]),
        ("settled", Annotated[bool, Meta(description="Its items and all their follow-ups have finished.")]),
        ("created_by", str),
        ("created_at", datetime),
        ("finished_at", datetime | None),
        ("settled_at", datetime | None),
        ("withdrawn_at", datetime | None),
    ],
)
BatchList = paging.list_of(BatchView, "BatchList")


def _views(actor: authorization.Actor, found: Sequence[Batch]) -> list[Any]:
    progresses = batch_progress.of(found)
    all_stages = batch_progress.stages(progresses, authorization.visible_queues(actor))
    return [
        BatchView(
            id=each.batch.id,
            queue=each.batch.queue.name,
            name=each.batch.name,
            state=each.state,
            total=each.total,
            finished=each.finished,
            counts=each.counts,
            stages=[StageView(stage.queue, stage.counts) for stage in stages],
            settled=each.batch.settled_at is not None,
            created_by=each.batch.created_by.name,
            created_at=each.batch.created_at,
            finished_at=each.batch.finished_at,
            settled_at=each.batch.settled_at,
            withdrawn_at=each.batch.withdrawn_at,
        )
        for each, stages in zip(progresses, all_stages, strict=True)
    ]


def _batch_reply(actor: authorization.Actor, batch_id: int) -> HttpResponse:
    return reply(_views(actor, [batches.find(actor, batch_id)[0]])[0])


class QueueBatches(ApiView):
    @operation("batches.list", "List a queue's batches", query=paging.Paging, reply=BatchList)
    def get(self, request: Request, name: str) -> HttpResponse:
        """To make one, add items with `batch`."""
        of_queue = Batch.objects.filter(queue=authorization.queue_named(self.actor, name).id)
        found, next_url = paging.by_id(self.http, of_queue.select_related("queue", "created_by"))
        return reply(BatchList(_views(self.actor, found), next_url))


class OneBatch(ApiView):
    @operation("batches.read", "Read a batch's progress", reply=BatchView)
    def get(self, request: Request, id: int) -> HttpResponse:
        return _batch_reply(self.actor, id)


class Close(ApiView):
    @operation("batches.close", "Say that a batch has all its items", reply=BatchView)
    def post(self, request: Request, id: int) -> HttpResponse:
        batches.close(self.actor, id)
        return _batch_reply(self.actor, id)


class Withdraw(ApiView):
    @operation(
        "batches.withdraw",
        "Hand out none of a batch's items, or of their follow-ups, again",
        reply=BulkActionView,
        status=202,
    )
    def post(self, request: Request, id: int) -> HttpResponse:
        return reply(bulk_action_view(batches.withdraw(self.actor, id)), 202)


ROUTES = [
    path("queues/<str:name>/batches", QueueBatches.as_view()),
    path("batches/<int:id>", OneBatch.as_view()),
    path("batches/<int:id>/close", Close.as_view()),
    path("batches/<int:id>/withdraw", Withdraw.as_view()),
]
