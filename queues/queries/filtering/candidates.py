"""Finding the few items that can match a filter through an index, so that a rare match needs no scan."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Any

from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.db.models.expressions import RawSQL

from queues import db
from queues.common import limits, text
from queues.domain import flags, states
from queues.domain.filters import tag_filter
from queues.models import Batch, FinishedItem, FollowUpCount, Item, OpenItem, StateCount, Tag
from queues.queries import changes, totals
from queues.queries.filtering import items_by_bot
from queues.queries.filtering.filters import Selection

_MOST_BOUNDED, _MOST_IN_PERIOD = 100_000, 2_000_000
_PROBED_TAGS = 3
_AFTER_EVERY_TAG = "\U0010ffff" * (limits.NAME_LENGTH + 1)


def among(item_ids: Sequence[int]) -> Q:
    """One parameter however many there are."""
    return Q(pk__in=RawSQL(db.select_ids("%s"), [db.id_list(item_ids)]))


def sources(selection: Selection, *, by_deadline: bool = False) -> list[QuerySet[Any]]:
    """Querysets of items or of their progress, which together hold the matches.

    `by_deadline` is for a caller that reads them in that order, and so needs no help to reach a range of deadlines.
    """
    if not selection.states or selection.accounts == []:
        return []
    if (batch_id := selection.wanted.batch) and len(selection.queue_ids) > 1:
        # A batch's items are indexed queue by queue.
        stages = {
            *Batch.objects.filter(id=batch_id).values_list("queue", flat=True),
            *FollowUpCount.queue_ids(batch_id),
        }
        return [selection.in_queues([each]).items() for each in stages.intersection(selection.queue_ids)]
    if selection.wanted.is_narrow:
        return [selection.items()]
    if (item_ids := _few(selection)) is not None:
        # No index on the queue's id may tempt the planner away from these.
        return [selection.items(unindexed(selection.queue_ids).filter(among(item_ids)))] if item_ids else []
    bounds = {} if by_deadline and not selection.added else _id_bounds(selection)
    return [source.filter(**bounds) for source in _in_order_of_id(selection)]


def _in_order_of_id(selection: Selection) -> list[QuerySet[Any]]:
    by_progress = selection.accounts is not None or selection.wanted.flag or selection.on_assignee
    if len(selection.states) == len(states.ALL) and not by_progress and not selection.by_deadline.needs_deadline:
        return [selection.items()]
    return [selection.progress(queue_id, state) if few is None else few for queue_id, state, few in occupied(selection)]


def occupied(selection: Selection) -> Iterator[tuple[int, str, QuerySet[Item] | None]]:
    """Each queue and state that may hold a match, with the matches if there is a quicker way to them than a walk."""
    counts, worked = StateCount.counts(selection.queue_ids), _worked_by_the_bot(selection)
    for queue_id, state in product(selection.queue_ids, selection.states):
        count = counts[queue_id][state]
        if count and (worked is None or state == states.LOCKED or (queue_id, state) in worked):
            yield queue_id, state, _of_the_bot(selection, queue_id, state, count)


def _of_the_bot(selection: Selection, queue_id: int, state: str, count: int) -> QuerySet[Item] | None:
    item_ids = items_by_bot.items(selection.accounts, queue_id, state, count) if selection.accounts else None
    if item_ids is None:
        return None
    few = selection.within([state]).items(unindexed([queue_id]).filter(among(item_ids)))
    return few if item_ids else few.none()


def unindexed(queue_ids: Sequence[int]) -> QuerySet[Item]:
    """The items of these queues, written so that the planner cannot walk a whole queue to find them."""
    return Item.objects.alias(home=F("queue_id") + 0).filter(home__in=queue_ids)


def _added(selection: Selection) -> QuerySet[Item, int]:
    return unindexed(selection.queue_ids).filter(**selection.added).order_by("created_at").values_list("id", flat=True)


def _id_bounds(selection: Selection) -> dict[str, Any]:
    """Items that were added in one period lie close together, and so do most that are due in one."""
    if not selection.added:
        due = selection.by_deadline
        if due.after is None and due.before is None:
            return {}
        # Reading a period's part of the index costs far less than walking through the history before it.
        most = _MOST_IN_PERIOD if due.leaves_out_earlier(selection.queue_ids, selection.states) else _MOST_BOUNDED
        ends = due.id_range(selection.queue_ids, selection.states, most)
        return {"pk__gte": ends[0], "pk__lte": ends[1]} if ends else {}
    found = _added(selection)[:_MOST_BOUNDED].aggregate(count=Count("id"), first=Min("id"), last=Max("id"))
    return {"pk__gte": found["first"], "pk__lte": found["last"]} if 0 < found["count"] < _MOST_BOUNDED else {}


def _few(selection: Selection) -> list[int] | None:
    """Every match and perhaps some others, or None if no index narrows them to a few."""
    if selection.updated_since is not None:
        changed = changes.of_states(selection.states, selection.queue_ids, changes.Span.of(selection.updated_since))
        if len(first := list(islice(changed, limits.SORTED_ITEMS + 1))) <= limits.SORTED_ITEMS:
            return [change.item_id for change in first]
    for probe in _probes(selection):
        found = list(probe[: limits.SORTED_ITEMS + 1])
        if len(found) <= limits.SORTED_ITEMS:
            return found
    return None


def _ids_of(**lookups: Any) -> QuerySet[Any, int]:
    """`home` is the queue, as in `unindexed`."""
    open_work, finished = (
        model.objects.alias(home=F("queue_id") + 0).filter(**lookups).values_list("item", flat=True)
        for model in (OpenItem, FinishedItem)
    )
    return open_work.union(finished, all=True)


def _probes(selection: Selection) -> Iterator[QuerySet[Any, int]]:
    wanted, queues = selection.wanted, selection.queue_ids
    if wanted.flag:
        yield _ids_of(queue__in=queues, flags__isnull=False, flags__in=flags.values_with(flags.BY_NAME[wanted.flag]))
    if selection.on_assignee:
        yield _ids_of(home__in=queues, **selection.on_assignee)
    if selection.by_deadline.needs_deadline:
        yield selection.by_deadline.candidates(queues, selection.states)
    if wanted.status:
        # The second test is the index's own, which a planner must see to use it.
        with_status = Item.objects.filter(queue__in=queues, status=text.storable(wanted.status), status__gt="")
        yield with_status.values_list("id", flat=True)
    required = [term for term in tag_filter.parse(wanted.tag_filter or "") if term.required]
    for term in required[:_PROBED_TAGS]:
        if start := re.split("[*?]", term.pattern)[0]:
            named = Q(name=start) if term.is_exact else Q(name__range=(start, start + _AFTER_EVERY_TAG))
            yield Tag.objects.filter(named, queue__in=queues).values_list("item", flat=True)
    if selection.added:
        yield _added(selection)
    if (period := selection.period) and selection.states:
        in_period = FinishedItem.objects.filter(queue__in=queues, state__in=selection.states, **period)
        yield in_period.order_by("queue_id", "state", "updated_at").values_list("item", flat=True)


def _worked_by_the_bot(selection: Selection) -> set[tuple[int, str]] | None:
    """Each queue and state in which the filter's bot may have an item that it no longer holds."""
    if selection.accounts is None:
        return None
    figures = {state: state if state in states.FINISHED else "attempts" for state in selection.states}
    queues = {each: totals.queues_with(each, selection.queue_ids, selection.accounts) for each in set(figures.values())}
    return {(queue_id, state) for state, figure in figures.items() for queue_id in queues[figure]}
