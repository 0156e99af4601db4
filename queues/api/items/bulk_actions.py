from datetime import datetime
from typing import Annotated, Any, get_args

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct, defstruct, structs
from rest_framework.request import Request

from queues.access import authorization
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.domain.states import State
from queues.engine.actions import repair
from queues.engine.core import action_types
from queues.models import BulkAction
from queues.operations.items import bulk_actions, moving_ahead
from queues.operations.items.bulk_selection import Choice
from queues.queries.filtering.filters import ItemFilter


def _never_blank(shape: Any, name: str, **types: Any) -> Any:
    """`shape` with null refused: a script's unset variable must not turn “delete these” into “delete all”."""
    fields: list[Any] = [
        (each.name, types.get(each.name) or get_args(each.type)[0], [] if each.default_factory is list else None)
        for each in structs.fields(shape)
    ]
    return defstruct(name, fields, bases=(shape,), kw_only=True)


_Filter = _never_blank(ItemFilter, "BulkFilter", state=Annotated[list[State], Meta(min_length=1)])
_Choice: Any = _never_blank(Choice, "BulkChoice", filter=_Filter)


class NewBulkAction(_Choice, kw_only=True):  # type: ignore[call-arg]
    do: action_types.ForMany
    confirm: Annotated[bool, Meta(description="If false, the items are only counted until you confirm.")] = True


class Skipped(Struct):
    """`ids` are the first 1,000."""

    code: str
    detail: str
    count: int
    ids: list[int]


class BulkActionView(Struct):
    id: int
    queue: str
    action: str
    state: Annotated[str, Meta(description="needs_input, running, done or failed.")]
    total: int
    applied: int
    skipped: list[Skipped]
    unmatched_keys: list[str]
    detail: str
    created_by: str
    created_at: datetime
    finished_at: datetime | None


BulkActionList = paging.list_of(BulkActionView, "BulkActionList")


def bulk_action_view(job: BulkAction) -> BulkActionView:
    action = bulk_actions.action_of(job)
    return BulkActionView(
        id=job.id,
        queue=job.queue.name,
        action=action.word(),
        state=job.state,
        total=job.total,
        applied=job.applied,
        skipped=[Skipped(code, str(repair.SKIPS[code]), **cause) for code, cause in job.skipped.items()],
        unmatched_keys=bulk_actions.shown_keys(job),
        detail=job.detail or (str(action_types.Erase.caveat) if isinstance(action, action_types.Erase) else ""),
        created_by=job.account.name,
        created_at=job.created_at,
        finished_at=job.finished_at,
    )


class QueueBulkActions(ApiView):
    @operation("bulk.list", "List a queue's bulk actions", query=paging.Paging, reply=BulkActionList)
    def get(self, request: Request, name: str) -> HttpResponse:
        jobs = BulkAction.objects.filter(queue=authorization.queue_named(self.actor, name).id)
        found, next_url = paging.by_id(self.http, jobs.select_related("queue", "account"))
        return reply(BulkActionList([bulk_action_view(job) for job in found], next_url))

    @operation(
        "bulk.create", "Act on many items", body=NewBulkAction, reply=BulkActionView, status=202, idempotent=True
    )
    def post(self, request: Request, name: str) -> HttpResponse:
        """Up to 10,000 items, or 1,000 to erase, are done before the reply. For more, read it until it is `done`."""
        target = authorization.queue_named(self.actor, name)
        wanted = inputs.body(self.http, NewBulkAction)
        key = self.request_key(f"bulk {target.id}")
        job = bulk_actions.request(self.actor, target, wanted.do, wanted, confirmed=wanted.confirm, key=key)
        return reply(bulk_action_view(job), 202)


class ItemsToMove(Struct, forbid_unknown_fields=True):
    overdue: Annotated[bool, Meta(description="Move the items that are already past their deadline instead.")] = False


class MoveAhead(ApiView):
    @operation(
        "bulk.move_ahead",
        "Move ahead the items that will be late",
        body=ItemsToMove,
        reply=BulkActionView,
        status=202,
        idempotent=True,
    )
    def post(self, request: Request, name: str) -> HttpResponse:
        """They, and the waiting items that are due before them, get a priority ahead of all other pending items."""
        target = authorization.queue_named(self.actor, name)
        wanted, key = inputs.body(self.http, ItemsToMove), self.request_key(f"move ahead {target.id}")
        job = moving_ahead.request(self.actor, target, key, overdue=wanted.overdue)
        return reply(bulk_action_view(job), 202)


class OneBulkAction(ApiView):
    @operation("bulk.read", "Read a bulk action's progress", reply=BulkActionView)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(bulk_action_view(bulk_actions.find(self.actor, id)))


class Confirm(ApiView):
    @operation("bulk.confirm", "Run a bulk action on the items that it counted", reply=BulkActionView)
    def post(self, request: Request, id: int) -> HttpResponse:
        return reply(bulk_action_view(bulk_actions.confirm(self.actor, id)))


class Stop(ApiView):
    @operation("bulk.stop", "Stop a bulk action", reply=BulkActionView)
    def post(self, request: Request, id: int) -> HttpResponse:
        """What is done stays done."""
        return reply(bulk_action_view(bulk_actions.stop(self.actor, id)))


ROUTES = [
    path("queues/<str:name>/bulk-actions", QueueBulkActions.as_view()),
    path("queues/<str:name>/forecast/move-ahead", MoveAhead.as_view()),
    path("bulk-actions/<int:id>", OneBulkAction.as_view()),
    path("bulk-actions/<int:id>/confirm", Confirm.as_view()),
    path("bulk-actions/<int:id>/stop", Stop.as_view()),
]
