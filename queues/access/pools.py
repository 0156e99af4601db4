"""A queue's pool: the people whom its `business_exceptions_to` names, themselves or through a role."""

from django.db.models import Q, QuerySet

from queues.models import Account, PoolMember


def queue_ids(account_id: int) -> QuerySet[PoolMember, int]:
    """The queues whose pool a person is in. An id may come more than once."""
    roles = Account.roles.through.objects.filter(account=account_id, account__kind=Account.Kind.PERSON)
    named = PoolMember.objects.filter(Q(account=account_id) | Q(role__in=roles.values("role")))
    return named.filter(queue__name_key__isnull=False).values_list("queue", flat=True)
