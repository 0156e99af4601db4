"""Runs: the calls of a watcher, and those of an operator."""

from collections.abc import Callable
from typing import Annotated

from django.http import HttpResponse
from django.urls import URLPattern, path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import authorization, runs
from queues.access.authorization import Actor, Right
from queues.api.core import inputs, paging, waiting
from queues.api.core.base import ApiView, bearer_secret
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.engine.runs import start
from queues.operations.runs import commands, watcher_calls
from queues.queries.runs import run_list
from queues.queries.runs.run_list import RunView


class StartedRun(Struct):
    run: RunView | None
    token: Annotated[str | None, Meta(description="For the run's program.")]
    reason: Annotated[str | None, Meta(description="Why none was started: a claim's reason, or enough_runs.")]
    retry_after: Annotated[int | None, Meta(description="Seconds to wait before asking again.")]


class QueueRuns(ApiView):
    is_bot_call = True

    @operation("runs.start", "Start a run", body=start.NewRun, reply=StartedRun, status=201, idempotent=True)
    def post(self, request: Request, name: str) -> HttpResponse:
        """If the queue would hand out work, and has too few live runs for it. Otherwise 200, with the `reason`."""
        source = authorization.queue_named(self.actor, name, Right.WORK)
        wanted = inputs.body(self.http, start.NewRun)
        key = self.request_key(f"run {source.id}")
        run_id, token, reason, retry_after = start.start(self.actor, bearer_secret(self.http), source, wanted, key)
        if run_id:
            return reply(StartedRun(run_list.view(run_id), token, None, None), 201)
        waiting.hold(self.http, self.actor, source, wanted, (reason, retry_after), kind=f"run {wanted.items_per_run}")
        return reply(StartedRun(None, None, reason, retry_after))


class RunCommand(Struct):
    command: Annotated[str | None, Meta(description="What an operator has asked for: stop or kill.")]


class Heartbeat(ApiView):
    is_bot_call = True

    @operation("runs.heartbeat", "Say that a run is still going", body=watcher_calls.RunHeartbeat, reply=RunCommand)
    def post(self, request: Request, id: int) -> HttpResponse:
        """After 409 `run_ended`, kill the program."""
        sent = inputs.body(self.http, watcher_calls.RunHeartbeat)
        return reply(RunCommand(watcher_calls.heartbeat(self.actor, id, sent)))


class Finish(ApiView):
    is_bot_call = True

    @operation("runs.finish", "Say how a run ended", body=watcher_calls.RunResult, reply=RunView)
    def post(self, request: Request, id: int) -> HttpResponse:
        """Its token dies, and what it still holds is abandoned. Safe to repeat."""
        watcher_calls.finish(self.actor, id, inputs.body(self.http, watcher_calls.RunResult))
        return reply(run_list.view(id))


class RunQuery(run_list.RunFilter, kw_only=True):
    limit: paging.Limit = paging.DEFAULT_LIMIT
    cursor: paging.Cursor = 0


RunList = paging.list_of(RunView, "RunList")


class Runs(ApiView):
    @operation("runs.list", "List runs, oldest first", query=RunQuery, reply=RunList)
    def get(self, request: Request) -> HttpResponse:
        wanted = inputs.query(self.http, RunQuery)
        found, next_url = paging.by_id(self.http, run_list.matching(self.actor, wanted), wanted)
        return reply(RunList(run_list.views(found), next_url))


class OneRun(ApiView):
    @operation("runs.read", "Read a run", reply=RunView)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(run_list.views([runs.find(self.actor, id)[0]])[0])


def _command(word: str, summary: str, do: Callable[[Actor, int], None]) -> URLPattern:
    class Command(ApiView):
        @operation(f"runs.{word}", summary, reply=RunView)
        def post(self, request: Request, id: int) -> HttpResponse:
            do(self.actor, id)
            return reply(run_list.view(id))

    return path(f"runs/<int:id>/{word}", Command.as_view())


ROUTES = [
    path("runs/<int:id>/heartbeat", Heartbeat.as_view()),
    path("queues/<str:name>/runs", QueueRuns.as_view()),
    path("runs/<int:id>/finish", Finish.as_view()),
    path("runs", Runs.as_view()),
    path("runs/<int:id>", OneRun.as_view()),
    _command("stop", "Stop a run after its current item, and its machine", commands.stop),
    _command("kill", "Kill a run's program, and stop its machine", commands.kill),
    _command("resume", "Let a run's machine work again", commands.resume),
]
