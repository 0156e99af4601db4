from django.db.transaction import atomic
from django.http import HttpResponse
from msgspec import Struct
from rest_framework.request import Request

from queues.api import inputs
from queues.api.base import ApiView
from queues.api.openapi import operation
from queues.api.replies import reply
from queues.codec import Input
from queues.models import Permission
from queues.operations import accounts, tokens
from queues.operations.queue_shapes import Names


class NewBot(Input, kw_only=True):
    name: str
    roles: Names = []


class BotWithToken(Struct):
    name: str
    token: str


class Bots(ApiView):
    @operation("bots.create", "Create a bot", body=NewBot, reply=BotWithToken, status=201)
    def post(self, request: Request) -> HttpResponse:
        """The token is shown only this once."""
        self.actor.require(Permission.MANAGE_ACCOUNTS)
        wanted = inputs.body(self.http, NewBot)
        with atomic():
            bot = accounts.create_bot(self.actor, wanted.name, wanted.roles)
            return reply(BotWithToken(bot.name, tokens.issue(self.actor, bot)), 201)
