"""Who may do what. Grants and roles are read for each request, so a change holds from the next one."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from django.db.models import QuerySet, Sum
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from queues import db
from queues.access import approvers, grants, pools
from queues.common import text
from queues.common.errors import Forbidden, NotFound
from queues.domain import states
from queues.models import Account, AuditEvent, Grant, Permission, Queue, SecretRead


class Right(StrEnum):
    """What an account may do on one queue, or on one of its items."""

    SEE = "see"
    ADD = "add"
    WORK = "work"
    LABEL = "label"
    # Correct, retry and finish items. It comes with REPAIR, and an assignee has it on their item.
    RESOLVE = "resolve"
    REPAIR = "repair"
    MANAGE = "manage"
    # Copy items to another queue, whose owners can then reveal their sensitive values.
    COPY = "copy"
    # Only `queue_of_item` gives these. Without SEE, nothing else of the queue may be shown.
    SEE_ITEM = "see_item"
    COMMENT = "comment"
    TAKE = "take"
    HAND_BACK = "hand_back"
    # An approver's. For a whole queue, it is looked up only when it is asked for.
    APPROVE = "approve"


class FolderRight(StrEnum):
    """What an account may do in one folder, beside its rights on the folder's queues."""

    SEE = "see"
    AUDIT = "audit"
    MANAGE = "manage"


_GRANTED_IN_FOLDER: dict[str, frozenset[FolderRight]] = {
    Grant.Kind.OWNER: frozenset(FolderRight),
    Grant.Kind.PARTICIPANT: frozenset({FolderRight.SEE}),
    Grant.Kind.CONSUMER: frozenset({FolderRight.SEE}),
    Grant.Kind.VIEWER: frozenset({FolderRight.SEE, FolderRight.AUDIT}),
}

_GRANTED: dict[str, frozenset[Right]] = {
    Grant.Kind.OWNER: frozenset({Right.SEE, Right.COPY, Right.ADD, Right.LABEL, Right.REPAIR, Right.MANAGE}),
    Grant.Kind.PARTICIPANT: frozenset({Right.SEE, Right.COPY, Right.ADD}),
    Grant.Kind.CONSUMER: frozenset({Right.SEE, Right.COPY, Right.WORK, Right.LABEL}),
    Grant.Kind.VIEWER: frozenset({Right.SEE}),
}
_OF_A_VIEWER = _GRANTED[Grant.Kind.VIEWER] | {Right.SEE_ITEM}

_REFUSALS = {
    Right.SEE: gettext_lazy("Only members of “%(queue)s” can do this."),
    Right.RESOLVE: gettext_lazy(
        "Only owners of “%(queue)s”, those who may repair items, and the item's assignee can do this."
    ),
    Right.TAKE: gettext_lazy("This item of “%(queue)s” is not offered to you."),
    Right.HAND_BACK: gettext_lazy("This item of “%(queue)s” is not assigned to you."),
    Right.APPROVE: gettext_lazy("Only the approvers of “%(queue)s” can approve or reject its items."),
    Right.COPY: gettext_lazy("Only owners, participants and consumers of “%(queue)s” can copy its items."),
    Right.COMMENT: gettext_lazy("Viewers of “%(queue)s” cannot comment on its items."),
    Right.ADD: gettext_lazy("Only owners and participants of “%(queue)s” can add items to it."),
    Right.WORK: gettext_lazy("Only consumers of “%(queue)s” can claim and finish its items."),
    Right.LABEL: gettext_lazy("Only owners and consumers of “%(queue)s” can tag its items or set their priority."),
    Right.REPAIR: gettext_lazy("Only owners of “%(queue)s”, and those who may repair items, can do this."),
    Right.MANAGE: gettext_lazy("Only owners of “%(queue)s” can do this."),
}


class ActiveRun(NamedTuple):
    id: int
    worker: str
    # An operator has asked for it to be stopped or killed.
    is_stopping: bool


class Actor(NamedTuple):
    """The account behind a request, with the permissions of all its roles."""

    id: int
    name: str
    permissions: frozenset[str]
    # The queue in the request's path, as it stood when the request arrived.
    addressed: "QueueAccess | None" = None
    # It came from the token cache. See `authentication.revalidate`.
    is_cached: bool = False
    # The sum of its `SecretRead.nonce`, which is 0 unless it has read a secret.
    secret_reads: int = 0
    # The digest of the API token that it came with. For a run, that is its watcher's.
    token_digest: str | None = None
    # The run whose token it came with.
    run: ActiveRun | None = None

    def may(self, permission: Permission) -> bool:
        return permission in self.permissions

    @property
    def uses_queues(self) -> bool:
        return self.may(Permission.USE_QUEUES) or self.may(Permission.ADMINISTER_QUEUES)

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            raise Forbidden(_("This needs the permission “%(permission)s”.") % {"permission": permission.label})


