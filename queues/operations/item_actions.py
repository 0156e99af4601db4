"""An action on one item."""

from queues import access, codec
from queues.access import Actor, Right
from queues.engine import actions, add, receipts, repair, transaction
from queues.engine.requests import Add, NewItem
from queues.errors import Conflict, Problem
from queues.models import Item


def act(actor: Actor, item_id: int, action: actions.Action, key: receipts.RequestKey | None = None) -> None:
    """With a `key`, a repeat does nothing, even if the item has failed again since."""
    target = access.queue_of_item(actor, item_id, action.needs)

    def work(txn: transaction.Transaction) -> None:
        if receipts.recall(key):
            return
        ledger = txn.enter(target.id, alone=True)
        repair.check(ledger.queue, action)
        code = repair.apply(ledger, actor.id, action, [item_id]).get(item_id)
        if code == "gone":
            raise access.item_not_found()
        if code:
            raise Conflict(repair.SKIPS[code], code=code)
        receipts.keep(key, [item_id])

    transaction.run(work)


def copy(actor: Actor, item_id: int, queue_name: str, key: receipts.RequestKey | None = None) -> add.Added:
    """Add a new item with this one's data, priority, tags and status to a queue."""
    access.queue_of_item(actor, item_id)
    try:
        target = access.queue_named(actor, queue_name, Right.ADD)
    except Problem as problem:
        raise problem.under("queue") from None
    item = Item.objects.select_related("open", "finished").filter(id=item_id).first()
    if item is None:
        raise access.item_not_found()
    new = NewItem(data=codec.loads(item.data), priority=item.progress.priority, tags=item.tag_list, status=item.status)
    return add.add_items(actor, target, Add(items=[new]), key, copy_of=item_id)
