"""Making a queue's or a folder's alerts and webhooks, and a queue's shared views, what their lists say."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from queues.access import scopes
from queues.access.authorization import Actor, QueueAccess
from queues.access.scopes import Scope
from queues.common import codec
from queues.common.errors import FieldError, Invalid, Problem
from queues.domain.masks import masking
from queues.engine.core.transaction import current_queue
from queues.models import SavedView, Subscription
from queues.operations import saved_views
from queues.operations.definitions import entries, reading
from queues.operations.definitions.entries import Entry
from queues.operations.notifications import subscriptions
from queues.operations.notifications.subscriptions import NewSubscription, SubscriptionChange

NAMES = ("alerts", "webhooks", "views")


def save(actor: Actor, scope: Scope, wanted: Entry, *, is_new: bool = False) -> None:
    """In the caller's transaction, which a refusal must roll back. It names the faults of every part."""
    scopes.owned(scope)
    errors: list[FieldError] = []
    if wanted.keys() & {"alerts", "webhooks"}:
        stored = [] if is_new else list(Subscription.objects.filter(**scopes.where(scope)).order_by("id"))
        _save_subscriptions(actor, scope, stored, wanted, errors)
    if "views" in wanted and isinstance(scope, QueueAccess):
        shared = [] if is_new else list(SavedView.objects.filter(queue=scope.id, shared=True).order_by("id"))
        _save_views(actor, scope, shared, wanted["views"], errors)
    if errors:
        raise Invalid(errors[0].detail, errors=errors)


@contextmanager
def _noting(errors: list[FieldError], *path: str | int) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        errors += problem.under(*path).errors


def _save_subscriptions(
    actor: Actor, scope: Scope, stored: list[Subscription], wanted: Entry, errors: list[FieldError]
) -> None:
    listed = [part for part in ("alerts", "webhooks") if part in wanted]
    kept = {}
    # All that go, first, to make room.
    for part in listed:
        kinds = {name: each.get("kind") for name, each in entries.by_name(wanted[part]).items()}
        for subscription, entry in reading.of_subscriptions(stored, part):
            name = entries.key(entry["name"])
            if name in kinds and kinds[name] == entry.get("kind"):
                kept[part, name] = subscription, entry | {"name": subscription.name}
            else:
                subscriptions.delete(actor, subscription.id)
    for part in listed:
        for position, given in enumerate(wanted[part]):
            with _noting(errors, part, position):
                if not (found := kept.get((part, entries.key(given["name"])))):
                    subscriptions.create(actor, scope, new_subscription(given))
                elif changed := entries.differing(given, found[1]):
                    subscriptions.change(actor, found[0].id, codec.convert(changed, SubscriptionChange))


def new_subscription(given: Entry) -> NewSubscription:
    new = codec.convert({"kind": Subscription.Kind.WEBHOOK.value, "events": []} | given, NewSubscription)
    if new.kind != Subscription.Kind.EMAIL and not new.url:
        detail = _("“%(name)s” is new here, and an export has no URLs. Give its “url” in the environment's file.")
        raise Invalid.at("/url", detail % {"name": new.name[:100]})
    return new


def new_view(given: Entry) -> saved_views.NewView:
    new = codec.convert(given | {"shared": True}, saved_views.NewView)
    if new.filter.batch or new.filter.parent:
        raise Invalid.at("/filter", _("A view in a definition cannot filter by a batch or a parent item."))
    # Only a filter that stays as it is can have a mask, which would match nothing.
    masking.refuse(codec.dumps({"filter": given.get("filter")}))
    return new


def _save_views(
    actor: Actor, target: QueueAccess, shared: list[SavedView], wanted: list[Entry], errors: list[FieldError]
) -> None:
    names, kept = entries.by_name(wanted), {}
    for view, entry in reading.of_views(current_queue(target.id), shared, True) if shared else ():
        # Its name may be shown with a mask.
        name = next((each for each in map(entries.key, (entry["name"], view.name)) if each in names), None)
        if name and name not in kept:
            kept[name] = view, entry | {"name": view.name}
        else:
            saved_views.delete(actor, view.id)
    for position, given in enumerate(wanted):
        with _noting(errors, "views", position):
            if not (found := kept.get(entries.key(given["name"]))):
                saved_views.create(actor, target, new_view(given))
            elif changed := entries.differing(given, found[1]):
                new_view({"name": given["name"]} | changed)
                saved_views.change(actor, found[0].id, codec.convert(changed, saved_views.ViewChange))
