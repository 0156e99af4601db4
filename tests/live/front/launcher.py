"""`controlroom`, with the limits in $TEST_LIMITS and a few API routes to steer. Each worker loads this file again."""

import asyncio
import json
import os
import threading
from concurrent.futures import Future

from controlroom import cli, startup
from queues.common import held_requests, limits

vars(limits).update(json.loads(os.environ["TEST_LIMITS"]))
load_urls = startup.load_urls
waiters, runs, blocked, unblocked = set(), [], [], threading.Event()
viewed = []


class Waiter:
    def __init__(self):
        self.outcome = Future()
        waiters.add(self)

    async def wait(self):
        return await asyncio.wrap_future(self.outcome)

    def close(self):
        waiters.remove(self)


def hold(request):
    state = held_requests.state(request)
    state["runs"] = state.get("runs", 0) + 1
    runs.append(request.path)
    if state["runs"] == 1:
        held_requests.hold(request, Waiter())
    return {"runs": state["runs"], "bytes": len(request.body)}


def wake(request):
    for waiter in list(waiters):
        waiter.outcome.set_result("again" in request.GET)


def block(request):
    blocked.append(request.path)
    unblocked.wait(60)


def unblock(request):
    unblocked.set()


def reset(request):
    unblocked.clear()
    blocked.clear()
    runs.clear()


def counts(request):
    from controlroom.server.rsgi.spool import Spool

    lists = {"held": waiters, "runs": runs, "blocked": blocked, "viewed": viewed}
    return {name: len(each) for name, each in lists.items()} | {"spooled": Spool._total}


def note_view(environ, **_):
    if "/test/" not in environ["PATH_INFO"]:
        viewed.append(environ["PATH_INFO"])


def add_routes():
    from django.core.signals import request_started
    from django.http import JsonResponse
    from django.urls import path
    from django.views import View

    from queues.api import urls

    class Plain(View):
        answer = None

        def dispatch(self, request):
            return JsonResponse(self.answer(request) or {})

    class Steering(Plain):
        is_bot_call = True

    for view in (hold, wake, block, unblock, reset, counts):
        urls.urlpatterns.append(path(f"test/{view.__name__}", Plain.as_view(answer=view)))
        urls.urlpatterns.append(path(f"leases/test/{view.__name__}", Steering.as_view(answer=view)))
    request_started.connect(note_view)
    load_urls()


startup.load_urls = add_routes

if __name__ == "__main__":
    cli.main()
