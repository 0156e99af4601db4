"""AddQueueItem and BulkAddQueueItems."""

from datetime import UTC
from functools import partial
from typing import Any, Literal

from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework.request import Request

from queues.access import authorization
from queues.access.authorization import Right
from queues.api.core.replies import reply
from queues.api.uipath import base, item_shape
from queues.common import clock, held_requests, text
from queues.common.codec import Input
from queues.common.errors import Invalid, Problem
from queues.engine.core.requests import Line, NewItem
from queues.models import Queue
from queues.operations.uipath import adding, references


class ItemData(Input, rename="pascal", kw_only=True):
    name: str = ""
    reference: str = ""
    priority: Literal["High", "Normal", "Low"] = "Normal"
    specific_content: dict[str, Any] = {}
    defer_date: str = ""
    due_date: str = ""
    progress: Line = ""
    # These have no counterpart.
    risk_sla_date: str = ""
    source: str = ""
    parent_operation_id: str = ""


class One(Input, rename="camel", kw_only=True):
    item_data: dict[str, Any]


class Many(Input, rename="camel", kw_only=True):
    queue_name: str
    commit_type: adding.Commit
    queue_items: list[Any]


def in_utc(written: str, name: str) -> str | None:
    """The engine would read a time with no offset in the queue's zone."""
    try:
        instant = clock.parse(written, UTC, end_of_day=name == "DueDate") if written else None
    except Problem as problem:
        raise problem.under(name) from None
    return None if instant is None else clock.to_datetime(instant).isoformat()


def _new_item(sent: Any, queue: Queue) -> NewItem:
    given = base.read(sent, ItemData)
    if given.name and text.caseless(given.name) != queue.name_key:
        raise Invalid.at("/Name", _("This item names another queue than the request does."))
    data, tags = references.placed(queue, given.specific_content, given.reference)
    return NewItem(
        data=data,
        tags=tags,
        priority=item_shape.PRIORITIES[given.priority],
        status=given.progress,
        defer_until=in_utc(given.defer_date, "DeferDate"),
        deadline=in_utc(given.due_date, "DueDate"),
    )


class _Adding(base.ProtocolView):
    def add(self, name: str, sent: list[Any], commit: adding.Commit) -> list[adding.Outcome]:
        target = self.queue(name, Right.ADD)
        sources, key = [partial(_new_item, each) for each in sent], self.request_key(f"uipath add {target.id}")
        arrived_at = clock.now() - round(held_requests.waited(self.http) * clock.SECOND)
        return adding.add_items(self.actor, target, adding.Request(sources, commit, self.http.body, key, arrived_at))


class AddOne(_Adding):
    def post(self, request: Request) -> HttpResponse:
        sent = self.body(One).item_data
        (outcome,) = self.add(base.read(sent, ItemData).name, [sent], "AllOrNothing")
        if isinstance(outcome, Problem):
            raise outcome
        if not (outcome and (found := item_shape.stored([outcome]))):
            raise authorization.item_not_found()
        return reply(found[0], 201)


class AddMany(_Adding):
    def post(self, request: Request) -> HttpResponse:
        given = self.body(Many)
        outcomes = self.add(given.queue_name, given.queue_items, given.commit_type)
        failed = [
            {
                "Ordinal": ordinal,
                "Reference": _reference_in(sent),
                "ErrorCode": str(base.error_code(outcome)),
                "ErrorMessage": base.message(outcome),
            }
            for ordinal, (sent, outcome) in enumerate(zip(given.queue_items, outcomes, strict=True), 1)
            if isinstance(outcome, Problem)
        ]
        counts = {"added": sum(isinstance(each, int) for each in outcomes), "sent": len(outcomes)}
        summary = _("Items added: %(added)d of %(sent)d.") % counts
        return reply({"Success": not failed, "Message": summary, "FailedItems": failed})


def _reference_in(sent: Any) -> str | None:
    fields = sent.items() if isinstance(sent, dict) else ()
    found = (value for name, value in fields if name.lower() == "reference" and isinstance(value, str))
    return next(map(text.storable, found), None)
