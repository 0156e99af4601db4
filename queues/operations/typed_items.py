"""Items that a person types in. Those of a draft are staged, and can be taken back until it is published."""

import msgspec
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues import states
from queues.access import Actor, QueueAccess, Right
from queues.engine import receipts, removal, transaction
from queues.engine.add import Added, add_items, stage_items
from queues.engine.requests import Add, NewItem
from queues.errors import Conflict
from queues.models import Queue

_CHUNK = 2_000


def add(actor: Actor, target: QueueAccess, items: list[NewItem], key: receipts.RequestKey) -> Added:
    """A repeat adds nothing, also if the draft was published in between."""
    with atomic():
        if earlier := receipts.recall(key):
            return msgspec.convert(earlier, Added)
        if transaction.current_queue(target.id).state == Queue.State.DRAFT:
            added = stage_items(target, items)
        else:
            added = add_items(actor, target, Add(items=items))
        receipts.keep(key, added)
        return added


def remove(actor: Actor, target: QueueAccess, item_id: int) -> None:
    _remove_some(actor, target, "AND item_id = $3", item_id)


def remove_all(actor: Actor, target: QueueAccess) -> None:
    while _remove_some(actor, target, "ORDER BY item_id LIMIT $3", _CHUNK):
        pass


def _remove_some(actor: Actor, target: QueueAccess, condition: str, value: int) -> int:
    with transaction.alone(target.require(Right.MANAGE).id) as ledger:
        if ledger.queue.state != Queue.State.DRAFT:
            raise Conflict(_("The queue has been published, so its items are no longer staged."))
        rows = ledger.select(f"state = $2 {condition}", states.STAGED, value)
        if rows:
            removal.delete(ledger, rows)
            ledger.audit(actor.id, "queue.staged_items_removed", before={"items": [row.item_id for row in rows]})
        return len(rows)
