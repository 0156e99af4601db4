"""Finding a queue's or a folder's secrets, and reading one's value."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues.access import authorization, scopes
from queues.access.authorization import Actor, QueueAccess, Right
from queues.access.folders import FolderAccess
from queues.access.scopes import Scope
from queues.common import clock, text
from queues.common.errors import Conflict, Forbidden, NotFound
from queues.engine.core import transaction
from queues.models import Account, AuditEvent, Secret, SecretReach, SecretRead

# A bot may read a secret for each item.
_NOTED_EVERY = clock.MINUTE
_AUDITED_EVERY = clock.DAY


def current(queue_id: int) -> QuerySet[Secret]:
    """A queue's own secret hides its folder's of that name."""
    own = Secret.current().filter(queue=queue_id)
    found = Secret.of_queue(queue_id).filter(Q(queue=queue_id) | ~Q(name_key__in=own.values("name_key")))
    return found.filter(retired_at=None).order_by("name_key")


def of(scope: Scope) -> QuerySet[Secret]:
    """Only a folder's owners know of all its secrets."""
    if isinstance(scope, FolderAccess):
        return Secret.current().filter(folder=scopes.owned(scope).id).order_by("name_key")
    return current(scope.id)


def names_of(queue_ids: Iterable[int]) -> dict[int | None, list[str]]:
    """For definitions, which name a queue's own secrets."""
    names: dict[int | None, list[str]] = defaultdict(list)
    found = Secret.current().filter(queue__in=list(queue_ids)).values_list("name_key", "name", "queue")
    for _key, name, queue_id in sorted(found):
        names[queue_id].append(name)
    return names


def by_queue(name: str) -> dict[int | None, Secret]:
    """The one of this name among those `current` in each queue. A bot may work in hundreds, and ask for each item."""
    named = Secret.current().filter(name_key=text.caseless(name)).in_bulk()
    reaches = SecretReach.objects.filter(secret__in=[each.id for each in named.values() if each.folder_id])
    found: dict[int | None, Secret] = {queue: named[secret] for queue, secret in reaches.values_list("queue", "secret")}
    return found | {each.queue_id: each for each in named.values() if each.queue_id}


def only_queue_with(actor: Actor, queue_ids: Iterable[int], name: str, *, if_several: str) -> QueueAccess:
    """For protocols that name a secret and no queue. `if_several` has a place for the name."""
    rights = authorization.rights_on(actor, queue_ids)
    secrets = by_queue(name)
    having = {secrets.get(each): each for each in rights if Right.WORK in rights[each]}
    # A folder's secret is one, however many queues it reaches. One that a copy or an import only named is no rival.
    with_value = [each for secret, each in having.items() if secret and secret.value]
    found = with_value or [each for secret, each in having.items() if secret]
    shown = {"name": text.shortened(name, 300)}
    if not found:
        raise NotFound(_("None of this bot's queues has a secret named “%(name)s”.") % shown, code="secret_not_found")
    if len(found) > 1:
        raise Conflict(if_several % shown, code="secret_ambiguous")
    return authorization.queue_by_id(actor, found[0])


def find(target: Scope, name: str) -> Secret:
    if secret := of(target).filter(name_key=text.caseless(name)).first():
        return secret
    detail = _("“%(queue)s” has no secret named “%(name)s”.")
    raise NotFound(detail % {"queue": target.name, "name": text.shortened(name, 300)}, code="secret_not_found")


def find_own(scope: Scope, name: str) -> Secret:
    secret = find(scope, name)
    if scopes.where(secret) != scopes.where(scope):
        detail = _("“%(name)s” belongs to the folder “%(folder)s”, and is changed there.")
        raise Forbidden(detail % {"name": secret.name, "folder": secret.folder})
    return secret


def read_plain(folder: FolderAccess, name: str) -> Secret:
    secret = find(folder, name)
    if not secret.plain:
        raise Forbidden(_("Only bots can read a folder's secret, through a queue that it reaches."))
    return _with_value(folder, secret)


def read(actor: Actor, target: QueueAccess, name: str) -> Secret:
    """For the caller to decrypt. A bot gets nothing until its read is on record."""
    is_bot = Account.objects.filter(id=actor.id, kind=Account.Kind.BOT).exists()
    secret = _readable(target, name, is_bot=is_bot)
    recent = secret.reads.filter(account=actor.id, last_at__gt=clock.now() - _NOTED_EVERY)
    if not is_bot or recent.exists():
        return secret
    with atomic():
        transaction.hold(target.id)
        secret = _readable(target, name, is_bot=is_bot)
        _record(actor, target, secret)
    return secret


def _readable(target: QueueAccess, name: str, *, is_bot: bool) -> Secret:
    if not target.rights & {Right.WORK, Right.MANAGE}:
        raise _not_for_you(target)
    secret = find(target, name)
    if not (secret.plain or (is_bot and Right.WORK in target.rights)):
        raise _not_for_you(target)
    return _with_value(target, secret)


def _with_value(scope: Scope, secret: Secret) -> Secret:
    if not secret.value:
        detail = _("The secret “%(name)s” has no value. An owner of “%(queue)s” must set it.")
        raise Conflict(detail % {"name": secret.name, "queue": secret.folder or scope.name}, code="secret_not_set")
    return secret


def _not_for_you(target: QueueAccess) -> Forbidden:
    return Forbidden(_("Only bots that are consumers of “%(queue)s” can read its secrets.") % {"queue": target.name})


def _record(actor: Actor, target: QueueAccess, secret: Secret) -> None:
    now = clock.now()
    # Not the queue's of that name: having read its own must not make a bot known to the folder's owners.
    of_name = Secret.objects.filter(**scopes.where(secret), name_key=secret.name_key, plain=False)
    is_new = not secret.plain and not SecretRead.objects.filter(account=actor.id, secret__in=of_name).exists()
    first = {"last_at": now, "audited_at": now, "is_new": is_new, "mail_due_at": now if is_new else None}
    found, is_first = secret.reads.get_or_create(defaults=first, account_id=actor.id)
    own = SecretRead.objects.filter(id=found.id)
    own.update(last_at=now)
    if is_first or own.filter(audited_at__lte=now - _AUDITED_EVERY).update(audited_at=now):
        action = "secret.first_read" if is_first and is_new else "secret.read"
        after = {"name": secret.name} | ({"folder": str(secret.folder)} if secret.folder_id else {})
        AuditEvent.record(actor.id, action, target.name, queue_id=target.id, after=after)
