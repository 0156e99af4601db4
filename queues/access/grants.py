"""Which grants an account holds: its own and its roles', on a queue and on the queue's folder.

Nothing else knows how a grant reaches an account. The rule is read in two directions, each through its own indexes.
`tests/access/test_grants.py` checks that they agree.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce

from queues import db
from queues.models import Account, Grant, Queue

# These have no joins, which PostgreSQL would plan badly for a site that has just outgrown its statistics.
# Whether a role is one of those of the account `{0}`.
AMONG_ROLES = db.among_selected("SELECT role_id FROM queues_account_roles WHERE account_id = {0}")

# From an account to a given queue, which decides every right: the kinds that `{0}` holds on `queue`, between spaces.
# It is SQL so that a token and its grants are read in one statement.
# Separate look-ups, since one condition with OR would read every grant of a queue that has thousands of bots.
KINDS_HELD = f"""(SELECT coalesce({db.JOIN_TEXTS}(kind, ' '), '') FROM (
    SELECT kind FROM queues_grant WHERE queue_id = queue.id AND account_id = {{0}}
    UNION ALL SELECT kind FROM queues_grant WHERE queue_id = queue.id AND role_id {AMONG_ROLES}
    UNION ALL SELECT kind FROM queues_grant WHERE folder_id = queue.folder_id AND account_id = {{0}}
    UNION ALL SELECT kind FROM queues_grant WHERE folder_id = queue.folder_id AND role_id {AMONG_ROLES}
) held)"""

# For many queues at once: every grant that the account `{0}` holds, each read once.
# With `KINDS_HELD`, every queue would look through every role.
_ALL_HELD = f"""(
    SELECT queue_id, folder_id, kind FROM queues_grant WHERE account_id = {{0}}
    UNION ALL SELECT queue_id, folder_id, kind FROM queues_grant WHERE role_id {AMONG_ROLES}
) held"""
# The rows with no kind give each queue's folder.
_HELD_AND_FOLDERS = f"""
    SELECT queue_id, folder_id, kind FROM {_ALL_HELD.format("$1")}
    WHERE queue_id IS NULL OR queue_id + 0 {db.among("$2")}
    UNION SELECT id, folder_id, NULL FROM queues_queue WHERE id {db.among("$2")}
"""


def reach_queue(account_id: int, kinds: Collection[str]) -> Q:
    """True of the queues on which the account holds one of these kinds of grant."""
    found = f"FROM {_ALL_HELD.format('%s')} WHERE kind IN ({', '.join(['%s'] * len(kinds))})"
    params = [account_id, account_id, *map(str, kinds)]
    queues, folders = (RawSQL(f"SELECT held.{column} {found}", params) for column in ("queue_id", "folder_id"))
    return Q(id__in=queues) | Q(folder__in=folders)


def kinds_on(account_id: int, queues: Collection[int]) -> dict[int, set[str]]:
    """For each of the queues, the kinds of grant that the account holds on it."""
    kinds: dict[int, set[str]] = {queue_id: set() for queue_id in queues}
    on_folder: defaultdict[int, set[str]] = defaultdict(set)
    folder_of = {}
    for queue_id, folder_id, kind in db.query(_HELD_AND_FOLDERS, account_id, db.id_list(kinds)) if kinds else ():
        if kind is None:
            folder_of[queue_id] = folder_id
        else:
            (on_folder[folder_id] if queue_id is None else kinds[queue_id]).add(kind)
    for queue_id, folder_id in folder_of.items():
        kinds[queue_id] |= on_folder[folder_id]
    return kinds


def on_folders(account_id: int) -> QuerySet[Grant]:
    """The grants that the account holds on folders."""
    roles = Account.roles.through.objects.filter(account=account_id).values("role")
    return Grant.objects.filter(Q(account=account_id) | Q(role__in=roles), folder__isnull=False)


def of_other_folders_bots(found: QuerySet[Grant], folder_id: int | None) -> QuerySet[Grant]:
    """Of these grants, those that may not be in this folder, or outside any. A folder's bot works only there."""
    return found.filter(account__folder__isnull=False).exclude(account__folder=folder_id or 0)


def with_holders(found: QuerySet[Grant]) -> QuerySet[Any]:
    """A row for each grant and `holder`, which is null for a role with no members."""
    return found.annotate(holder=Coalesce("account", "role__accounts"))


def on_queues(queues: Collection[int]) -> QuerySet[Grant]:
    """The grants that count on any of the queues."""
    folders = Queue.objects.filter(id__in=queues).values("folder")
    return Grant.objects.filter(Q(queue__in=queues) | Q(folder__in=folders))


def queues_under(found: QuerySet[Grant]) -> QuerySet[Queue]:
    """The queues on which any of these grants counts."""
    return Queue.objects.filter(Q(id__in=found.values("queue")) | Q(folder__in=found.values("folder")))


def held(kind: str, queues: Collection[int]) -> QuerySet[Any]:
    """From queues to their accounts: a row for each grant, `holder`, and queue on which it counts, `on_queue`."""
    rows = with_holders(on_queues(queues).filter(kind=kind)).annotate(on_queue=Coalesce("queue", "folder__queues"))
    return rows.filter(on_queue__in=queues)


def holders(queues: Collection[int], kind: str) -> QuerySet[Account]:
    """The accounts that hold this kind of grant on any of the queues."""
    return Account.objects.filter(id__in=with_holders(on_queues(queues).filter(kind=kind)).values("holder"))


def folder_holders(folder_id: int, kind: str) -> QuerySet[Account]:
    return Account.objects.filter(
        id__in=with_holders(Grant.objects.filter(folder=folder_id, kind=kind)).values("holder")
    )


def is_held_on_folder(kind: str, *, folder: str, account: str) -> Exists:
    """As `is_held`, for a row that belongs to a folder."""
    return Exists(
        with_holders(Grant.objects.filter(folder=OuterRef(folder), kind=kind)).filter(holder=OuterRef(account))
    )


def is_held(kind: str, *, queue: str, account: str) -> Exists:
    """Whether a row's account holds this kind of grant on the row's queue. Both are paths from the row."""
    found = Grant.objects.filter(Q(queue=OuterRef(queue)) | Q(folder=OuterRef(f"{queue}__folder")), kind=kind)
    return Exists(with_holders(found).filter(holder=OuterRef(account)))
