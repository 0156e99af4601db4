"""An item that a person did by hand goes on to the next queue, as a bot's follow-up would have."""

from typing import Any

from django.utils.translation import gettext as _

from queues.access.authorization import Actor
from queues.common import codec
from queues.common.errors import Conflict, Problem
from queues.domain import states
from queues.engine.actions import withdrawal
from queues.engine.core.requests import NewItem
from queues.engine.core.transaction import Transaction
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.enqueue import add, follow_ups, inheritance
from queues.engine.privacy import masks, protection
from queues.engine.rules import entries, item_attachments
from queues.models import Item
from queues.queries.rows import Row


def pass_on(txn: Transaction, actor: Actor, source: UnitOfWork, parent: Row, more: dict[str, Any]) -> None:
    """The follow-up has the item's data with `more` laid over it, and its attachments. A `Problem` must roll back."""
    withdrawal.refuse_if_flagged(parent)
    data = codec.loads(source.contents(parent)[1]) | more
    try:
        target = txn.enter(follow_ups.next_queue(actor, source.queue).id)
        add.refuse_draft(target.queue)
        protection.check_passing_on(source.queue, target.queue, data)
        protection.check_encryption(source.queue, target.queue)
    except Problem as problem:
        raise problem.under("pass_on") from None
    earlier = Item.objects.filter(parent=parent.item_id).values_list("queue", "finished__state")
    if any(queue_id == target.queue.id and state != states.CANCELLED for queue_id, state in earlier):
        detail = _("This item already has a follow-up in “%(name)s”.") % {"name": target.queue}
        raise Conflict.at("/pass_on", detail, code="already_passed_on")
    new = inheritance.applied(NewItem(data=data), inheritance.from_parent(source, parent))
    entry = entries.prepare(target.queue, new)
    entry.soft_deadline = inheritance.softness(source, parent)
    source.note_follow_up(parent)
    (added,) = add.insert(target, [entry], added_by=actor.id, parent=parent)
    if not added.new_id:
        detail = _("“%(name)s” already has an item with this key.") % {"name": target.queue}
        raise Conflict.at("/pass_on", detail, code="already_passed_on")
    item_attachments.copy(parent.item_id, target.queue, added.id)
    masks.inherit(target, added.id, parent.item_id)
