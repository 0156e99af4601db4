"""The four lists of accounts and roles that a queue has, and that a folder has."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _
from msgspec import UNSET

from queues.access import grants
from queues.common import text
from queues.common.errors import Invalid, pointer
from queues.models import Account, Folder, Grant, Queue, Role
from queues.queries.health import ownership

Lists = dict[str, dict[str, list[str]]]
Scope = Queue | Folder


def lists_of(queue_ids: Iterable[int]) -> dict[int, Lists]:
    """Without the members that a queue has from its folder."""
    return _lists("queue", queue_ids)


def lists_of_folders(folder_ids: Iterable[int]) -> dict[int, Lists]:
    return _lists("folder", folder_ids)


def inherited(queue: Queue) -> Lists:
    return lists_of_folders([queue.folder_id])[queue.folder_id] if queue.folder_id else {}


def _lists(scope: str, ids: Iterable[int]) -> dict[int, Lists]:
    lists: dict[int, Lists] = {
        each: {kind: {"accounts": [], "roles": []} for kind in Grant.Kind.values} for each in ids
    }
    found = Grant.objects.filter(**{f"{scope}__in": lists}).order_by("id")
    for scope_id, kind, account, role in found.values_list(scope, "kind", "account__name", "role__name"):
        lists[scope_id][kind]["accounts" if account else "roles"].append(account or role)
    return lists


def change(scope: Scope, given: Any) -> None:
    """`given` has `Members`, or UNSET, under the name of each list."""
    for kind in Grant.Kind.values:
        members = getattr(given, kind)
        if members is not UNSET:
            if members.accounts is not UNSET:
                _replace(scope, kind, "account", find(Account, members.accounts, kind, "accounts"))
                _refuse_other_folders_bots(scope, kind)
            if members.roles is not UNSET:
                _replace(scope, kind, "role", find(Role, members.roles, kind, "roles"))


def add_owner(scope: Scope, account_id: int) -> None:
    scope.grants.get_or_create(kind=Grant.Kind.OWNER, account_id=account_id)


def has_working_owner(scope: Scope) -> bool:
    return ownership.working_owners_among(_counting(scope)).exists()


def require_an_owner(scope: Scope, *, working: bool) -> None:
    """`working` asks for one who can act. Pass whether there was one before the change."""
    if not _counting(scope).filter(kind=Grant.Kind.OWNER).exists():
        is_queue = isinstance(scope, Queue)
        raise Invalid.at(
            "/owners", _("A queue needs at least one owner.") if is_queue else _("A folder needs at least one owner.")
        )
    if working and not has_working_owner(scope):
        detail = _("At least one owner must be an active person who may use queues, or a role that has one.")
        raise Invalid.at("/owners", detail, code="last_owner")


def folder_id_of(scope: Scope) -> int | None:
    return scope.folder_id if isinstance(scope, Queue) else scope.id


def _counting(scope: Scope) -> Any:
    return grants.on_queues([scope.id]) if isinstance(scope, Queue) else scope.grants.all()


def _refuse_other_folders_bots(scope: Scope, kind: str) -> None:
    """Whoever owns a folder can make tokens for its bots, and would reach this through them."""
    if stray := grants.of_other_folders_bots(scope.grants.filter(kind=kind), folder_id_of(scope)).first():
        detail = _("The bot “%(name)s” belongs to a folder, and works only there.") % {"name": stray.account}
        raise Invalid.at(pointer(kind, "accounts"), detail, code="folder_bot")


def find(model: Any, names: list[str], *path: str) -> list[int]:
    keys = [text.caseless(name) for name in names]
    ids = dict(model.objects.filter(name_key__in=keys).values_list("name_key", "id"))
    for position, key in enumerate(keys):
        if key not in ids:
            refusal = unknown(model, names[position])
        elif model is Role and key == text.caseless(Role.BASIC):
            refusal = _("Every account has the role “%(name)s”, so it cannot be put on a queue.") % {
                "name": names[position]
            }
        else:
            continue
        raise Invalid.at(pointer(*path, position), refusal)
    return [ids[key] for key in dict.fromkeys(keys)]


def unknown(model: Any, name: str) -> str:
    refusal = _("There is no role named “%(name)s”.") if model is Role else _("There is no account named “%(name)s”.")
    return refusal % {"name": text.shortened(name, 300)}


def _replace(scope: Scope, kind: str, holder: str, ids: list[int]) -> None:
    listed = scope.grants.filter(kind=kind, **{f"{holder}__isnull": False})
    kept = set(listed.values_list(holder, flat=True))
    if kept.difference(ids):
        listed.exclude(**{f"{holder}__in": ids}).delete()
    on = {"queue" if isinstance(scope, Queue) else "folder": scope}
    Grant.objects.bulk_create(Grant(kind=kind, **on, **{f"{holder}_id": each}) for each in ids if each not in kept)
