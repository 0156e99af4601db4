from collections.abc import Callable
from typing import Annotated

from django.db.transaction import atomic
from django.http import HttpResponse
from django.urls import URLPattern, path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import folders
from queues.access.authorization import Actor
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.common import limits, text
from queues.common.codec import Input
from queues.engine.core.requests import Line
from queues.models import Permission
from queues.operations.accounts import accounts, tokens
from queues.operations.auth import token_guards
from queues.operations.queues import known_workers, stop_requests
from queues.operations.queues.queue_shapes import Names
from queues.queries.bots.bot_status import BotStatus, BotStatuses, Period
from queues.queries.bots.known_workers import Expectation, labels


class NewBot(Input, kw_only=True):
    name: str
    roles: Names = []
    folder: Annotated[str, Meta(description="A folder that you own. The bot works only there.")] | None = None


class BotWithToken(Struct):
    id: int
    name: str
    token: str


class BotQuery(paging.Paging, kw_only=True):
    period: Period = "day"


BotList = paging.list_of(BotStatus, "BotList")


class Bots(ApiView):
    @operation("bots.list", "See how the bots of your queues are doing", query=BotQuery, reply=BotList)
    def get(self, request: Request) -> HttpResponse:
        """Items and figures are of the queues that you can see, over the last `period`."""
        statuses = BotStatuses(self.actor)
        wanted = inputs.query(self.http, BotQuery)
        found = [bot for bot in statuses.bots(wanted.period) if bot.id > wanted.cursor]
        shown = found[: wanted.limit]
        statuses.add_items(shown)
        return reply(BotList(shown, paging.next_url(self.http, shown[-1].id if len(found) > len(shown) else None)))

    @operation("bots.create", "Create a bot", body=NewBot, reply=BotWithToken, status=201)
    def post(self, request: Request) -> HttpResponse:
        """The token is shown only this once."""
        if not folders.owned(self.actor).exists():
            self.actor.require(Permission.MANAGE_ACCOUNTS)
        token_guards.require_own_token(self.actor)
        wanted = inputs.body(self.http, NewBot)
        folder_id = folders.named(self.actor, wanted.folder).id if wanted.folder else None
        with atomic():
            bot = accounts.create_bot(self.actor, wanted.name, wanted.roles, folder_id=folder_id)
            return reply(BotWithToken(bot.id, bot.name, tokens.issue(self.actor, bot)), 201)


class StopScope(Input, kw_only=True):
    queues: Annotated[
        Annotated[list[Line], Meta(min_length=1, max_length=limits.LIST_ITEMS)] | None,
        Meta(description="By default, all of the bot's queues whose items you may repair."),
    ] = None
    worker: Annotated[Line | None, Meta(description="One worker label. By default, the whole account.")] = None


class BotQueues(Struct):
    bot: str
    worker: str | None
    queues: list[str]


class BotChange(BotQueues):
    changed: Annotated[list[str], Meta(description="Those of `queues` in which this call changed something.")]
    known_workers: Annotated[list[str], Meta(description="The bot's labels that have worked these queues lately.")]
    worker_is_known: Annotated[bool | None, Meta(description="Whether `worker` is one of them.")]


def _command(word: str, summary: str, run: Callable[[Actor, stop_requests.Reach, str | None], list[int]]) -> URLPattern:
    class Command(ApiView):
        @operation(f"bots.{word}", summary, body=StopScope, reply=BotChange)
        def post(self, request: Request, id: int) -> HttpResponse:
            wanted = inputs.body(self.http, StopScope)
            target = stop_requests.reach(self.actor, id, wanted.queues)
            changed = [target.queues[queue_id] for queue_id in run(self.actor, target, wanted.worker)]
            worker = text.storable(wanted.worker) if wanted.worker else None
            known = labels(target.queues, id)
            is_known = worker in known if worker else None
            return reply(BotChange(target.bot.name, worker, list(target.queues.values()), changed, known, is_known))

    return path(f"bots/<int:id>/{word}", Command.as_view())


class NewExpectation(StopScope, kw_only=True):
    works: Expectation


class Expect(ApiView):
    @operation("bots.expect", "Say when a bot is expected to work", body=NewExpectation, reply=BotQueues)
    def post(self, request: Request, id: int) -> HttpResponse:
        """The silence of an `occasional` bot is never listed, nor that of a `retired` one until it works again."""
        wanted = inputs.body(self.http, NewExpectation)
        target = stop_requests.reach(self.actor, id, wanted.queues)
        done = known_workers.expect(self.actor, target, wanted.worker, wanted.works)
        return reply(BotQueues(done.bot.name, wanted.worker or None, list(done.queues.values())))


ROUTES = [
    path("bots/<int:id>/expect", Expect.as_view()),
    path("bots", Bots.as_view()),
    _command("stop", "Stop a bot after its current item", stop_requests.stop),
    _command("resume", "Let a stopped bot work again", stop_requests.resume),
]
