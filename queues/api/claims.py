"""Claims and lease calls."""

from functools import partial
from itertools import starmap
from typing import Any

from django.http import HttpResponse
from django.urls import URLPattern, path
from msgspec import structs
from rest_framework.request import Request

from queues.access import authentication, authorization
from queues.access.authorization import Actor, Right
from queues.api.core import inputs, waiting
from queues.api.core.base import ApiView, BearerToken
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.engine.claim import claim
from queues.engine.core import requests, reruns
from queues.engine.results import lease_calls
from queues.queries.items import relatives


class _BotView(ApiView):
    is_bot_call = True
    use_token_cache = True

    def find_actor(self, secret: str) -> Actor | None:
        """The cache spares a busy bot a round trip: its group revalidates all its callers' tokens in one."""
        queue_name = likely_queue_name(self.kwargs)
        cached = authentication.cached_actor(secret, queue_name) if self.use_token_cache else None
        return cached or authentication.actor_for_token(secret, queue_name)

    def authenticate_uncached(self) -> Actor:
        self.use_token_cache = False
        self.actor = BearerToken().authenticate(self.request)[0]
        return self.actor


def likely_queue_name(from_path: dict[str, str]) -> str:
    return from_path.get("name") or lease_calls.likely_queue_name(from_path["lease"])


def scope_of(source: authorization.QueueAccess) -> str:
    """Of a claim's idempotency key."""
    return f"claim {source.id}"


def may_wait(asked: requests.Claim) -> bool:
    """A bot must hear at once what became of its results."""
    return bool(asked.wait and not asked.results and (asked.count or asked.peek))


class Claims(_BotView):
    @operation("work.claim", "Get the next items", body=requests.Claim, reply=claim.Claimed, idempotent=True)
    def post(self, request: Request, name: str) -> HttpResponse:
        """`results` are settled first, each on its own, so a busy bot needs one request per item or batch.

        With `wait` and no `results`, the reply comes as soon as an item can be handed out.
        """
        return reruns.on_stale_token(partial(self._claim, name), self.actor, self.authenticate_uncached)

    def _claim(self, name: str, actor: Actor) -> HttpResponse:
        source = authorization.queue_named(actor, name, Right.WORK)
        asked, key = inputs.body(self.http, requests.Claim), self.request_key(scope_of(source))
        if may_wait(asked) and not key and (known := waiting.known_refusal(self.http, actor, source, asked)):
            claimed = claim.Claimed([], [], *known)
        else:
            claimed = claim.claim(actor, source, asked, key)
        if may_wait(asked) and claimed.reason:
            refusal = claimed.reason, claimed.retry_after
            waiting.hold(self.http, actor, source, asked, refusal, wanted=claim.wanted_by(asked), key=key)
        relatives.hide_parents(actor, claimed.items)
        return reply(claimed)


class LeaseCallKind:
    def __init__(self, summary: str, shape: type[requests.Heartbeat]) -> None:
        self.summary, self._shape = summary, shape
        self.body = inputs.body_shape(shape, without="lease")

    def request(self, lease: str, body: Any) -> requests.Heartbeat:
        given = structs.asdict(body)
        if issubclass(self._shape, requests.Report):
            given["lease"] = lease
        return self._shape(**given)


_LEASE_CALLS = {
    "complete": LeaseCallKind("Mark completed", requests.Complete),
    "exception": LeaseCallKind("Mark exception", requests.Fail),
    "defer": LeaseCallKind("Put the item off until a time, or for some seconds", requests.Defer),
    "release": LeaseCallKind("Give the item back: nothing was done", requests.Release),
    "abandon": LeaseCallKind("Give the item up: the work was interrupted", requests.Abandon),
    "heartbeat": LeaseCallKind("Renew the lease, and save progress", requests.Heartbeat),
}


class LeaseView(_BotView):
    call_kind: LeaseCallKind


def _lease_route(word: str, kind: LeaseCallKind) -> URLPattern:
    class LeaseCall(LeaseView):
        call_kind = kind

        @operation(f"work.{word}", kind.summary, body=kind.body, reply=lease_calls.LeaseReply)
        def post(self, request: Request, lease: str) -> HttpResponse:
            return reruns.on_stale_token(partial(self._call, lease), self.actor, self.authenticate_uncached)

        def _call(self, lease: str, actor: Actor) -> HttpResponse:
            item = lease_calls.call(actor, lease, kind.request(lease, inputs.body_or_form(self.http, kind.body)))
            relatives.hide_parents(actor, [item])
            return reply(item)

    return path(f"leases/<str:lease>/{word}", LeaseCall.as_view())


ROUTES = [path("queues/<str:name>/claim", Claims.as_view()), *starmap(_lease_route, _LEASE_CALLS.items())]
