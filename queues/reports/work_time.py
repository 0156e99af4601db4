"""Report data: how many items match a filter, and how long bots worked on them."""

import statistics

from django.db.models import BigIntegerField, Count, F, Sum
from django.db.models.functions import Cast, Coalesce
from msgspec import Struct

from queues import clock, states
from queues.models import Attempt
from queues.models.tally import Counts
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
    by_state = selection.items().values_list(Coalesce("open__state", "finished__state")).annotate(count=Count("*"))
    return dict.fromkeys(states.ALL, 0) | dict(by_state)


def work_seconds(selection: Selection) -> WorkSeconds:
    spent = Cast(Sum(F("ended_at") - F("started_at")), BigIntegerField())
    attempts = Attempt.objects.filter(item__in=selection.items().values("id"))
    per_item = attempts.values("item").annotate(spent=spent).values_list("spent", flat=True)
    seconds = [each / clock.SECOND for each in per_item.iterator()]
    if not seconds:
        return WorkSeconds(0, 0, None, None, None, None)
    figures = sum(seconds), min(seconds), statistics.fmean(seconds), statistics.median(seconds), max(seconds)
    return WorkSeconds(len(seconds), *(round(figure, 3) for figure in figures))
