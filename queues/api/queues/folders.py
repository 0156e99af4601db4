from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from django.db.models import Count
from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues import models
from queues.access import authorization, folders
from queues.access.authorization import Actor, FolderRight, Right
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common import codec
from queues.common.codec import Input
from queues.engine.core.transaction import current_queue
from queues.operations import folders as operations
from queues.operations.folders import FolderChange, NewFolder
from queues.operations.queues import members, moving
from queues.operations.queues.queue_shapes import Members


class Folder(Struct):
    id: int
    name: str
    owners: Members
    participants: Members
    consumers: Members
    viewers: Members
    queue_count: Annotated[int, Meta(description="Of its queues, those that you can see.")]
    created_at: datetime


FolderList = paging.list_of(Folder, "FolderList")


def _shown(actor: Actor, found: Sequence[models.Folder]) -> list[Folder]:
    lists, counts = members.lists_of_folders(each.id for each in found), folders.queue_counts(actor)
    return [
        Folder(
            id=each.id,
            name=each.name,
            **codec.convert(lists[each.id], dict[str, Members]),
            queue_count=counts.get(each.id, 0),
            created_at=each.created_at,
        )
        for each in found
    ]


class Folders(ApiView):
    @operation("folders.list", "List the folders that you can see", query=paging.Paging, reply=FolderList)
    def get(self, request: Request) -> HttpResponse:
        found, next_url = paging.by_id(self.http, folders.visible(self.actor))
        return reply(FolderList(_shown(self.actor, found), next_url))

    @operation("folders.create", "Create a folder", body=NewFolder, reply=Folder, status=201)
    def post(self, request: Request) -> HttpResponse:
        """If you name no person as an owner, you become one."""
        self.actor.require(models.Permission.ADMINISTER_QUEUES)
        return reply(_shown(self.actor, [operations.create(self.actor, inputs.body(self.http, NewFolder))])[0], 201)


class OneFolder(ApiView):
    @operation("folders.read", "Read a folder", reply=Folder)
    def get(self, request: Request, name: str) -> HttpResponse:
        return reply(_shown(self.actor, [folders.named(self.actor, name).read()])[0])

    @operation("folders.change", "Rename a folder or change its members", body=FolderChange, reply=Folder)
    def patch(self, request: Request, name: str) -> HttpResponse:
        """What is left out stays as it is. The change holds on each of its queues from the next request."""
        target = folders.named(self.actor, name, FolderRight.MANAGE)
        folder = operations.update(self.actor, target.id, inputs.body(self.http, FolderChange))
        return reply(_shown(self.actor, [folder])[0])

    @operation("folders.delete", "Delete a folder that has no queues or bots", status=204)
    def delete(self, request: Request, name: str) -> HttpResponse:
        operations.delete(self.actor, folders.named(self.actor, name).id)
        return no_content()


class FolderBot(Struct):
    id: int
    name: str
    active: bool
    token_count: int


FolderBotList = paging.list_of(FolderBot, "FolderBotList")


class FolderBots(ApiView):
    @operation("folders.bots", "List a folder's own bots", query=paging.Paging, reply=FolderBotList)
    def get(self, request: Request, name: str) -> HttpResponse:
        bots = models.Account.objects.filter(folder=folders.named(self.actor, name, FolderRight.MANAGE).id)
        found, next_url = paging.by_id(self.http, bots.annotate(token_count=Count("tokens")))
        return reply(FolderBotList([FolderBot(b.id, b.name, b.is_active, b.token_count) for b in found], next_url))


class MoveQuery(Input, kw_only=True):
    folder: Annotated[str, Meta(description="Where to. Without it, out of its folder.")] | None = None


class AccessChanges(Struct):
    results: list[moving.AccessChange]


class MovePreview(ApiView):
    @operation(
        "queues.move_preview", "See who would gain and lose access by a move", query=MoveQuery, reply=AccessChanges
    )
    def get(self, request: Request, name: str) -> HttpResponse:
        """To move the queue, send its `folder` to `PATCH /queues/{name}`."""
        queue = current_queue(authorization.queue_named(self.actor, name, Right.MANAGE).id)
        folder = moving.destination(self.actor, queue, inputs.query(self.http, MoveQuery).folder)
        return reply(AccessChanges(moving.access_changes(self.actor, queue, folder)))


ROUTES = [
    path("folders", Folders.as_view()),
    path("folders/<str:name>", OneFolder.as_view()),
    path("folders/<str:name>/bots", FolderBots.as_view()),
    path("queues/<str:name>/move-preview", MovePreview.as_view()),
]
