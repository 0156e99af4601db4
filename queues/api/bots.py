from django.db.transaction import atomic
from django.http import HttpResponse
from msgspec import Struct
from rest_framework.request import Request

from queues.api import inputs, paging
from queues.api.base import ApiView
from queues.api.openapi import operation
from queues.api.replies import reply
from queues.codec import Input
from queues.models import Permission
from queues.operations import accounts, tokens
from queues.operations.queue_shapes import Names
from queues.reports.fleet import BotStatus, Fleet, Period


class NewBot(Input, kw_only=True):
    name: str
    roles: Names = []


class BotWithToken(Struct):
    name: str
    token: str


class BotQuery(paging.Paging, kw_only=True):
    period: Period = "day"


BotList = paging.list_of(BotStatus, "BotList")


class Bots(ApiView):
    @operation("bots.list", "See how the bots of your queues are doing", query=BotQuery, reply=BotList)
    def get(self, request: Request) -> HttpResponse:
        """Items and figures are of the queues that you can see, over the last `period`."""
        fleet = Fleet(self.actor)
        wanted = inputs.query(self.http, BotQuery)
        found = [bot for bot in fleet.bots(wanted.period) if bot.id > wanted.cursor]
        shown = found[: wanted.limit]
        fleet.add_items(shown)
        return reply(BotList(shown, paging.next_url(self.http, shown[-1].id if len(found) > len(shown) else None)))

    @operation("bots.create", "Create a bot", body=NewBot, reply=BotWithToken, status=201)
    def post(self, request: Request) -> HttpResponse:
        """The token is shown only this once."""
        self.actor.require(Permission.MANAGE_ACCOUNTS)
        wanted = inputs.body(self.http, NewBot)
        with atomic():
            bot = accounts.create_bot(self.actor, wanted.name, wanted.roles)
            return reply(BotWithToken(bot.name, tokens.issue(self.actor, bot)), 201)
