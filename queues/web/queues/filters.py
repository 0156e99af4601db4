"""The queue page's filters, which live in its URL under the names that the API uses."""

from typing import Any, NamedTuple

import msgspec
from django.http import QueryDict
from django.utils import formats, timezone

from queues.access.authorization import Actor
from queues.common import clock, codec
from queues.common.errors import Invalid
from queues.domain import states
from queues.domain.filters import data_filter
from queues.models import Batch, Queue
from queues.models.state_count import Counts
from queues.queries.filtering import filter_words
from queues.queries.filtering.filter_words import PARTS
from queues.queries.filtering.filters import ItemFilter
from queues.queries.items import failure_groups, relatives
from queues.web.common.state_marks import ALWAYS_SHOWN, MARKS, Mark
from queues.web.templatetags.queue_tags import batch_name

_BATCH_CHOICES = 50


class StateFilter(NamedTuple):
    state: str
    mark: Mark
    number: int
    chosen: bool


def from_query(query: QueryDict) -> ItemFilter:
    given = {part: query[part] for part in PARTS if query.get(part)}
    chosen = [state for value in query.getlist("state") for state in value.split(",") if state]
    return codec.convert({**given, "state": list(dict.fromkeys(chosen))}, ItemFilter, from_text=True)


def as_query(wanted: ItemFilter) -> dict[str, Any]:
    return {part: ",".join(value) if part == "state" else value for part, value in msgspec.to_builtins(wanted).items()}


class Chip(NamedTuple):
    part: str
    label: Any
    value: str
    # The query string without this part.
    without: str


def chips(actor: Actor, queue: Queue, wanted: ItemFilter, query: QueryDict | None = None) -> list[Chip]:
    given = {part: filter_words.value(part, value) for part, value in as_query(wanted).items()}
    given |= {part: _time(queue, written) for part, written in given.items() if part.endswith(("_after", "_before"))}
    if wanted.batch and (batch := relatives.visible_batches(actor, [wanted.batch]).get(wanted.batch)):
        given["batch"] = batch_name(batch)
    if wanted.cause:
        given["cause"] = failure_groups.pattern_of(queue.id, wanted.cause) or "–"
    if conditions := _condition_chips(wanted.data or "", query):
        del given["data"]
    parts = [Chip(part, PARTS[part], given[part], _without(query, part)) for part in PARTS if part in given]
    return parts + conditions


def _time(queue: Queue, written: str) -> str:
    """As pages write times. A date alone, or what cannot be read, stays as it is."""
    try:
        at = clock.to_datetime(clock.parse(written, queue.zone))
    except Invalid:
        return written
    return formats.date_format(timezone.localtime(at), "DATETIME_FORMAT") if ":" in written else written


def _without(query: QueryDict | None, part: str) -> str:
    rest = (query or QueryDict()).copy()
    for name in (part, "cursor", "before"):
        rest.pop(name, None)
    return rest.urlencode()


def _condition_chips(written: str, query: QueryDict | None) -> list[Chip]:
    """One for each condition, or none if they cannot be read."""
    try:
        conditions = data_filter.parse(written)
    except Invalid:
        return []
    found = []
    for position, condition in enumerate(conditions):
        rest = QueryDict(_without(query, "data"), mutable=True)
        if others := conditions[:position] + conditions[position + 1 :]:
            rest["data"] = data_filter.joined(others)
        found.append(Chip(f"data-{position}", PARTS["data"], filter_words.condition(condition), rest.urlencode()))
    return found


def batch_choices(actor: Actor, queue: Queue, wanted: ItemFilter) -> list[Batch]:
    """The latest ones, and the chosen one however old it is."""
    latest = list(queue.batches.order_by("-id")[:_BATCH_CHOICES])
    if wanted.batch and wanted.batch not in [batch.id for batch in latest]:
        latest.append(relatives.visible_batches(actor, [wanted.batch]).get(wanted.batch, Batch(id=wanted.batch)))
    return latest


def state_filters(counts: Counts, wanted: ItemFilter) -> list[StateFilter]:
    return [
        StateFilter(state, MARKS[state], counts[state], state in wanted.state)
        for state in states.ALL
        if counts[state] or state in ALWAYS_SHOWN or state in wanted.state
    ]


def known_count(counts: Counts, wanted: ItemFilter) -> int | None:
    """How many items match, if the state counts tell. Counting the rows would be slow in a large queue."""
    if not wanted.is_by_state_alone:
        return None
    return sum(counts[state] for state in wanted.state or states.ALL)
