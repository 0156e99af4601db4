"""The queue page's filters, which live in its URL under the names that the API uses."""

from typing import NamedTuple

from django.http import QueryDict

from queues import codec, states
from queues.models.tally import Counts
from queues.reports.filters import ItemFilter
from queues.web.marks import MARKS, Mark

# The parts of `ItemFilter` that the page has a control for, besides the states.
_TEXT_PARTS = ("q",)
_ALWAYS_SHOWN = (states.PENDING, states.LOCKED, states.RETRYING, states.COMPLETED, states.EXCEPTION)


class StateFilter(NamedTuple):
    state: str
    mark: Mark
    number: int
    chosen: bool


def from_query(query: QueryDict) -> ItemFilter:
    given = {part: query[part] for part in _TEXT_PARTS if query.get(part)}
    chosen = [state for value in query.getlist("state") for state in value.split(",") if state]
    return codec.convert({**given, "state": list(dict.fromkeys(chosen))}, ItemFilter, from_text=True)


def state_filters(counts: Counts, wanted: ItemFilter) -> list[StateFilter]:
    return [
        StateFilter(state, MARKS[state], counts[state], state in wanted.state)
        for state in states.ALL
        if counts[state] or state in _ALWAYS_SHOWN or state in wanted.state
    ]


def known_count(counts: Counts, wanted: ItemFilter) -> int | None:
    """How many items match, if the tallies say so. Counting the rows would be slow in a large queue."""
    if wanted != ItemFilter(state=wanted.state):
        return None
    return sum(counts[state] for state in wanted.state or states.ALL)
