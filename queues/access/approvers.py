"""A queue's approvers: the people whom its approval rule names, themselves or through a role."""

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from queues.models import Account, Approver


def queue_ids(account_id: int) -> QuerySet[Approver, int]:
    """The queues whose items a person approves. An id may come more than once."""
    roles = Account.roles.through.objects.filter(account=account_id, account__kind=Account.Kind.PERSON)
    named = Approver.objects.filter(Q(account=account_id) | Q(role__in=roles.values("role")))
    return named.filter(queue__name_key__isnull=False).values_list("queue", flat=True)


def people(queue_id: int) -> QuerySet[Account]:
    holders = Approver.objects.filter(queue=queue_id).values(holder=Coalesce("account", "role__accounts"))
    return Account.objects.filter(id__in=holders, kind=Account.Kind.PERSON, is_active=True)
