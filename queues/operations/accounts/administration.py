"""What every change to accounts and roles has in common."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from queues.access import authorization, folders
from queues.access.authorization import Actor
from queues.common.errors import Conflict, Forbidden, Invalid
from queues.models import Account, AuditEvent, Folder, Grant, Identity, Permission, PoolMember, Queue, Role, Site
from queues.models.queue import next_version
from queues.queries.health import ownership

_QUEUES_NAMED = 5


def managers() -> QuerySet[Account]:
    """The people who can always sign in and manage accounts.

    A bot has no way into the pages, and a sign-on provider can take anyone's groups away at any time. Someone who
    has yet to choose a password may never do so.
    """
    return Account.objects.filter(
        kind=Account.Kind.PERSON, is_active=True, identity=None, roles__permissions__contains=Permission.MANAGE_ACCOUNTS
    ).exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)


@contextmanager
def site_locked() -> Iterator[Site]:
    """A transaction that no other change to accounts, roles or the site overlaps."""
    with transaction.atomic():
        yield Site.objects.select_for_update().get()


@contextmanager
def accounts_locked(actor: Actor) -> Iterator[None]:
    """A transaction for changing a queue's lists, during which no account or role can be removed."""
    with site_locked():
        if not Account.objects.filter(id=actor.id, is_active=True).exists():
            raise Forbidden(_("Your account is no longer active."))
        yield


@contextmanager
def admin_change(actor: Actor) -> Iterator[Site]:
    """A manager's change. It is undone if it leaves nobody to manage accounts."""
    actor.require(Permission.MANAGE_ACCOUNTS)
    with site_locked() as site:
        # The change that went before may have taken the permission away.
        authorization.actor_for(Account.objects.get(id=actor.id)).require(Permission.MANAGE_ACCOUNTS)
        was_managed = managers().exists()
        yield site
        if was_managed and not managers().exists():
            if Identity.objects.exists():
                detail = _("One person with a password must be left to manage accounts, in case single sign-on fails.")
                raise Conflict(detail, code="last_admin")
            raise Conflict(
                _("Nobody would be left to manage accounts. First give another person that permission."),
                code="last_admin",
            )


def require_person(actor: Actor) -> None:
    """For whatever would let the actor sign in as someone, since a bot has no way into the pages."""
    if not Account.objects.filter(id=actor.id, kind=Account.Kind.PERSON).exists():
        detail = _("A bot cannot set a password, create a reset link or change an email address.")
        raise Forbidden(detail, code="person_required")


def require_manager(actor: Actor, account: Account) -> None:
    """A folder's bot is also managed by the folder's owners."""
    if not (account.folder_id and folders.owned(actor).filter(id=account.folder_id).exists()):
        actor.require(Permission.MANAGE_ACCOUNTS)


@contextmanager
def account_change(actor: Actor, account: Account) -> Iterator[None]:
    """Like `admin_change`, for a change that a folder's owners may make to its bots."""
    with accounts_locked(actor) if account.folder_id else admin_change(actor):
        require_manager(actor, account)
        yield


def refuse_roles_for_folder_bot(account: Account, roles: Iterable[Role], at: str) -> None:
    """Whoever owns the folder can make tokens for it, and would get the role through them."""
    if account.folder_id and any(role.name != Role.BASIC for role in roles):
        detail = _("The bot “%(name)s” belongs to a folder, so it can have no role but Basic.")
        raise Invalid.at(at, detail % {"name": account.name}, code="folder_bot")


def record_change(
    actor: Actor,
    action: str,
    subject: str,
    before: dict[str, Any],
    after: dict[str, Any],
    *,
    folder_id: int | None = None,
) -> None:
    changed = [key for key in after if before[key] != after[key]]
    if changed:
        AuditEvent.record(
            actor.id,
            action,
            subject,
            folder_id=folder_id,
            before={key: before[key] for key in changed},
            after={key: after[key] for key in changed},
        )


