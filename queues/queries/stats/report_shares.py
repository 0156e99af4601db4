"""Reads a report's figures as rows like those of `totals.together`, adding up queues where that alters no figure."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from queues.models import Throughput
from queues.models.throughput import NO_BOT
from queues.queries import totals
from queues.queries.stats.report_scope import Stay

_SAVED = 3 + Throughput.FIGURES.index("seconds_saved")


class Alike(NamedTuple):
    """Where no time was saved, a report says 0 if a queue with a manual time worked, and otherwise nothing."""

    timed: set[int]
    untimed: set[int]
    # Those that had a manual time in only a part of the days, and when the first of them got it.
    changed: set[int]
    first_timed: int


def alike(stays: Sequence[Stay], present: set[int]) -> Alike:
    timed, untimed = ({stay.queue.id for stay in stays if stay.has_manual_time == had} for had in (True, False))
    changed = present & timed & untimed
    first = min((stay.low for stay in stays if stay.has_manual_time and stay.queue.id in changed), default=0)
    return Alike(present & timed - untimed, present & untimed - timed, changed, first)


def apart(
    queue_ids: set[int], edges: Sequence[int], accounts: Collection[int] | None, has_bot: bool | None
) -> list[Any]:
    found = totals.between(queue_ids, edges, accounts, Throughput.FIGURES)
    return _only([(*share, share[1]) for share in found], has_bot)


def added_up(queue_ids: set[int], edges: Sequence[int], groups: Alike, has_bot: bool | None) -> list[Any]:
    def together(group: set[int]) -> list[Any]:
        return _only(totals.together(group & queue_ids, edges, Throughput.FIGURES), has_bot)

    others = queue_ids - groups.timed - groups.untimed - groups.changed
    shares = apart(others, edges, totals.WHOLE_QUEUE, has_bot) + together(groups.timed) + together(groups.untimed)
    of_changed = together(groups.changed)
    # In these spans it matters which of the changed queues worked. The last edge may cut a day short.
    unsure = {span for span, *_rest in of_changed if edges[span + 1] >= min(groups.first_timed, edges[-1])}
    unsure -= {share[0] for share in shares + of_changed if share[_SAVED]}
    shares += [share for share in of_changed if share[0] not in unsure]
    for is_unsure, run in groupby(range(len(edges) - 1), unsure.__contains__):
        if is_unsure:
            spans = list(run)
            found = apart(groups.changed & queue_ids, edges[spans[0] : spans[-1] + 2], totals.WHOLE_QUEUE, has_bot)
            shares += [(spans[number], *rest) for number, *rest in found]
    return shares


def _only(shares: list[Any], has_bot: bool | None) -> list[Any]:
    return shares if has_bot is None else [each for each in shares if (each[2] != NO_BOT) == has_bot]
