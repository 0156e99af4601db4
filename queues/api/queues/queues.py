from collections.abc import Callable
from typing import Annotated

from django.http import HttpResponse
from django.urls import URLPattern, path
from msgspec import UNSET, Meta
from msgspec.structs import replace
from rest_framework.request import Request

from queues.access import authorization, folders
from queues.access.authorization import Actor, QueueAccess, Right
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.api.queues.queue_view import QueueView, queue_views
from queues.common.codec import Input
from queues.engine.core.transaction import current_queue
from queues.operations.definitions import copying
from queues.operations.queues import (
    confirmations,
    definitions,
    moving,
    queue_lifecycle,
    queue_settings,
    sensitive_fields,
)
from queues.operations.queues.queue_shapes import NewQueue, Settings
from queues.queries.filtering.filters import FolderName

QueueList = paging.list_of(QueueView, "QueueList")


class QueueQuery(paging.Paging, kw_only=True):
    folder: FolderName | None = None


class QueueChange(Settings, kw_only=True):
    version: Annotated[int, Meta(description="As last read. If it is stale, 409 `changed_meanwhile`.")] | None = None
    confirm: confirmations.Confirm = []

    @property
    def may_unmark(self) -> bool:
        """Many settings with no version are a definition, which may be older than a mark."""
        others = [name for name in Settings.__struct_fields__ if name not in ("fields", "sort_fields")]
        is_meant = self.version is not None or confirmations.UNMASK_DATA in self.confirm
        return is_meant or all(getattr(self, name) is UNSET for name in others)


def queue_reply(actor: Actor, queue_id: int, status: int = 200) -> HttpResponse:
    return reply(queue_views(actor, [current_queue(queue_id)])[0], status)


class Queues(ApiView):
    @operation("queues.list", "List the queues that you can see", query=QueueQuery, reply=QueueList)
    def get(self, request: Request) -> HttpResponse:
        wanted = inputs.query(self.http, QueueQuery)
        queues, next_url = paging.by_id(self.http, folders.narrowed(self.actor, wanted.folder), wanted)
        return reply(QueueList(queue_views(self.actor, queues), next_url))

    @operation("queues.create", "Create a queue", body=NewQueue, reply=QueueView, status=201)
    def post(self, request: Request) -> HttpResponse:
        """Only `name` is required. Outside a folder, you become an owner."""
        moving.require_creator(self.actor)
        return queue_reply(self.actor, queue_settings.create(self.actor, inputs.body(self.http, NewQueue)).id, 201)


class OneQueue(ApiView):
    @operation("queues.read", "Read a queue", reply=QueueView)
    def get(self, request: Request, name: str) -> HttpResponse:
        return queue_reply(self.actor, authorization.queue_named(self.actor, name).id)

    @operation("queues.change", "Change settings or members", body=QueueChange, reply=QueueView)
    def patch(self, request: Request, name: str) -> HttpResponse:
        """What is left out stays as it is. Bots address a queue by name, so tell them of a new one."""
        target = authorization.queue_named(self.actor, name, Right.MANAGE)
        change = inputs.body(self.http, QueueChange)
        if change.fields is not UNSET and not change.may_unmark:
            change.fields = [each if each.sensitive else replace(each, sensitive=UNSET) for each in change.fields]
        queue_settings.update(self.actor, target, change, version=change.version, confirm=change.confirm)
        return queue_reply(self.actor, target.id)

    @operation("queues.delete", "Delete a queue with all its items", status=204)
    def delete(self, request: Request, name: str) -> HttpResponse:
        """Refused while an item is locked or unknown."""
        queue_lifecycle.delete(self.actor, authorization.queue_named(self.actor, name))
        return no_content()


class FieldToUnmark(Input, kw_only=True):
    field: str


class Unmark(ApiView):
    @operation("queues.unmark", "Show a sensitive field's values again", body=FieldToUnmark, reply=QueueView)
    def post(self, request: Request, name: str) -> HttpResponse:
        """Also for a field that was renamed or removed. The reply lists those that are still sensitive."""
        target = authorization.queue_named(self.actor, name, Right.MANAGE)
        sensitive_fields.unmark(self.actor, target, inputs.body(self.http, FieldToUnmark).field)
        return queue_reply(self.actor, target.id)


class DefinitionQuery(Input, kw_only=True):
    members: bool = True


class Definition(ApiView):
    @operation("queues.definition", "Export a queue's definition", query=DefinitionQuery, reply=Settings)
    def get(self, request: Request, name: str) -> HttpResponse:
        """Send it to `POST /queues`, or to `PATCH /queues/{name}`, on this or another installation."""
        queue = current_queue(authorization.queue_named(self.actor, name).id)
        wanted = inputs.query(self.http, DefinitionQuery)
        return reply(definitions.export(self.actor, queue, with_members=wanted.members))


class Copy(ApiView):
    @operation("queues.copy", "Copy a queue, without its items", body=copying.QueueCopy, reply=QueueView, status=201)
    def post(self, request: Request, name: str) -> HttpResponse:
        """Its schedules are paused and its secrets have no values. `warning` says how it differs from the original."""
        source = authorization.queue_named(self.actor, name)
        moving.require_creator(self.actor)
        queue, notes = copying.copy(self.actor, source, inputs.body(self.http, copying.QueueCopy))
        (view,) = queue_views(self.actor, [current_queue(queue.id)])
        view.warning = " ".join(notes) or None
        return reply(view, 201)


def command(word: str, summary: str, run: Callable[[Actor, QueueAccess], object]) -> URLPattern:
    """Text that `run` returns is the reply's warning."""

    class Command(ApiView):
        @operation(f"queues.{word}", summary, reply=QueueView)
        def post(self, request: Request, name: str) -> HttpResponse:
            target = authorization.queue_named(self.actor, name)
            outcome = run(self.actor, target)
            (view,) = queue_views(self.actor, [current_queue(target.id)])
            if isinstance(outcome, str):
                view.warning = outcome
            return reply(view)

    return path(f"queues/<str:name>/{word}", Command.as_view())


ROUTES = [
    path("queues", Queues.as_view()),
    path("queues/<str:name>", OneQueue.as_view()),
    path("queues/<str:name>/unmark", Unmark.as_view()),
    command("publish", "Publish a draft", queue_lifecycle.publish),
    command("pause", "Stop handing out items", queue_lifecycle.pause),
    command("resume", "Hand out items again, also after an outage", queue_lifecycle.resume),
    command("start", "Start now, below the reactivation threshold", queue_lifecycle.start_now),
    command("retry-pass", "Start the retry pass now", queue_lifecycle.start_retry_pass),
    path("queues/<str:name>/definition", Definition.as_view()),
    path("queues/<str:name>/copy", Copy.as_view()),
]
