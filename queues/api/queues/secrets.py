from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues import models
from queues.access import authorization, folders
from queues.access.authorization import FolderRight, Right
from queues.access.folders import FolderAccess
from queues.access.scopes import Scope
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common.codec import Input
from queues.models.secret import Value
from queues.operations.secrets import changing, reach, readers, reading


class SecretFacts(Struct):
    name: str
    plain: bool
    is_set: Annotated[bool, Meta(description="False if only a definition has named it, or its key was lost.")]
    set_at: datetime | None
    set_by: str | None
    last_read_at: Annotated[datetime | None, Meta(description="To the minute.")]
    last_read_by: str | None
    readers: list[readers.Reader]
    folder: Annotated[str | None, Meta(description="Null for a queue's own.")]
    queues: Annotated[list[str] | None, Meta(description="In a folder's list, those that it reaches.")]


class SecretValue(Struct, omit_defaults=True):
    name: str
    value: Value
    plain: bool = False


SecretList = paging.list_of(SecretFacts, "SecretList")


def _facts(scope: Scope, secrets: list[models.Secret]) -> list[SecretFacts]:
    by_secret, shown = readers.by_secret(scope, secrets), []
    reached = reach.names(secrets) if isinstance(scope, FolderAccess) else None
    for secret in secrets:
        bots, is_set = by_secret.get(secret.id, []), not secret.must_be_set
        set_at, set_by = (secret.set_at, secret.set_by.name) if is_set else (None, None)
        read_at, read_by = (bots[0].last_read_at, bots[0].bot) if bots else (None, None)
        folder = secret.folder.name if secret.folder else None
        queues = None if reached is None else reached[secret.id]
        shown.append(
            SecretFacts(secret.name, secret.plain, is_set, set_at, set_by, read_at, read_by, bots, folder, queues)
        )
    return shown


def _list_reply(view: ApiView, scope: Scope) -> HttpResponse:
    found, next_url = paging.by_id(view.http, reading.of(scope).select_related("set_by", "folder"))
    return reply(SecretList(_facts(scope, found), next_url))


class Secrets(ApiView):
    @operation("secrets.list", "List a queue's secrets, without values", query=paging.Paging, reply=SecretList)
    def get(self, request: Request, name: str) -> HttpResponse:
        """With those of its folder that reach it, unless it has its own of that name."""
        return _list_reply(self, authorization.queue_named(self.actor, name))


class OneSecret(ApiView):
    gives_secrets = True

    @operation("secrets.read", "Read a secret's value", reply=SecretValue)
    def get(self, request: Request, name: str, secret: str) -> HttpResponse:
        """For bots that are consumers of the queue. Its owners and other consumers can read a plain one."""
        found = reading.read(self.actor, authorization.queue_named(self.actor, name), secret)
        return reply(SecretValue(found.name, found.decrypted(), found.plain))

    @operation("secrets.set", "Set or replace a secret", body=changing.NewValue, reply=SecretFacts)
    def put(self, request: Request, name: str, secret: str) -> HttpResponse:
        """Bots get the new value at their next read."""
        target = authorization.queue_named(self.actor, name, Right.MANAGE)
        saved = changing.put(self.actor, target, secret, inputs.body(self.http, changing.NewValue))
        return reply(_facts(target, [saved])[0])

    @operation("secrets.delete", "Delete a secret", status=204)
    def delete(self, request: Request, name: str, secret: str) -> HttpResponse:
        changing.delete(self.actor, authorization.queue_named(self.actor, name), secret)
        return no_content()


class SecretQueues(Input, kw_only=True):
    queues: changing.QueueNames


class FolderSecrets(ApiView):
    @operation("folder_secrets.list", "List a folder's secrets, without values", query=paging.Paging, reply=SecretList)
    def get(self, request: Request, name: str) -> HttpResponse:
        return _list_reply(self, folders.named(self.actor, name))


class OneFolderSecret(ApiView):
    gives_secrets = True

    @operation("folder_secrets.read", "Read a folder's plain setting", reply=SecretValue)
    def get(self, request: Request, name: str, secret: str) -> HttpResponse:
        """Bots read a folder's secret through a queue that it reaches."""
        found = reading.read_plain(folders.named(self.actor, name), secret)
        return reply(SecretValue(found.name, found.decrypted(), found.plain))

    @operation("folder_secrets.set", "Set or replace a secret", body=changing.NewFolderValue, reply=SecretFacts)
    def put(self, request: Request, name: str, secret: str) -> HttpResponse:
        """Without `queues`, it reaches those that it did before, and a new one reaches none."""
        folder = folders.named(self.actor, name, FolderRight.MANAGE)
        saved = changing.put(self.actor, folder, secret, inputs.body(self.http, changing.NewFolderValue))
        return reply(_facts(folder, [saved])[0])

    @operation("folder_secrets.change", "Choose the queues that it reaches", body=SecretQueues, reply=SecretFacts)
    def patch(self, request: Request, name: str, secret: str) -> HttpResponse:
        folder = folders.named(self.actor, name, FolderRight.MANAGE)
        wanted = inputs.body(self.http, SecretQueues).queues
        return reply(_facts(folder, [changing.choose_queues(self.actor, folder, secret, lambda _saved: wanted)])[0])

    @operation("folder_secrets.delete", "Delete a secret", status=204)
    def delete(self, request: Request, name: str, secret: str) -> HttpResponse:
        changing.delete(self.actor, folders.named(self.actor, name), secret)
        return no_content()


ROUTES = [
    path("folders/<str:name>/secrets", FolderSecrets.as_view()),
    path("folders/<str:name>/secrets/<str:secret>", OneFolderSecret.as_view()),
    path("queues/<str:name>/secrets", Secrets.as_view()),
    path("queues/<str:name>/secrets/<str:secret>", OneSecret.as_view()),
]
