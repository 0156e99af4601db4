"""Not part of their protocol: the calls of a runner that watches over a task."""

from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request

from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.operations.robocorp import watching


class Start(ApiView):
    is_bot_call = True

    @operation("robocorp.start", "Start a Robocorp task", body=watching.Start, reply=watching.Progress)
    def post(self, request: Request, activity: str) -> HttpResponse:
        """`lease` is its first item. Its own claims are made with `worker`, `key` and `tag_filter`."""
        return reply(watching.start(self.actor, activity, inputs.body(self.http, watching.Start)))


class Heartbeat(ApiView):
    is_bot_call = True

    @operation("robocorp.heartbeat", "Renew a task's lease", body=watching.Beat, reply=watching.Progress)
    def post(self, request: Request, activity: str) -> HttpResponse:
        """After `stop`, the task finds its queue empty."""
        return reply(watching.beat(self.actor, activity, inputs.body(self.http, watching.Beat)))


class End(ApiView):
    is_bot_call = True

    @operation("robocorp.end", "Settle what a task leaves behind", body=watching.End, reply=watching.Ended)
    def post(self, request: Request, activity: str) -> HttpResponse:
        return reply(watching.end(self.actor, activity, inputs.body(self.http, watching.End)))


ROUTES = [
    path("robocorp-tasks/<str:activity>/start", Start.as_view()),
    path("robocorp-tasks/<str:activity>/heartbeat", Heartbeat.as_view()),
    path("robocorp-tasks/<str:activity>/end", End.as_view()),
]
