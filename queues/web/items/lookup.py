from queues import access
from queues.access import Right
from queues.models import Item
from queues.reports import listing
from queues.web.request import PageRequest


def visible_item(request: PageRequest, item_id: int, right: Right = Right.SEE) -> Item:
    access.queue_of_item(request.actor, item_id, right)
    return load(item_id)


def load(item_id: int) -> Item:
    """The caller has checked that it may be seen."""
    found = listing.items([item_id])
    if not found:
        raise access.item_not_found()
    return found[0]
