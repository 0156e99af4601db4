from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import role_members
from queues.api.accounts.base import ManagerView
from queues.api.accounts.bot_accounts import TokenList, token_list
from queues.api.core import inputs, paging
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common import limits, links
from queues.common.codec import Input
from queues.models import Account, Authenticator, Identity
from queues.operations.accounts import accounts, tokens
from queues.operations.accounts.account_shapes import PersonChange, RoleNames
from queues.operations.auth import password_reset


class NewPerson(Input, kw_only=True):
    name: str
    email: str = ""
    password: Annotated[str | None, Meta(description="Without one, they choose it through a reset link.")] = None
    roles: Annotated[RoleNames, Meta(description="Every new account also gets Basic.")] = []


class NewPassword(Input, kw_only=True):
    password: str


class Person(Struct):
    id: int
    name: str
    email: str
    active: bool
    roles: list[str]
    roles_from_groups: Annotated[list[str], Meta(description="Further roles, held only through sign-in groups.")]
    has_password: bool
    single_sign_on: bool
    two_step: bool
    created_at: datetime
    last_sign_in_at: datetime | None


PersonList = paging.list_of(Person, "PersonList")


class ResetLink(Struct):
    url: str
    valid_hours: int


def _shown(found: Sequence[Account]) -> list[Person]:
    held = role_members.of_accounts(found)
    apps = Authenticator.objects.filter(account__in=found, type=Authenticator.Type.TOTP)
    with_two_step = set(apps.values_list("account", flat=True))
    with_sign_on = set(Identity.objects.filter(account__in=found).values_list("account", flat=True))
    return [
        Person(
            id=person.id,
            name=person.name,
            email=person.email,
            active=person.is_active,
            roles=held[person.id].by_hand,
            roles_from_groups=held[person.id].from_groups,
            has_password=person.has_usable_password(),
            single_sign_on=person.id in with_sign_on,
            two_step=person.id in with_two_step,
            created_at=person.created_at,
            last_sign_in_at=person.last_login,
        )
        for person in found
    ]


class People(ManagerView):
    @operation("people.list", "List the people", query=paging.Paging, reply=PersonList)
    def get(self, request: Request) -> HttpResponse:
        found, next_url = paging.by_id(self.http, Account.objects.filter(kind=Account.Kind.PERSON, removed_at=None))
        return reply(PersonList(_shown(found), next_url))

    @operation("people.create", "Create a person", body=NewPerson, reply=Person, status=201)
    def post(self, request: Request) -> HttpResponse:
        """Only a person's token can give a `password`."""
        wanted = inputs.body(self.http, NewPerson)
        person = accounts.create_person(self.actor, wanted.name, wanted.password, wanted.roles, email=wanted.email)
        return reply(_shown([person])[0], 201)


class OnePerson(ManagerView):
    @operation("people.read", "Read a person", reply=Person)
    def get(self, request: Request, name: str) -> HttpResponse:
        return reply(_shown([accounts.person_named(name)])[0])

    @operation("people.change", "Change, deactivate or activate a person", body=PersonChange, reply=Person)
    def patch(self, request: Request, name: str) -> HttpResponse:
        """All of the change is made, or none. Only a person's token can change `email`, where reset links go."""
        person = accounts.change(self.actor, accounts.person_named(name), inputs.body(self.http, PersonChange))
        return reply(_shown([person])[0])

    @operation("people.remove", "Remove a person", status=204)
    def delete(self, request: Request, name: str) -> HttpResponse:
        """They lose their tokens, roles and queues. History keeps their name."""
        accounts.remove(self.actor, accounts.person_named(name))
        return no_content()


class Password(ManagerView):
    @operation("people.set_password", "Replace another person's password", body=NewPassword, status=204)
    def post(self, request: Request, name: str) -> HttpResponse:
        """It needs a person's token, and ends the other person's sessions."""
        accounts.set_password(self.actor, accounts.person_named(name), inputs.body(self.http, NewPassword).password)
        return no_content()


class ResetLinks(ManagerView):
    @operation("people.reset_link", "Create a link with which a person chooses a password", reply=ResetLink, status=201)
    def post(self, request: Request, name: str) -> HttpResponse:
        """It needs another person's token. Nothing is mailed: pass the link on yourself."""
        link = password_reset.path_from_admin(self.actor, accounts.person_named(name))
        return reply(ResetLink(links.absolute(self.http, link), limits.RESET_LINK_HOURS), 201)


class PersonTokens(ManagerView):
    @operation("people.tokens", "List a person's tokens", reply=TokenList)
    def get(self, request: Request, name: str) -> HttpResponse:
        return reply(token_list(accounts.person_named(name)))


class OnePersonToken(ManagerView):
    @operation("people.revoke_token", "Revoke a person's token", status=204)
    def delete(self, request: Request, name: str, token_id: int) -> HttpResponse:
        tokens.revoke(self.actor, accounts.person_named(name), token_id)
        return no_content()


ROUTES = [
    path("people", People.as_view()),
    path("people/<str:name>", OnePerson.as_view()),
    path("people/<str:name>/password", Password.as_view()),
    path("people/<str:name>/reset-link", ResetLinks.as_view()),
    path("people/<str:name>/tokens", PersonTokens.as_view()),
    path("people/<str:name>/tokens/<int:token_id>", OnePersonToken.as_view()),
]
