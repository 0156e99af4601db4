"""Setting, naming and deleting a queue's or a folder's secrets. Each change holds their queues' exclusive locks."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

from django.db.transaction import atomic
from django.utils import translation
from django.utils.translation import gettext as _
from msgspec import UNSET, Meta, UnsetType

from queues.access import scopes
from queues.access.authorization import Actor
from queues.access.folders import FolderAccess
from queues.access.scopes import Scope, Where
from queues.common import clock, codec, limits, text
from queues.common.codec import Input
from queues.common.confirmation import UNMASK_DATA, Change, Confirm, ConfirmationNeeded
from queues.common.errors import Conflict, Invalid, Problem, TooLarge
from queues.models import Queue, Secret, SecretReach
from queues.models.queue import random_hex
from queues.models.secret import Value
from queues.operations import scope_locks
from queues.operations.scope_locks import Held
from queues.operations.secrets import reach, reading
from queues.storage import site_secrets


class NewValue(Input, kw_only=True):
    value: Annotated[Value, Meta(description="Text, or named texts such as `username` and `password`.")]
    plain: Annotated[
        bool, Meta(description="For a setting, such as a URL: owners can read it, and it is not masked.")
    ] = False
    confirm: Confirm = []


QueueNames = Annotated[
    list[str], Meta(max_length=limits.SECRET_QUEUES, description="Those of the folder's queues that it reaches.")
]


class NewFolderValue(NewValue, kw_only=True):
    queues: QueueNames | UnsetType = UNSET


def put(actor: Actor, scope: Scope, name: str, new: NewValue, *, only_new: bool = False) -> Secret:
    """`plain` comes only with a value, so nobody can uncover one that they do not know."""
    where = scopes.where(scopes.owned(scope))
    name, stored = _clean_name(name, "name"), site_secrets.encrypt(_checked(new.value))
    with scope_locks.hold(where) as held:
        earlier = list(Secret.objects.filter(**where, name_key=text.caseless(name)))
        old = next((each for each in earlier if each.retired_at is None), None)
        if old and old.value and only_new:
            raise Conflict.at("/name", _("That name is taken."), code="name_taken")
        if UNMASK_DATA not in new.confirm and (asked := to_confirm(old, plain=new.plain)):
            raise ConfirmationNeeded(asked)
        reached = list(SecretReach.objects.filter(secret=old.id).values_list("queue", flat=True)) if old else []
        secret = _new(actor, where, name, stored, plain=new.plain)
        same = [each for each in earlier if each.if_readable() == new.value]
        if old in same and old.plain == new.plain:
            # A repeat must not push the real previous value out of those that stay masked.
            secret.id = old.id
        elif old:
            _retire(old)
        if new.plain:
            Secret.objects.filter(id__in=[each.id for each in same if not each.plain]).delete()
        secret.save()
        SecretReach.objects.bulk_create(
            (SecretReach(secret=secret, queue_id=each) for each in reached), ignore_conflicts=True
        )
        _finish(held)
        action = "secret.replaced" if old and old.value else "secret.set"
        held.audit(actor.id, action, after={"name": name, "plain": new.plain})
        if isinstance(new, NewFolderValue) and new.queues is not UNSET:
            reach.choose(actor.id, held, secret, new.queues)
    return secret


def to_confirm(old: Secret | None, *, plain: bool) -> list[Change]:
    """Whatever the new value is, or the reply would tell whether a guess at the old one was right."""
    if not (plain and old and old.value and not old.plain):
        return []
    detail = _("“%(name)s” will become a plain setting. People will be able to read it, and it will not be masked.")
    return [Change(UNMASK_DATA, "plain", detail % {"name": old.name}, old.name)]


def choose_queues(actor: Actor, folder: FolderAccess, name: str, choose: Callable[[Secret], Sequence[str]]) -> Secret:
    with scope_locks.hold(scopes.where(scopes.owned(folder))) as held:
        secret = reading.find_own(folder, name)
        reach.choose(actor.id, held, secret, choose(secret))
    return secret


def delete(actor: Actor, scope: Scope, name: str) -> None:
    with scope_locks.hold(scopes.where(scopes.owned(scope))) as held:
        secret = reading.find_own(scope, name)
        _retire(secret)
        _finish(held)
        held.audit(actor.id, "secret.deleted", before={"name": secret.name})


def declare(actor: Actor, queue: Queue, names: Sequence[str]) -> None:
    """For a definition, under the caller's lock. A missing secret is added with no value, and none is removed."""
    _declare(actor, Held({"queue_id": queue.id}, queue.name, []), reading.current(queue.id), names)


