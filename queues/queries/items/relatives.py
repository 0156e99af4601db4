"""An item's ancestors and follow-ups. Those in queues that the viewer cannot see are not even counted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from django.db.models import Count

from queues.access import authorization
from queues.models import Batch, Item
from queues.queries.item_view import ItemView
from queues.queries.items import chains, listing

MOST_FOLLOW_UPS = 20
MOST_DESCENDANTS = 60
_WIDE = ("data", "checkpoint", "output")


class Chain(NamedTuple):
    # From the first ancestor down, each with the number of times that the chain has branched above it.
    steps: list[tuple[Item, int]]
    has_more: bool
    # The id, name and count of each queue with follow-ups of this item, when there are too many to list.
    by_queue: list[tuple[int, str, int]]


def visible(actor: authorization.Actor, item_ids: Iterable[int]) -> list[Item]:
    found = Item.objects.filter(id__in=item_ids).order_by("id").values_list("id", "queue")
    seen = _visible_queues(actor, {queue_id for _id, queue_id in found})
    return listing.items([item_id for item_id, queue_id in found if queue_id in seen], _WIDE)


def chain(actor: authorization.Actor, item: Item) -> Chain:
    above = visible(actor, chains.ancestors(item.id)) if item.parent_id else []
    below = chains.descendants([item.id])
    links = below.of[item.id]
    seen = _visible_queues(actor, {link.queue_id for link in links}) if links else {}
    # A follow-up of an item that is not shown hangs from the nearest one that is.
    children: dict[int, list[int]] = defaultdict(list)
    shown_as = {item.id: item.id}
    for link in links:
        shown_as[link.id] = link.id if link.queue_id in seen else shown_as[link.parent_id]
        if link.queue_id in seen:
            children[shown_as[link.parent_id]].append(link.id)
    branches = dict(islice(_in_order(children, item.id, 0), MOST_DESCENDANTS))
    steps = [(each, 0) for each in (*above, item)]
    steps += [(each, branches[each.id]) for each in listing.items(list(branches), _WIDE)]
    has_more = bool(branches) and (bool(below.cut_short) or len(branches) < sum(map(len, children.values())))
    return Chain(steps, has_more, _follow_ups_by_queue(actor, item) if has_more else [])


def _in_order(children: dict[int, list[int]], parent_id: int, branch: int) -> Iterator[tuple[int, int]]:
    own = children.get(parent_id, [])
    branch += len(own) > 1
    for item_id in own[:MOST_FOLLOW_UPS]:
        yield item_id, branch
        yield from _in_order(children, item_id, branch)


def _follow_ups_by_queue(actor: authorization.Actor, item: Item) -> list[tuple[int, str, int]]:
    # By the parent alone, so that no database is tempted to walk a queue's index instead.
    counts = dict(item.follow_ups.values_list("queue").annotate(count=Count("*")))
    return [(queue_id, name, counts[queue_id]) for queue_id, name in _visible_queues(actor, counts).items()]


def visible_batches(actor: authorization.Actor, batch_ids: Iterable[int]) -> dict[int, Batch]:
    """A batch is left out unless the viewer can see its own queue."""
    batches = Batch.objects.in_bulk(set(batch_ids))
    seen = _visible_queues(actor, {batch.queue_id for batch in batches.values()})
    return {batch.id: batch for batch in batches.values() if batch.queue_id in seen}


def load_batches(actor: authorization.Actor, items: Sequence[Item]) -> None:
    batches = visible_batches(actor, (item.batch_id for item in items if item.batch_id))
    for item in items:
        item.batch = batches.get(item.batch_id or 0)


def hide_parents(actor: authorization.Actor, views: Sequence[ItemView]) -> None:
    """Asks nothing of the database unless an item has a parent."""
    if parents := {view.parent for view in views if view.parent}:
        seen = authorization.visible_items(actor, parents)
        for view in views:
            if view.parent not in seen:
                view.parent = None


def _visible_queues(actor: authorization.Actor, queue_ids: Iterable[int]) -> dict[int, str]:
    return dict(
        authorization.visible_queues(actor).filter(id__in=queue_ids).order_by("name_key").values_list("id", "name")
    )
