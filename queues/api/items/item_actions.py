"""Actions on one item, which need no lease."""

from typing import Annotated, Any

from django.http import HttpResponse
from django.urls import URLPattern, path
from msgspec import Meta, defstruct, structs
from rest_framework.request import Request

from queues.access import authorization
from queues.access.authorization import Right
from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.api.items.items import item_reply
from queues.common.codec import Input
from queues.engine.core import action_types
from queues.engine.enqueue import add
from queues.operations.items import assignment, comments, item_actions, reveal
from queues.queries.item_view import ItemView
from queues.queries.items import relatives

_AS_READ = Annotated[
    str, Meta(description="The item's own, exactly as you read it. If that has changed, 409 `changed_meanwhile`.")
]


def _with_updated_at(shape: type[action_types.AnyAction]) -> Any:
    plain = inputs.body_shape(shape)
    return defstruct(plain.__name__, [("updated_at", _AS_READ | None, None)], bases=(plain,), kw_only=True)


def route(shape: type[action_types.AnyAction], summary: str) -> URLPattern:
    body = _with_updated_at(shape)

    class ItemAction(ApiView):
        @operation(f"repair.{shape.word()}", summary, body=body, reply=ItemView, idempotent=True)
        def post(self, request: Request, id: int) -> HttpResponse:
            authorization.queue_of_item(self.actor, id, shape.needs)
            given = structs.asdict(inputs.body(self.http, body))
            updated_at, key = given.pop("updated_at"), self.request_key(f"{shape.word()} {id}")
            item_actions.act(self.actor, id, shape(**given), key, updated_at=updated_at)
            return item_reply(self.actor, id)

    ItemAction.__doc__ = f"Applies to an item that is {', '.join(shape.applies_to)}."
    return path(f"items/<int:id>/{shape.word()}", ItemAction.as_view())


_NewAssignee: Any = _with_updated_at(action_types.Assign)


class Assign(ApiView):
    @operation("repair.assign", "Assign an item to a person", body=_NewAssignee, reply=ItemView, idempotent=True)
    def post(self, request: Request, id: int) -> HttpResponse:
        """Without the right to repair, name yourself to take an offered item, or null to hand yours back."""
        access = authorization.item_access(self.actor, id)
        given = inputs.body(self.http, _NewAssignee)
        action = assignment.as_allowed(self.actor, access, action_types.Assign(to=given.to, comment=given.comment))
        item_actions.act(self.actor, id, action, self.request_key(f"assign {id}"), updated_at=given.updated_at)
        return item_reply(self.actor, id)


class Take(ApiView):
    @operation("repair.take", "Take an item that is offered to you", reply=ItemView, idempotent=True)
    def post(self, request: Request, id: int) -> HttpResponse:
        """If someone else has it, 409 `already_assigned`, whatever your rights."""
        item_actions.act(self.actor, id, assignment.take(self.actor), self.request_key(f"take {id}"))
        return item_reply(self.actor, id)


class NewComment(Input, kw_only=True):
    comment: action_types.Note


class Comment(ApiView):
    @operation("items.comment", "Comment on an item", body=NewComment, reply=ItemView, idempotent=True)
    def post(self, request: Request, id: int) -> HttpResponse:
        """Anyone who can see the item may. The comment is in its history, and the item stays as it is."""
        authorization.queue_of_item(self.actor, id)
        comments.add(self.actor, id, inputs.body(self.http, NewComment).comment, self.request_key(f"comment {id}"))
        return item_reply(self.actor, id)


class Reveal(ApiView):
    @operation("items.reveal", "Read an item with its sensitive values", reply=ItemView)
    def post(self, request: Request, id: int) -> HttpResponse:
        """For the queue's owners. Each call is recorded in the item's history and in the audit log."""
        item = reveal.reveal(self.actor, id)
        relatives.hide_parents(self.actor, [item])
        return reply(item)


class CopyTo(Input, kw_only=True):
    queue: str
    comment: action_types.Note = ""


class Copy(ApiView):
    @operation("items.copy", "Copy an item to a queue", body=CopyTo, reply=add.Added, status=201, idempotent=True)
    def post(self, request: Request, id: int) -> HttpResponse:
        """The copy is a new pending item with the same data, priority, tags, status and attachments."""
        authorization.queue_of_item(self.actor, id, Right.SEE)
        wanted = inputs.body(self.http, CopyTo)
        key = self.request_key(f"copy {id}")
        return reply(item_actions.copy(self.actor, id, wanted.queue, key, comment=wanted.comment), 201)


ROUTES = [
    route(action_types.Retry, "Retry, even with no retries left"),
    route(action_types.Correct, "Correct the data, and retry if the item has failed"),
    route(action_types.Hold, "Put on hold"),
    route(action_types.Resume, "Resume"),
    route(action_types.Postpone, "Defer"),
    route(action_types.SetPriority, "Set the priority"),
    route(action_types.ChangeTags, "Add and remove tags"),
    route(action_types.Unlock, "Unlock"),
    route(action_types.MarkException, "Mark exception"),
    route(action_types.MarkOneDone, "Mark done by hand"),
    route(action_types.Cancel, "Cancel"),
    route(action_types.Approve, "Approve"),
    route(action_types.Reject, "Reject"),
    route(action_types.MarkChecked, "Clear the warning of double work"),
    path("items/<int:id>/assign", Assign.as_view()),
    path("items/<int:id>/take", Take.as_view()),
    path("items/<int:id>/reveal", Reveal.as_view()),
    path("items/<int:id>/copy", Copy.as_view()),
    path("items/<int:id>/comment", Comment.as_view()),
]