class QueueAccess(NamedTuple):
    """A queue that the actor can see, and what else they may do on it."""

    id: int
    name: str
    rights: frozenset[Right]

    def require(self, right: Right) -> "QueueAccess":
        if right not in self.rights:
            raise Forbidden(_REFUSALS[right] % {"queue": self.name})
        return self


def actor_for(account: Account) -> Actor:
    permissions = " ".join(account.roles.values_list("permissions", flat=True)) if account.is_active else ""
    is_bot = account.kind == Account.Kind.BOT
    reads = SecretRead.objects.filter(account=account.id).aggregate(sum=Sum("nonce"))["sum"] if is_bot else 0
    return Actor(account.id, account.name, frozenset(permissions.split()), secret_reads=reads or 0)


def _rights(actor: Actor, held: Iterable[str]) -> frozenset[Right]:
    return rights_from(actor.permissions, frozenset(held))


@cache
def rights_from(permissions: frozenset[str], held: frozenset[str]) -> frozenset[Right]:
    """The one place that turns permissions, and the kinds of grant held on a queue, into rights."""
    kinds = _kinds_that_count(permissions, held)
    rights = frozenset().union(*(_GRANTED[kind] for kind in kinds))
    if kinds - {Grant.Kind.VIEWER} and Permission.REPAIR_ITEMS in permissions:
        rights |= {Right.LABEL, Right.REPAIR}
    return rights | {Right.RESOLVE} if Right.REPAIR in rights else rights


def folder_rights(actor: Actor, held: Iterable[str]) -> frozenset[FolderRight]:
    """From the kinds of grant that the actor holds on a folder."""
    rights = frozenset().union(*(_GRANTED_IN_FOLDER[kind] for kind in _kinds_that_count(actor.permissions, held)))
    return rights | {FolderRight.SEE, FolderRight.AUDIT} if actor.may(Permission.READ_AUDIT_LOG) else rights


def _kinds_that_count(permissions: frozenset[str], held: Iterable[str]) -> set[str]:
    kinds = set(held) if Permission.USE_QUEUES in permissions else set()
    if Permission.ADMINISTER_QUEUES in permissions:
        kinds.add(Grant.Kind.OWNER)
    return kinds


_GRANTS = f"SELECT queue.id, queue.name, {grants.KINDS_HELD.format('$1')} FROM queues_queue queue"
_GRANTS_BY_NAME = f"{_GRANTS} WHERE queue.name_key = $2"
_GRANTS_BY_ID = f"{_GRANTS} WHERE queue.name_key IS NOT NULL AND queue.id = $2"
_LARGEST_ID = 2**63 - 1


def _find(actor: Actor, sql: str, value: str | int) -> QueueAccess | None:
    found = db.query(sql, actor.id, value)
    return access_from(actor, *found[0]) if found else None


def access_from(actor: Actor, queue_id: int, name: str, kinds_held: str) -> QueueAccess | None:
    rights = _rights(actor, kinds_held.split())
    return QueueAccess(queue_id, name, rights) if rights else None


def queue_not_found(name: str) -> NotFound:
    detail = _("The queue with name '%(name)s' was not found") % {"name": text.shortened(name, 300)}
    return NotFound(detail, code="queue_not_found")


def queue_gone() -> NotFound:
    return NotFound(_("The queue was not found."), code="queue_not_found")


def queue_named(actor: Actor, name: str, right: Right = Right.SEE) -> QueueAccess:
    is_addressed = actor.addressed and actor.addressed.name == name
    found = actor.addressed if is_addressed else _find(actor, _GRANTS_BY_NAME, text.caseless(name))
    if found is None:
        raise queue_not_found(name)
    return _require(actor, found, right)


def queue_by_id(actor: Actor, queue_id: int, right: Right = Right.SEE) -> QueueAccess:
    if actor.addressed and actor.addressed.id == queue_id:
        return _require(actor, actor.addressed, right)
    return queue_holding(actor, queue_id if queue_id <= _LARGEST_ID else None, right, queue_gone())


def queue_holding(actor: Actor, queue_id: int | None, right: Right, missing: NotFound) -> QueueAccess:
    """For a thing inside a queue, which is `missing` alike if it does not exist or its queue is not visible."""
    found = None if queue_id is None else _find(actor, _GRANTS_BY_ID, queue_id)
    if found is None:
        raise missing
    return _require(actor, found, right)


def _require(actor: Actor, found: QueueAccess, right: Right) -> QueueAccess:
    if right == Right.APPROVE and _is_approver(actor, found.id):
        return found._replace(rights=found.rights | {right})
    return found.require(right)


def _is_approver(actor: Actor, queue_id: int) -> bool:
    return actor.uses_queues and approvers.queue_ids(actor.id).filter(queue=queue_id).exists()


class _Standing(NamedTuple):
    """What of an item decides who reaches it."""

    queue_id: int
    state: str
    assignee_id: int | None
    failure_kind: str | None


