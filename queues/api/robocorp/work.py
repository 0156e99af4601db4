"""Claims, releases, outputs and payloads. Fields that a newer client may add are ignored."""

from typing import Any, Literal

from django.http import HttpResponse
from msgspec import Struct
from rest_framework.request import Request

from queues.access import authorization
from queues.access.authorization import Right
from queues.api.core import inputs as body
from queues.api.core.replies import reply
from queues.api.robocorp.base import ProtocolView
from queues.common.errors import Forbidden, NotFound
from queues.operations.robocorp import inputs, outputs


class Failure(Struct):
    type: Literal["BUSINESS", "APPLICATION"] | None = None
    code: str | None = None
    message: str | None = None


class Released(Struct, rename="camel"):
    work_item_id: str
    state: Literal["COMPLETED", "FAILED"]
    exception: Failure | None = None


class NewOutput(Struct):
    payload: Any = {}


class Reserve(ProtocolView):
    is_bot_call = True

    def post(self, request: Request, name: str, activity: str, **_ids: str) -> HttpResponse:
        source = authorization.queue_named(self.actor, name, Right.WORK)
        return reply({"workItemId": inputs.reserve(self.actor, source, activity)})


class Release(ProtocolView):
    is_bot_call = True

    def post(self, request: Request, **_ids: str) -> HttpResponse:
        given = body.body(self.http, Released)
        if given.state == "COMPLETED":
            inputs.complete(self.actor, given.work_item_id)
        else:
            why = given.exception or Failure()
            is_business = why.type == "BUSINESS"
            inputs.fail(self.actor, given.work_item_id, is_business=is_business, code=why.code, message=why.message)
        return reply({})


class Output(ProtocolView):
    def post(self, request: Request, item: str, **_ids: str) -> HttpResponse:
        return reply({"id": outputs.create(self.actor, item, body.body(self.http, NewOutput).payload)})


class Data(ProtocolView):
    def get(self, request: Request, item: str, **_ids: str) -> HttpResponse:
        try:
            return reply((outputs.read if outputs.is_output(item) else inputs.read)(self.actor, item))
        except NotFound as missing:
            # The clients take a 404 for an empty payload, and would go to work on that.
            raise Forbidden(missing.detail, code=missing.code) from None

    def put(self, request: Request, item: str, **_ids: str) -> HttpResponse:
        # Asked to save the payload None, the clients send no body.
        payload = body.json_value(self.http) if self.http.body else None
        (outputs.write if outputs.is_output(item) else inputs.write)(self.actor, item, payload)
        return reply({})
