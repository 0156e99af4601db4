"""A bot's account and tokens, for those who manage accounts and for the owners of the bot's folder."""

from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import role_members
from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common.codec import Input
from queues.models import Account, Permission, Token
from queues.operations.accounts import accounts, tokens
from queues.operations.accounts.account_shapes import AccountChange
from queues.operations.auth import token_guards


class NewToken(Input, kw_only=True):
    label: str = ""
    expires_at: Annotated[datetime, Meta(tz=True)] | None = None


class ListedToken(Struct):
    id: int
    label: str
    hint: Annotated[str, Meta(description="The token's first characters.")]
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None


class TokenList(Struct):
    results: list[ListedToken]


class IssuedToken(Struct):
    id: int
    token: str


class BotAccount(Struct):
    id: int
    name: str
    active: bool
    roles: list[str]
    folder: str | None


def _shown(bot: Account) -> BotAccount:
    roles = role_members.of_accounts([bot])[bot.id].by_hand
    return BotAccount(bot.id, bot.name, bot.is_active, roles, bot.folder.name if bot.folder else None)


def token_list(account: Account) -> TokenList:
    found = account.tokens.order_by("id").values(*ListedToken.__struct_fields__)
    return TokenList([ListedToken(**each) for each in found])


class _BotView(ApiView):
    def bot(self, id: int) -> Account:
        bot = accounts.managed_bot(self.actor, id)
        token_guards.require_own_token(self.actor)
        return bot


class OneBot(_BotView):
    @operation("bots.read", "Read a bot's account", reply=BotAccount)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(_shown(self.bot(id)))

    @operation("bots.change", "Change, deactivate or activate a bot", body=AccountChange, reply=BotAccount)
    def patch(self, request: Request, id: int) -> HttpResponse:
        """All of the change is made, or none. A folder's owners cannot do this."""
        self.actor.require(Permission.MANAGE_ACCOUNTS)
        bot, wanted = self.bot(id), inputs.body(self.http, AccountChange)
        return reply(_shown(accounts.change(self.actor, bot, wanted)))

    @operation("bots.remove", "Remove a bot", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """It loses its tokens and queues. History keeps its name."""
        accounts.remove(self.actor, self.bot(id))
        return no_content()


class BotTokens(_BotView):
    @operation("bots.tokens", "List a bot's tokens", reply=TokenList)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(token_list(self.bot(id)))

    @operation("bots.issue_token", "Create a token for a bot", body=NewToken, reply=IssuedToken, status=201)
    def post(self, request: Request, id: int) -> HttpResponse:
        """The token is shown only this once."""
        bot, wanted = self.bot(id), inputs.body(self.http, NewToken)
        secret = tokens.issue(self.actor, bot, label=wanted.label, expires_at=wanted.expires_at)
        return reply(IssuedToken(bot.tokens.get(digest=Token.digest_of(secret)).id, secret), 201)


class OneBotToken(_BotView):
    @operation("bots.revoke_token", "Revoke a bot's token", status=204)
    def delete(self, request: Request, id: int, token_id: int) -> HttpResponse:
        tokens.revoke(self.actor, self.bot(id), token_id)
        return no_content()


ROUTES = [
    path("bots/<int:id>", OneBot.as_view()),
    path("bots/<int:id>/tokens", BotTokens.as_view()),
    path("bots/<int:id>/tokens/<int:token_id>", OneBotToken.as_view()),
]
