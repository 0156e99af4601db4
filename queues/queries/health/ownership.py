"""Who is in charge of a queue. It is worked out from the accounts as they are, so no change can be missed."""

from django.db.models import Q, QuerySet

from queues.access import grants, role_members
from queues.common import clock
from queues.models import Account, Approver, Folder, Grant, Permission, Queue, Subscription

_ADMINISTERS = Q(roles__permissions__contains=Permission.ADMINISTER_QUEUES)
_USES_QUEUES = Q(roles__permissions__contains=Permission.USE_QUEUES) | _ADMINISTERS


def _active(condition: Q) -> QuerySet[Account]:
    return Account.objects.filter(condition, is_active=True)


def _people(condition: Q) -> QuerySet[Account]:
    return _active(condition).filter(kind=Account.Kind.PERSON)


def working_owners(queue_id: int) -> QuerySet[Account]:
    """The active people who may use queues and own the queue or its folder, themselves or through a role."""
    return working_owners_among(grants.on_queues([queue_id]))


def working_owners_among(found: QuerySet[Grant]) -> QuerySet[Account]:
    owners = grants.with_holders(found.filter(kind=Grant.Kind.OWNER)).values("holder")
    return queue_users().filter(id__in=owners).distinct()


def queue_users() -> QuerySet[Account]:
    return _people(_USES_QUEUES)


def assignable() -> QuerySet[Account]:
    """With single sign-on, a leaver shows by no longer signing in. A row comes once for each role that lets it in."""
    return queue_users().exclude(tokens_lapse_at__lte=clock.now())


def queue_admins() -> QuerySet[Account]:
    return _people(_ADMINISTERS).distinct()


def addresses(queue_id: int = 0, folder_id: int = 0) -> list[str]:
    """Where to mail a queue's owners, or a folder's. The queue admins stand in if none has an address."""
    of_folder = queue_users().filter(id__in=grants.folder_holders(folder_id, Grant.Kind.OWNER))
    for people in (of_folder if folder_id else working_owners(queue_id), queue_admins()):
        if found := sorted(set(people.exclude(email="").values_list("email", flat=True))):
            return found
    return []


def _of_working_owners() -> QuerySet[Grant]:
    return Grant.objects.filter(role_members.names_any(queue_users()), kind=Grant.Kind.OWNER)


def without_working_owner() -> QuerySet[Queue]:
    owned = grants.queues_under(_of_working_owners()).values("id")
    return Queue.objects.exclude(state=Queue.State.DELETED).exclude(id__in=owned)


def with_working_approver(queue_ids: list[int]) -> set[int]:
    # Given the queues too, SQLite would try every role on every queue.
    entries = Approver.objects.filter(role_members.names_any(queue_users()))
    return set(entries.values_list("queue", flat=True)).intersection(queue_ids) if queue_ids else set()


def folders_without_working_owner() -> QuerySet[Folder]:
    return Folder.objects.exclude(id__in=_of_working_owners().filter(folder__isnull=False).values("folder"))


def to_review() -> QuerySet[Subscription]:
    """Alerts and webhooks whose last saver has lost an owner's rights, and so may have pointed them anywhere."""
    is_listed = Q(grants.is_held(Grant.Kind.OWNER, queue="queue", account="saved_by"))
    is_listed |= Q(grants.is_held_on_folder(Grant.Kind.OWNER, folder="folder", account="saved_by"))
    is_owned = Q(saved_by__in=_active(_ADMINISTERS)) | Q(is_listed, saved_by__in=_active(_USES_QUEUES))
    waiting = Q(~is_owned, stopped="") | Q(stopped=Subscription.Stop.NO_RIGHT)
    return Subscription.objects.filter(waiting, Q(queue__name_key__isnull=False) | Q(folder__isnull=False))
