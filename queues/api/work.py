"""Claims and lease calls."""

from typing import Any

from django.http import HttpResponse
from msgspec import defstruct, structs
from rest_framework.request import Request

from queues import access
from queues.access import Right
from queues.api import inputs
from queues.api.base import ApiView
from queues.api.openapi import operation
from queues.api.replies import reply
from queues.codec import Input
from queues.engine import claim, lease_calls, requests


class Claims(ApiView):
    @operation("work.claim", "Get the next items", body=requests.Claim, reply=claim.Claimed, idempotent=True)
    def post(self, request: Request, name: str) -> HttpResponse:
        """`results` are settled first, each on its own, so a busy bot needs one request per item or batch."""
        source = access.queue_named(self.actor, name, Right.WORK)
        wanted = inputs.body(self.http, requests.Claim)
        return reply(claim.claim(self.actor, source, wanted, self.request_key(f"claim {source.id}")))


def lease_call(word: str, summary: str, shape: type[requests.Heartbeat]) -> type[ApiView]:
    fields: list[Any] = [
        (field.name, field.type) if field.required else (field.name, field.type, field.default)
        for field in structs.fields(shape)
        if field.name != "lease"
    ]
    body = defstruct(f"{shape.__name__}Body", fields, bases=(Input,), kw_only=True)
    names_lease = issubclass(shape, requests.Report)

    class LeaseCall(ApiView):
        @operation(f"work.{word}", summary, body=body, reply=lease_calls.LeaseReply)
        def post(self, request: Request, lease: str) -> HttpResponse:
            given = structs.asdict(inputs.body_or_form(self.http, body))
            if names_lease:
                given["lease"] = lease
            return reply(lease_calls.call(self.actor, lease, shape(**given)))

    return LeaseCall


LEASE_CALLS = {
    word: lease_call(word, summary, shape)
    for word, summary, shape in [
        ("complete", "Mark completed", requests.Complete),
        ("exception", "Mark exception", requests.Fail),
        ("defer", "Put the item off until a given time", requests.Defer),
        ("release", "Give the item back: nothing was done", requests.Release),
        ("abandon", "Give the item up: the work was interrupted", requests.Abandon),
        ("heartbeat", "Renew the lease, and save progress", requests.Heartbeat),
    ]
}
