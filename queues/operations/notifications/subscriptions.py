"""A queue's or a folder's webhooks and alerts, which all of its owners see and manage."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, Literal

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from msgspec import UNSET, Meta, UnsetType

from queues.access import scopes
from queues.access.authorization import Actor
from queues.access.scopes import Scope
from queues.common import clock, limits, text
from queues.common.codec import Input
from queues.common.errors import Invalid, NotFound
from queues.domain import events
from queues.engine.core.transaction import current_queue
from queues.engine.rules import subscribers
from queues.models import Site, SubscribedQueue, Subscription
from queues.operations import scope_locks
from queues.operations.accounts.administration import cleaned
from queues.operations.notifications import addresses, webhooks
from queues.operations.scope_locks import Held

Kind = Literal["webhook", "email", "slack", "teams"]
Events = Annotated[list[events.Event], Meta(max_length=100)]
Url = Annotated[str, Meta(description="For every kind but email. Only its host is shown afterwards.")]
Recipients = Annotated[list[str], Meta(description="For email.")]

_OLD_SECRET_SIGNS_FOR = clock.DAY
_EMAIL_LENGTH = 254


class NewSubscription(Input, kw_only=True):
    kind: Kind
    name: str
    events: Events
    url: Url = ""
    recipients: Recipients = []


class SubscriptionChange(Input, kw_only=True):
    name: str | UnsetType = UNSET
    events: Events | UnsetType = UNSET
    url: Url | UnsetType = UNSET
    recipients: Recipients | UnsetType = UNSET
    enabled: bool | UnsetType = UNSET


def of(scope: Scope) -> QuerySet[Subscription]:
    """A queue has its folder's too."""
    where = scopes.where(scopes.owned(scope))
    found = subscribers.of(current_queue(scope.id)) if "queue_id" in where else Subscription.objects.filter(**where)
    return found.select_related("saved_by", "folder").order_by("id")


def not_found() -> NotFound:
    return NotFound(_("The webhook or alert was not found."), code="subscription_not_found")


def find(actor: Actor, subscription_id: int) -> tuple[Subscription, Scope]:
    found = Subscription.objects.filter(id=subscription_id).select_related("saved_by").first()
    if found is None:
        raise not_found()
    return found, scopes.owning(actor, found, not_found())


def create(actor: Actor, scope: Scope, new: NewSubscription) -> Subscription:
    with scope_locks.hold(scopes.where(scopes.owned(scope))) as held:
        if Subscription.objects.filter(**held.where).count() >= limits.SUBSCRIPTIONS:
            detail = _("A queue or folder has at most %(limit)d webhooks and alerts.")
            raise Invalid(detail % {"limit": limits.SUBSCRIPTIONS})
        subscription = checked(actor, new, **held.where)
        _save(held, subscription)
        held.audit(actor.id, "subscription.created", after=_audited(subscription))
    return subscription


def checked(actor: Actor, new: NewSubscription, **where: int) -> Subscription:
    """In memory only."""
    subscription = Subscription(**where, kind=new.kind)
    subscription.secret = webhooks.new_secret() if subscription.is_webhook else ""
    _apply(actor, subscription, new.name, new.events, new.url, new.recipients)
    return subscription


def change(actor: Actor, subscription_id: int, changes: SubscriptionChange) -> Subscription:
    return edit(actor, subscription_id, lambda _saved: changes)


def edit(actor: Actor, subscription_id: int, changes_to: Callable[[Subscription], SubscriptionChange]) -> Subscription:
    """Whoever saves it answers for it from then on."""
    with _held(find(actor, subscription_id)[0]) as (held, subscription):
        changes = changes_to(subscription)
        before, old_url = _audited(subscription), subscription.url
        was_told = not subscription.stopped and "item.failed" in subscription.events
        _apply(actor, subscription, changes.name, changes.events, changes.url, changes.recipients)
        if changes.enabled is not UNSET:
            subscription.stopped = "" if changes.enabled else Subscription.Stop.BY_HAND
        if not (subscription.stopped or subscription.url or subscription.recipients):
            raise Invalid.at("/url", str(Subscription.Stop.NO_KEY.label))
        if not was_told:
            calm = SubscribedQueue.objects.filter(subscription=subscription).exclude(incidents__has_key="item.failed")
            calm.update(failures_after=clock.now())
        subscription.rests_until = subscription.failures_in_a_row = 0
        _save(held, subscription)
        after = _audited(subscription) | ({"url_changed": True} if subscription.url != old_url else {})
        if after != before:
            held.audit(actor.id, "subscription.changed", before=before, after=after)
    return subscription


