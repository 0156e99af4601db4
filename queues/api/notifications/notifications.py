from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues import models
from queues.access import authorization, folders, scopes
from queues.access.scopes import Scope
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common.codec import Input
from queues.operations.notifications import deliveries, outbox, reviews, subscriptions
from queues.operations.notifications.outbox import Outbox
from queues.operations.notifications.subscriptions import NewSubscription, SubscriptionChange
from queues.queries.health import ownership


class Subscription(Struct):
    """A webhook or an alert. `stopped` is by_hand, no_right, gone or no_key. `secret` is given only when it is new.

    It `needs_review` once the account that it was `saved_by` no longer owns its queue, or its `folder`.
    """

    id: int
    kind: str
    name: str
    events: list[str]
    host: str | None
    recipients: list[str]
    enabled: bool
    stopped: str | None
    saved_by: str
    needs_review: bool
    secret: str | None
    folder: str | None


class Delivery(Struct):
    """`status` and `fault` are of the last try. `queue` is null once that has left the subscription's folder."""

    id: int
    message_id: str
    event: str
    at: datetime
    queue: str | None
    item: int | None
    batch: int | None
    state: str
    tries: int
    tried_at: datetime | None
    due_at: datetime | None
    status: int | None
    fault: str | None
    sent_to: Annotated[list[str] | None, Meta(description="Who has an email that other recipients have not got.")]


class Resent(Struct):
    count: int


class DeliveryQuery(paging.Paging, kw_only=True):
    state: Literal["in_doubt", "waiting", "delivered", "failed", "discarded"] | None = None


class OutboxChange(Input, kw_only=True):
    private_hosts: list[str]


SubscriptionList = paging.list_of(Subscription, "SubscriptionList")
DeliveryList = paging.list_of(Delivery, "DeliveryList")


def _listed(found: list[models.Subscription], secret: str = "") -> list[Subscription]:
    to_review = set(ownership.to_review().filter(id__in=[each.id for each in found]).values_list("id", flat=True))
    shown = []
    for each in found:
        about = each.id, each.kind, each.name, each.events, each.host or None, each.recipients
        state = not each.stopped, each.stopped or None, each.saved_by.name, each.id in to_review
        shown.append(Subscription(*about, *state, secret or None, each.folder.name if each.folder else None))
    return shown


def _shown(found: models.Subscription, secret: str = "") -> Subscription:
    return _listed([found], secret)[0]


def _log(subscription: models.Subscription, found: list[models.Delivery]) -> list[Delivery]:
    queues, shown = deliveries.queues_of(subscription, found), []
    for each in found:
        queue = queues[each.id].name if each.id in queues else None
        about = each.id, each.message_id, each.event, each.at, queue, each.item_id, each.batch_id
        due_at = each.due_at and max(each.due_at, each.at)
        outcome = each.status, each.fault, each.sent_to
        shown.append(Delivery(*about, each.state, each.tries, each.tried_at, due_at, *outcome))
    return shown


def _logged(found: models.Delivery) -> Delivery:
    return _log(found.subscription, [found])[0]


def _collection(kind: str, name_of_operation: str, find: Callable[[authorization.Actor, str], Scope]) -> Any:
    class Subscriptions(ApiView):
        @operation(
            f"{name_of_operation}.list",
            f"List a {kind}'s webhooks and alerts",
            query=paging.Paging,
            reply=SubscriptionList,
        )
        def get(self, request: Request, name: str) -> HttpResponse:
            """A queue has its folder's on top of its own."""
            found, next_url = paging.by_id(self.http, subscriptions.of(find(self.actor, name)))
            return reply(SubscriptionList(_listed(found), next_url))

        @operation(
            f"{name_of_operation}.create",
            "Add a webhook or an alert",
            body=NewSubscription,
            reply=Subscription,
            status=201,
        )
        def post(self, request: Request, name: str) -> HttpResponse:
            scope = scopes.owned(find(self.actor, name))
            created = subscriptions.create(self.actor, scope, inputs.body(self.http, NewSubscription))
            return reply(_shown(created, created.secret), 201)

    return path(f"{kind}s/<str:name>/subscriptions", Subscriptions.as_view())


