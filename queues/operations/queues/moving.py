"""Which folder a queue may be put in, and who gains and loses access by that."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from queues.access import authorization, folders, grants
from queues.access.authorization import Actor, FolderRight, Right
from queues.common.errors import Forbidden, Invalid, NotFound
from queues.models import Account, AuditEvent, Folder, Grant, Permission, Queue
from queues.operations.queues import members
from queues.operations.secrets import reach
from queues.queries.health import ownership

# The others follow from these.
_RIGHTS = (Right.SEE, Right.ADD, Right.WORK, Right.LABEL, Right.REPAIR, Right.MANAGE)


class AccessChange(Struct):
    account: str
    kind: Annotated[str, Meta(description="person or bot.")]
    before: Annotated[list[str], Meta(description="The lists through which it reaches the queue now.")]
    after: list[str]
    gains: Annotated[list[str], Meta(description="Of see, add, work, label, repair and manage.")]
    loses: list[str]


def may_create(actor: Actor) -> bool:
    """Whether there is any place in which the actor may create a queue."""
    return actor.may(Permission.CREATE_QUEUES) or folders.owned(actor).exists()


def require_creator(actor: Actor) -> None:
    if not may_create(actor):
        actor.require(Permission.CREATE_QUEUES)


def destination(actor: Actor, queue: Queue, name: str | None) -> Folder | None:
    """The folder of that name, if the actor may take the queue out of where it is and create one there."""
    try:
        wanted = folders.named(actor, name) if name else None
    except NotFound as missing:
        raise Invalid.at("/folder", missing.detail, code=missing.code) from None
    if queue.id and queue.folder_id == (wanted and wanted.id):
        return queue.folder
    if queue.folder_id:
        folders.by_id(actor, queue.folder_id, FolderRight.MANAGE)
    if wanted:
        return Folder.objects.get(id=wanted.require(FolderRight.MANAGE).id)
    if not actor.may(Permission.CREATE_QUEUES):
        detail = _("A queue outside a folder needs the permission “%(permission)s”. Choose a folder that you own.")
        raise Forbidden.at("/folder", detail % {"permission": Permission.CREATE_QUEUES.label})
    return None


def leave(actor: Actor, queue: Queue, left: Folder | None, *, keep_owned: bool) -> None:
    """Once the queue is saved in its new place. With `keep_owned`, the actor steps in if no owner is left."""
    grants.of_other_folders_bots(queue.grants.all(), queue.folder_id).delete()
    if keep_owned and _lacks_owner(_grants_in(queue, queue.folder)):
        members.add_owner(queue, actor.id)
    if left:
        reach.end(actor.id, queue)
        AuditEvent.record(actor.id, "folder.queue_removed", queue.name, queue_id=queue.id, folder_id=left.id)


def access_changes(actor: Actor, queue: Queue, to: Folder | None) -> list[AccessChange]:
    """For each active account whose rights on the queue the move would change."""
    staying = _grants_in(queue, to)
    before, after = _kinds(grants.on_queues([queue.id])), _kinds(staying)
    if _lacks_owner(staying):
        after[actor.id].add(Grant.Kind.OWNER.value)
    touched = [each for each in before | after if before[each] != after[each]]
    changes = []
    for (account_id, name, kind), permissions in _with_permissions(touched).items():
        lists = [frozenset(kinds[account_id]) for kinds in (before, after)]
        old, new = (authorization.rights_from(permissions, kinds) for kinds in lists)
        if old != new:
            was, will_be = (_in_order(Grant.Kind.values, kinds) for kinds in lists)
            gains, loses = _in_order(_RIGHTS, new - old), _in_order(_RIGHTS, old - new)
            changes.append(AccessChange(name, kind, was, will_be, gains, loses))
    return sorted(changes, key=lambda change: change.account.casefold())


def _with_permissions(account_ids: list[int]) -> dict[tuple[int, str, str], frozenset[str]]:
    """By each active account's id, name and kind. No models are built, since a role may bring thousands."""
    found: defaultdict[tuple[int, str, str], frozenset[str]] = defaultdict(frozenset)
    accounts = Account.objects.filter(id__in=account_ids, is_active=True).order_by("id")
    for account_id, name, kind, permissions in accounts.values_list("id", "name", "kind", "roles__permissions"):
        found[account_id, name, kind] |= frozenset((permissions or "").split())
    return found


def _grants_in(queue: Queue, folder: Folder | None) -> QuerySet[Grant]:
    """Those that count on the queue once it is there."""
    strays = grants.of_other_folders_bots(queue.grants.all(), folder.id if folder else None)
    return Grant.objects.filter(Q(queue=queue) | Q(folder=folder) if folder else Q(queue=queue)).exclude(id__in=strays)


def _lacks_owner(counting: QuerySet[Grant]) -> bool:
    return not ownership.working_owners_among(counting).exists()


def _kinds(counting: QuerySet[Grant]) -> defaultdict[int, set[str]]:
    kinds: defaultdict[int, set[str]] = defaultdict(set)
    for holder, kind in grants.with_holders(counting).filter(holder__isnull=False).values_list("holder", "kind"):
        kinds[holder].add(kind)
    return kinds


def _in_order(every: Iterable[Any], some: frozenset[Any]) -> list[Any]:
    return [each for each in every if each in some]