def cleaned(field: str, clean: Callable[[str], str], value: str) -> str:
    try:
        return clean(value)
    except Invalid as problem:
        raise problem.under(field) from None


@contextmanager
def removal_from_queues(actor: Actor, holder: Account | Role) -> Iterator[None]:
    """Around a removal, which is refused if it takes the last owner, or working owner, of a queue or folder."""
    ownerless_folders = list(ownership.folders_without_working_owner().values_list("id", flat=True))
    owned_folder_ids = list(holder.grants.filter(kind=Grant.Kind.OWNER, queue=None).values_list("folder", flat=True))
    ownerless = list(ownership.without_working_owner().values_list("id", flat=True))
    held = holder.grants.exclude(queue__state=Queue.State.DELETED)
    owned_ids = list(held.filter(kind=Grant.Kind.OWNER, folder=None).values_list("queue", flat=True))
    for grant in held.select_related("queue", "folder"):
        AuditEvent.record(
            actor.id,
            "queue.member_removed" if grant.queue else "folder.member_removed",
            str(grant.queue or grant.folder),
            queue_id=grant.queue_id,
            folder_id=grant.folder_id,
            before={"list": grant.kind, "role" if grant.role_id else "account": holder.name},
        )
    Queue.objects.filter(id__in=held.values("queue")).update(**next_version())
    holder.grants.all().delete()
    _remove_from_list(actor, holder, holder.pools.all(), PoolMember.SETTING)
    _remove_from_list(actor, holder, holder.approver_of.all(), "approvers")
    yield
    emptied_folders = Folder.objects.filter(id__in=owned_folder_ids).exclude(grants__kind=Grant.Kind.OWNER)
    is_orphan = ~Q(id__in=ownerless_folders) | Q(id__in=emptied_folders)
    if folder := ownership.folders_without_working_owner().filter(is_orphan).order_by("name_key").first():
        raise Conflict(_only_owner_of_folder(actor, holder.name, folder), code="last_owner")
    emptied = Queue.objects.filter(id__in=owned_ids, folder=None).exclude(grants__kind=Grant.Kind.OWNER)
    orphans = ownership.without_working_owner().filter(~Q(id__in=ownerless) | Q(id__in=emptied))
    if orphans.exists():
        raise Conflict(_only_owner(actor, holder.name, orphans), code="last_owner")


def _remove_from_list(actor: Actor, holder: Account | Role, entries: QuerySet[Any], name: str) -> None:
    queues = Queue.objects.filter(id__in=entries.values("queue")).exclude(state=Queue.State.DELETED)
    before = {"list": name, "role" if isinstance(holder, Role) else "account": holder.name}
    for queue in queues:
        AuditEvent.record(actor.id, "queue.member_removed", queue.name, queue_id=queue.id, before=before)
    queues.update(**next_version())
    entries.delete()


def _only_owner_of_folder(actor: Actor, holder: str, folder: Folder) -> str:
    if folders.visible(actor).contains(folder):
        detail = _("“%(name)s” is the only owner of the folder “%(folder)s”. Add another owner first.")
        return detail % {"name": holder, "folder": folder.name}
    detail = _("“%(name)s” is the only owner of a folder that you cannot see. Ask a queue admin to add another first.")
    return detail % {"name": holder}


def _only_owner(actor: Actor, holder: str, orphans: QuerySet[Queue]) -> str:
    visible = authorization.visible_queues(actor).filter(id__in=orphans).order_by("name_key")
    names = [f"“{queue.name}”" for queue in visible[: _QUEUES_NAMED + 1]]
    if not names:
        return _(
            "“%(name)s” is the only owner of a queue that you cannot see. Ask a queue admin to add another owner first."
        ) % {"name": holder}
    if len(names) > _QUEUES_NAMED:
        names[-1] = "…"
    return _("“%(name)s” is the only owner of %(queues)s. Add another owner first.") % {
        "name": holder,
        "queues": ", ".join(names),
    }
