"""A transaction is one attempt. Its `Id` takes the place of the lease, and is worked out from it, so none is stored."""

from django.utils.translation import gettext as _

from queues.access.authorization import Actor
from queues.common.errors import NotFound
from queues.domain import states
from queues.engine.rules import leases
from queues.models import Attempt, Item, OpenItem

# Above every item's own id, and low enough for callers that read numbers as floats.
_FIRST = 2**52
_PART = 2**10
# No lease has it.
_UNKNOWN_SECRET = 0


def _id(item_id: int, number: int, secret: int) -> int:
    """Part of the secret is in it because attempts' numbers are used again after a restore."""
    return _FIRST + (item_id * _PART + number % _PART) * _PART + secret % _PART


def id_of(lease_name: str, number: int) -> int:
    lease = leases.parse(lease_name)
    assert lease
    return _id(lease.item_id, number, lease.secret)


def lease_of(actor: Actor, written: str) -> str:
    """For a lease call, which checks the rights, and decides on a repeated or late result."""
    if not (written.isascii() and written.isdecimal() and len(written) < 20 and int(written) >= _FIRST):
        detail = _("This is not a transaction's Id. Use the Id that StartTransaction gave.")
        raise NotFound(detail, code="lease_not_found")
    item_id = (int(written) - _FIRST) // _PART**2
    queue_id = Item.objects.filter(id=item_id).values_list("queue", flat=True).first()
    if queue_id is None:
        raise leases.not_found()
    own = {"item": item_id, "account": actor.id}
    # In one statement, since an attempt moves between these tables as it ends.
    held = OpenItem.objects.filter(**own, state=states.LOCKED).values_list("attempts", "lease")
    attempts = held.union(
        Attempt.completions().filter(**own).values_list("attempts", "lease"),
        Attempt.objects.filter(**own).values_list("number", "lease"),
    )
    # Should two of an item's thousands of attempts share an Id, it names the earlier one.
    named = (secret for number, secret in sorted(attempts) if secret and _id(item_id, number, secret) == int(written))
    # The engine must hear of an unknown attempt too: after a restore, it puts the item in doubt.
    return leases.Lease(queue_id, item_id, next(named, _UNKNOWN_SECRET)).name