class OneSubscription(ApiView):
    @operation("alerts.read", "Read a webhook or an alert", reply=Subscription)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(_shown(subscriptions.find(self.actor, id)[0]))

    @operation("alerts.change", "Change one, or turn it on or off", body=SubscriptionChange, reply=Subscription)
    def patch(self, request: Request, id: int) -> HttpResponse:
        return reply(_shown(subscriptions.change(self.actor, id, inputs.body(self.http, SubscriptionChange))))

    @operation("alerts.delete", "Delete one, with its delivery log", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        subscriptions.delete(self.actor, id)
        return no_content()


class Secret(ApiView):
    @operation("alerts.replace_secret", "Replace a webhook's secret", reply=Subscription)
    def post(self, request: Request, id: int) -> HttpResponse:
        """For 24 hours, messages are signed with the previous secret too."""
        changed = subscriptions.replace_secret(self.actor, id)
        return reply(_shown(changed, changed.secret))


class Review(ApiView):
    @operation("alerts.review", "Mark one as reviewed", reply=Subscription)
    def post(self, request: Request, id: int) -> HttpResponse:
        return reply(_shown(reviews.mark_reviewed(self.actor, id)))


class Test(ApiView):
    @operation("alerts.test", "Send a test message", reply=Delivery, status=202)
    def post(self, request: Request, id: int) -> HttpResponse:
        return reply(_logged(deliveries.send_test(self.actor, id)), 202)


class Deliveries(ApiView):
    @operation("alerts.deliveries", "Read the delivery log", query=DeliveryQuery, reply=DeliveryList)
    def get(self, request: Request, id: int) -> HttpResponse:
        subscription, query = subscriptions.find(self.actor, id)[0], inputs.query(self.http, DeliveryQuery)
        found, next_url = paging.by_id(self.http, deliveries.log_of(subscription, query.state), query)
        return reply(DeliveryList(_log(subscription, found), next_url))


class Resend(ApiView):
    @operation("alerts.resend", "Send a delivery again", reply=Delivery, status=202)
    def post(self, request: Request, id: int) -> HttpResponse:
        return reply(_logged(deliveries.resend(self.actor, id)), 202)


class ResendFailed(ApiView):
    @operation("alerts.resend_failed", "Send every failed delivery again", reply=Resent, status=202)
    def post(self, request: Request, id: int) -> HttpResponse:
        return reply(Resent(deliveries.resend_failed(self.actor, id)), 202)


class SiteOutbox(ApiView):
    @operation("outbox.read", "Read the state of the outbox", reply=Outbox)
    def get(self, request: Request) -> HttpResponse:
        return reply(outbox.read(self.actor))

    @operation("outbox.change", "Replace the list of allowed private hosts", body=OutboxChange, reply=Outbox)
    def patch(self, request: Request) -> HttpResponse:
        outbox.allow_hosts(self.actor, inputs.body(self.http, OutboxChange).private_hosts)
        return reply(outbox.read(self.actor))


def _command(command: Callable[[authorization.Actor], None], summary: str) -> Any:
    class Command(ApiView):
        @operation(f"outbox.{command.__name__}", summary, reply=Outbox)
        def post(self, request: Request) -> HttpResponse:
            command(self.actor)
            return reply(outbox.read(self.actor))

    return path(f"outbox/{command.__name__}", Command.as_view())


ROUTES = [
    _collection("queue", "alerts", authorization.queue_named),
    _collection("folder", "folder_alerts", folders.named),
    path("subscriptions/<int:id>", OneSubscription.as_view()),
    path("subscriptions/<int:id>/secret", Secret.as_view()),
    path("subscriptions/<int:id>/review", Review.as_view()),
    path("subscriptions/<int:id>/test", Test.as_view()),
    path("subscriptions/<int:id>/deliveries", Deliveries.as_view()),
    path("subscriptions/<int:id>/resend-failed", ResendFailed.as_view()),
    path("deliveries/<int:id>/resend", Resend.as_view()),
    path("outbox", SiteOutbox.as_view()),
    _command(outbox.hold, "Stop sending webhooks and alerts"),
    _command(outbox.release, "Send what is held, and carry on"),
    _command(outbox.discard, "Give up what is held, and carry on"),
]
