"""Who has which role, and how they came by it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from queues.models import Account, Identity, Role


class Held(NamedTuple):
    """Names, in order. Those from groups go again when the person leaves their groups."""

    by_hand: list[str]
    from_groups: list[str]


def memberships() -> QuerySet[Any]:
    """Rows of `account` and `role`, with `from_groups` as in `Account.roles_from_groups_alone`."""
    given = Identity.given_roles.through.objects.filter(identity__account=OuterRef("account"), role=OuterRef("role"))
    return Account.roles.through.objects.annotate(from_groups=Exists(given.exclude(role__name=Role.BASIC)))


def is_named_in(entries: QuerySet[Any]) -> Q:
    """For accounts: whether an entry, which has an `account` or a `role`, names it or one of its roles.

    This and `names_any` join no entry to its role's members, which would make a row for each person on each queue.
    """
    own_roles = Account.roles.through.objects.filter(account=OuterRef("id"))
    by_role = own_roles.filter(Exists(entries.filter(role=OuterRef("role"))))
    return Q(Exists(entries.filter(account=OuterRef("id")))) | Q(Exists(by_role))


def names_any(accounts: QuerySet[Account]) -> Q:
    """For entries: whether it names one of these accounts, or a role that one of them has."""
    ids = accounts.values("id")
    return Q(account__in=ids) | Q(role__in=Account.roles.through.objects.filter(account__in=ids).values("role"))


def of_roles(roles: Sequence[Role]) -> dict[int, Held]:
    return _grouped(memberships().filter(role__in=roles), "role", "account")


def of_accounts(accounts: Sequence[Account]) -> dict[int, Held]:
    return _grouped(memberships().filter(account__in=accounts), "account", "role")


def _grouped(rows: QuerySet[Any], by: str, listed: str) -> dict[int, Held]:
    found: dict[int, Held] = defaultdict(lambda: Held([], []))
    for key, name, from_groups in rows.order_by(f"{listed}__name_key").values_list(
        by, f"{listed}__name", "from_groups"
    ):
        (found[key].from_groups if from_groups else found[key].by_hand).append(name)
    return found
