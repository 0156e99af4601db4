from collections.abc import Sequence
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues import models
from queues.access import role_members
from queues.api.accounts.base import ManagerView
from queues.api.core import inputs, paging
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.operations.accounts import roles
from queues.operations.accounts.account_shapes import NewRole, RoleChange


class Role(Struct):
    id: int
    name: str
    built_in: bool
    permissions: list[str]
    members: Annotated[list[str], Meta(description="The people and bots who were given the role.")]
    members_from_groups: Annotated[list[str], Meta(description="Those who have it only through sign-in groups.")]


RoleList = paging.list_of(Role, "RoleList")


def _shown(found: Sequence[models.Role]) -> list[Role]:
    held = role_members.of_roles(found)
    return [Role(role.id, role.name, role.built_in, role.permissions.split(), *held[role.id]) for role in found]


class Roles(ManagerView):
    @operation("roles.list", "List the roles", query=paging.Paging, reply=RoleList)
    def get(self, request: Request) -> HttpResponse:
        found, next_url = paging.by_id(self.http, models.Role.objects.all())
        return reply(RoleList(_shown(found), next_url))

    @operation("roles.create", "Create a role", body=NewRole, reply=Role, status=201)
    def post(self, request: Request) -> HttpResponse:
        wanted = inputs.body(self.http, NewRole)
        return reply(_shown([roles.create(self.actor, wanted.name, wanted.permissions, wanted.members)])[0], 201)


class OneRole(ManagerView):
    @operation("roles.read", "Read a role", reply=Role)
    def get(self, request: Request, name: str) -> HttpResponse:
        return reply(_shown([roles.named(name)])[0])

    @operation("roles.change", "Change a role or its members", body=RoleChange, reply=Role)
    def patch(self, request: Request, name: str) -> HttpResponse:
        """All of the change is made, or none. Of a built-in role, only the members can change."""
        return reply(_shown([roles.change(self.actor, roles.named(name), inputs.body(self.http, RoleChange))])[0])

    @operation("roles.delete", "Delete a role", status=204)
    def delete(self, request: Request, name: str) -> HttpResponse:
        """It leaves the lists of every queue and folder."""
        roles.delete(self.actor, roles.named(name))
        return no_content()


ROUTES = [path("roles", Roles.as_view()), path("roles/<str:name>", OneRole.as_view())]