def replace_secret(actor: Actor, subscription_id: int) -> Subscription:
    with _held(find(actor, subscription_id)[0]) as (held, subscription):
        if not subscription.is_webhook:
            raise Invalid(_("Only a webhook has a secret."))
        subscription.old_secret, subscription.old_secret_until = (
            subscription.secret,
            clock.now() + _OLD_SECRET_SIGNS_FOR,
        )
        subscription.secret = webhooks.new_secret()
        subscription.save()
        held.audit(actor.id, "subscription.secret_replaced", after={"name": subscription.name})
    return subscription


def delete(actor: Actor, subscription_id: int) -> Scope:
    found, scope = find(actor, subscription_id)
    with _held(found) as (held, subscription):
        held.audit(actor.id, "subscription.deleted", before=_audited(subscription))
        _empty(subscription)
        _save(held, subscription)
    return scope


def delete_all(folder_id: int) -> None:
    """For a folder that is being deleted, once no queue is in it."""
    for subscription in Subscription.objects.filter(folder=folder_id).only("id"):
        _empty(subscription)
        subscription.save()


def _empty(subscription: Subscription) -> None:
    subscription.queue_id = subscription.folder_id = None
    subscription.url = subscription.secret = subscription.old_secret = ""
    subscription.recipients = []


def stop(found: Subscription, why: str) -> None:
    with _held(found) as (held, subscription):
        # An owner may have mended it meanwhile.
        if (subscription.stopped, subscription.url) == ("", found.url):
            subscription.stopped = why
            _save(held, subscription)
            held.audit(None, "subscription.stopped", after={"name": subscription.name, "why": str(why)})


def stop_without_credentials(unreadable: QuerySet[Subscription]) -> None:
    for subscription_id, kind in list(unreadable.values_list("id", "kind")):
        row = Subscription.objects.filter(id=subscription_id)
        secret = webhooks.new_secret() if kind == Subscription.Kind.WEBHOOK else ""
        row.update(url="", secret=secret, old_secret="", old_secret_until=0, stopped="")
        with suppress(NotFound):
            stop(row.get(), Subscription.Stop.NO_KEY)


@contextmanager
def _held(found: Subscription) -> Iterator[tuple[Held, Subscription]]:
    with scope_locks.hold(scopes.where(found)) as held:
        current = Subscription.objects.select_for_update().filter(id=found.id, **held.where).first()
        if current is None:
            raise not_found()
        yield held, current


def _save(held: Held, subscription: Subscription) -> None:
    subscription.save()
    for unit in held.units:
        subscribers.renew(unit)


def _apply(actor: Actor, subscription: Subscription, name: Any, chosen: Any, url: Any, recipients: Any) -> None:
    is_mail = subscription.kind == Subscription.Kind.EMAIL
    subscription.saved_by_id, subscription.language = actor.id, get_language() or settings.LANGUAGE_CODE
    subscription.owners_told = False
    if name is not UNSET:
        subscription.name = cleaned("name", text.clean_label, name)
    if chosen is not UNSET:
        subscription.events = _checked_events(subscription, chosen)
    if is_mail and url:
        raise Invalid.at("/url", _("An email alert has recipients, and no URL."))
    if not is_mail and recipients:
        raise Invalid.at("/recipients", _("Only an email alert has recipients."))
    if is_mail and recipients is not UNSET:
        subscription.recipients = checked_recipients(recipients)
    if not is_mail and url is not UNSET:
        subscription.url = cleaned("url", _checked_url, url)


def _checked_events(subscription: Subscription, chosen: list[str]) -> list[str]:
    offered = events.FOR_WEBHOOKS if subscription.is_webhook else events.FOR_PEOPLE
    if not chosen or set(chosen) - set(offered):
        raise Invalid.at("/events", _("Choose one or more of these: %(events)s.") % {"events": ", ".join(offered)})
    return [event for event in offered if event in chosen]


def _checked_url(url: str) -> str:
    addresses.check(url.strip(), Site.objects.get().private_hosts)
    return url.strip()


def checked_recipients(recipients: list[str]) -> list[str]:
    if not settings.EMAIL_IS_SET:
        raise Invalid.at("/recipients", _("No mail server is set up. Ask an admin to set CONTROLROOM_EMAIL_URL."))
    if not 0 < len(recipients) <= limits.ALERT_RECIPIENTS:
        raise Invalid.at("/recipients", _("Give from 1 to %(limit)d addresses.") % {"limit": limits.ALERT_RECIPIENTS})
    for address in recipients:
        try:
            validate_email(address if len(address) <= _EMAIL_LENGTH and address.isprintable() else "")
        except ValidationError:
            detail = _("“%(address)s” is not an email address.") % {"address": text.printable(address[:100])}
            raise Invalid.at("/recipients", detail) from None
    return list(dict.fromkeys(recipients))


def _audited(subscription: Subscription) -> dict[str, Any]:
    where = {"host": subscription.host} if subscription.url else {"recipients": subscription.recipients}
    named = {"name": subscription.name, "kind": subscription.kind, "events": subscription.events}
    return {**named, **where, "enabled": not subscription.stopped}