def declare_in_folder(actor: Actor, folder: FolderAccess, names: Sequence[str]) -> None:
    """As `declare`. A new secret reaches no queue, so the caller's `accounts_locked` is enough."""
    _declare(actor, Held(scopes.where(folder), folder.name, []), reading.of(folder), names)


def _declare(actor: Actor, held: Held, present: Iterable[Secret], names: Sequence[str]) -> None:
    known = {each.name_key for each in present}
    for position, given in enumerate(names):
        secret = _new(actor, held.where, _clean_name(given, "secrets", position), "")
        if secret.name_key not in known:
            known.add(secret.name_key)
            secret.save()
            held.audit(actor.id, "secret.named", after={"name": secret.name})
    _check_count(held.where, "/secrets")


def retire_all(**where: int) -> None:
    """For a queue or folder that is being deleted. What its bots have read stays masked in their other queues."""
    SecretReach.objects.filter(queue=where.get("queue_id", 0)).delete()
    own = Secret.objects.filter(**where)
    own.filter(reads=None).delete()
    for secret in own.filter(retired_at=None):
        _retire(secret)


def forget_retired() -> None:
    old = Secret.objects.filter(retired_at__lt=clock.now() - limits.RETIRED_SECRET_DAYS * clock.DAY)
    for queue_id in set(old.values_list("queue", flat=True)):
        with atomic():
            old.filter(queue=queue_id).delete()
            Queue.objects.filter(id=queue_id or 0).update(revision=random_hex())


def _new(actor: Actor, where: Where, name: str, stored: str, *, plain: bool = False) -> Secret:
    return Secret(
        **where,
        name=name,
        name_key=text.caseless(name),
        value=stored,
        plain=plain,
        set_by_id=actor.id,
        set_at=clock.to_datetime(clock.now()),
        language=translation.get_language() or "",
    )


def _retire(secret: Secret) -> None:
    if not secret.value:
        secret.delete()
        return
    Secret.objects.filter(id=secret.id).update(retired_at=clock.now())
    SecretReach.objects.filter(secret=secret).delete()
    retired = Secret.objects.filter(**scopes.where(secret)).exclude(retired_at=None).order_by("-retired_at", "-id")
    of_name = retired.filter(name_key=secret.name_key)
    for values, most in ((of_name, limits.RETIRED_VALUES), (retired, limits.RETIRED_SECRETS)):
        Secret.objects.filter(id__in=list(values.values_list("id", flat=True)[most:])).delete()


def _finish(held: Held) -> None:
    _check_count(held.where, "/name")
    # Every process then reads the values to mask again.
    Queue.objects.filter(id__in=[unit.queue.id for unit in held.units]).update(revision=random_hex())


def _check_count(where: Where, place: str) -> None:
    if Secret.current().filter(**where).count() > limits.SECRETS:
        detail = _("A queue or folder can have at most %(limit)d secrets.") % {"limit": limits.SECRETS}
        raise Conflict.at(place, detail, code="too_many_secrets")


def _clean_name(name: str, *place: str | int) -> str:
    try:
        return text.clean_name(name)
    except Problem as problem:
        raise problem.under(*place) from None


def _checked(value: Value) -> str:
    """As JSON. No refusal quotes the value."""
    parts = [value] if isinstance(value, str) else [*value, *value.values()]
    if not (value if isinstance(value, str) else any(value.values())):
        raise Invalid.at("/value", _("This cannot be empty."))
    if any(map(text.UNSTORABLE.search, parts)):
        raise Invalid.at("/value", _("This cannot contain a null character or half of a surrogate pair."))
    if sum(len(part.encode()) for part in parts) > limits.SECRET_BYTES:
        detail = _("A secret's value is at most %(limit)d KB.") % {"limit": limits.SECRET_BYTES // 1024}
        raise TooLarge.at("/value", detail)
    if isinstance(value, dict):
        if len(value) > limits.SECRET_FIELDS:
            raise Invalid.at("/value", _("A secret has at most %(limit)d fields.") % {"limit": limits.SECRET_FIELDS})
        if not all(name.strip() and len(name) <= limits.NAME_LENGTH for name in value):
            detail = _("A field's name has 1 to %(limit)d characters.") % {"limit": limits.NAME_LENGTH}
            raise Invalid.at("/value", detail)
    return codec.dumps(value)