_STANDING = " UNION ALL ".join(
    f"SELECT {', '.join(_Standing._fields)} FROM {table} WHERE item_id = $1"
    for table in ("queues_openitem", "queues_finisheditem")
)


def queue_of_item(actor: Actor, item_id: int, right: Right = Right.SEE_ITEM) -> QueueAccess:
    access = item_access(actor, item_id)
    if not access.rights & {Right.SEE_ITEM, right}:
        raise item_not_found()
    return access.require(right)


def item_access(actor: Actor, item_id: int) -> QueueAccess:
    """The item's queue, with the rights that the actor has on the queue and those on this item alone."""
    found = db.query(_STANDING, item_id) if item_id <= _LARGEST_ID else []
    held = db.query(_GRANTS_BY_ID, actor.id, found[0][0]) if found else []
    if not held:
        raise item_not_found()
    item, rights = _Standing(*found[0]), _rights(actor, held[0][2].split())
    if rights:
        rights |= {Right.SEE_ITEM}
    rights |= _by_assignment(actor, item)
    rights |= _by_approval(actor, item_id, item, is_seen=Right.SEE_ITEM in rights)
    if not rights:
        raise item_not_found()
    if Right.SEE_ITEM in rights and rights != _OF_A_VIEWER:
        rights |= {Right.COMMENT}
    return QueueAccess(item.queue_id, held[0][1], rights)


def _by_approval(actor: Actor, item_id: int, item: _Standing, *, is_seen: bool) -> set[Right]:
    """An approver sees the items that wait, and those that they have decided."""
    if not _is_approver(actor, item.queue_id):
        return set()
    if is_seen or item.state == states.AWAITING_APPROVAL:
        return {Right.SEE_ITEM, Right.APPROVE}
    events = AuditEvent.objects.filter(item=item_id).values_list("action", "account")
    deciders = {account for action, account in events if action in (AuditEvent.APPROVED, AuditEvent.REJECTED)}
    # Whoever comes second is told so, and sees no more of the item.
    return {Right.SEE_ITEM, Right.APPROVE} if actor.id in deciders else {Right.APPROVE} if deciders else set()


def _by_assignment(actor: Actor, item: _Standing) -> set[Right]:
    if not actor.uses_queues:
        return set()
    if item.assignee_id == actor.id:
        rights = {Right.SEE_ITEM, Right.TAKE, Right.HAND_BACK}
        # Work that was cancelled, perhaps by an owner, is not theirs to bring back.
        return rights if item.state == states.CANCELLED else rights | {Right.RESOLVE}
    is_offered = item.state == states.EXCEPTION and item.failure_kind == states.BUSINESS
    if (is_offered or item.assignee_id) and pools.queue_ids(actor.id).filter(queue=item.queue_id).exists():
        # Whoever comes second is told so, and sees no more of the item.
        return {Right.TAKE} if item.assignee_id else {Right.TAKE, Right.SEE_ITEM}
    return set()


_QUEUES_OF = f"SELECT id, queue_id FROM queues_item WHERE id {db.among('$1')}"


def visible_items(actor: Actor, item_ids: Collection[int]) -> set[int]:
    found = db.query(_QUEUES_OF, db.id_list(list(item_ids))) if item_ids else []
    seen = {queue_id for queue_id in {row[1] for row in found} if _find(actor, _GRANTS_BY_ID, queue_id)}
    return {item_id for item_id, queue_id in found if queue_id in seen}


def item_not_found() -> NotFound:
    return NotFound(_("The item was not found."), code="item_not_found")


def rights_on(actor: Actor, queue_ids: Iterable[int]) -> dict[int, frozenset[Right]]:
    """For a list of queues, in one query."""
    kinds = grants.kinds_on(actor.id, list(queue_ids))
    return {queue_id: _rights(actor, held) for queue_id, held in kinds.items()}


def queues_to_add_to(actor: Actor) -> QuerySet[Queue]:
    return _queues_with(actor, Right.ADD)


def owned_queues(actor: Actor) -> QuerySet[Queue]:
    return _queues_with(actor, Right.MANAGE)


def visible_queues(actor: Actor) -> QuerySet[Queue]:
    return _queues_with(actor, Right.SEE)


def measured_queues(actor: Actor) -> QuerySet[Queue]:
    """Those whose names and totals the actor may read as metrics."""
    if actor.may(Permission.MONITOR):
        return Queue.objects.exclude(state=Queue.State.DELETED)
    return visible_queues(actor)


def _queues_with(actor: Actor, right: Right) -> QuerySet[Queue]:
    queues = Queue.objects.exclude(state=Queue.State.DELETED)
    if right in _rights(actor, []):
        return queues
    kinds = [kind for kind in Grant.Kind.values if right in _rights(actor, [kind])]
    return queues.filter(grants.reach_queue(actor.id, kinds)) if kinds else queues.none()
