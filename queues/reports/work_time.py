"""Report data: how many items match a filter, and how long bots worked on them."""

import statistics
from typing import Any

from django.db.models import BigIntegerField, Count, F, QuerySet, Sum
from django.db.models.functions import Cast, Coalesce
from msgspec import Struct

from queues import clock, states
from queues.models import Attempt, Item, Tally
from queues.models.tally import Counts
from queues.reports import search
from queues.reports.filters import Selection


class WorkSeconds(Struct):
    """Each item's ended attempts added up, over the items that have any."""

    items: int
    total: float
    least: float | None
    mean: float | None
    median: float | None
    most: float | None


def counts(selection: Selection) -> Counts:
    found = dict.fromkeys(states.ALL, 0)
    if selection.wanted.is_by_state_alone:
        tallies = Tally.counts(selection.queue_ids).values()
        return found | {state: sum(tally[state] for tally in tallies) for state in selection.states}
    matches = _matches(selection)
    state = Coalesce("open__state", "finished__state") if matches.model is Item else F("state")
    return found | dict(matches.values_list(state).annotate(count=Count("*")))


def _matches(selection: Selection) -> QuerySet[Any]:
    """For one statement, so that an item which changes state meanwhile is counted once."""
    sources = search.sources(selection)
    return sources[0] if len(sources) == 1 else selection.items() if sources else Item.objects.none()


def work_seconds(selection: Selection) -> WorkSeconds:
    spent = Cast(Sum(F("ended_at") - F("started_at")), BigIntegerField())
    items = _matches(selection).values("pk")
    earlier = dict(Attempt.objects.filter(item__in=items).values_list("item").annotate(spent=spent))
    took = Cast(F("updated_at") - F("started_at"), BigIntegerField())
    completions = Attempt.completions().filter(item__in=items).values_list("item", took)
    seconds = [(last + earlier.pop(item_id, 0)) / clock.SECOND for item_id, last in completions.iterator()]
    seconds += [each / clock.SECOND for each in earlier.values()]
    if not seconds:
        return WorkSeconds(0, 0, None, None, None, None)
    figures = sum(seconds), min(seconds), statistics.fmean(seconds), statistics.median(seconds), max(seconds)
    return WorkSeconds(len(seconds), *(round(figure, 3) for figure in figures))
