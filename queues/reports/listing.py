"""Pages of items. A cursor names the last item shown, so a late page costs the same as the first."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from queues import db, states
from queues.errors import Invalid
from queues.models import Item, Tally
from queues.models.progress import CLAIM_ORDER
from queues.parts import in_parts
from queues.reports.filters import Selection

Order = Literal["arrival", "newest", "claim", "open_first"]

_ID = "[0-9]{1,18}"
_CURSORS = {
    "arrival": _ID,
    "newest": _ID,
    "claim": rf"[01]_-?[0-9]{{1,10}}_[0-9a-f]+_{_ID}",
    "open_first": f"[of]{_ID}",
}


class Page(NamedTuple):
    item_ids: list[int]
    next_cursor: str | None


def page(selection: Selection, order: Order, cursor: str | None, limit: int) -> Page:
    """`claim` has only pending items. `open_first` has open items by arrival, then finished ones, newest first."""
    if cursor and not re.fullmatch(_CURSORS[order], cursor):
        raise Invalid.at("/cursor", _("This cursor does not belong to this list."))
    if order == "claim":
        found = _in_claim_order(selection, cursor, limit + 1)
    elif order == "open_first":
        found = _open_first(selection, cursor or "o0", limit + 1)
    else:
        after = int(cursor) if cursor else None
        found = [(each, str(each)) for each in ids_after(selection, after, limit + 1, newest=order == "newest")]
    return Page([item_id for item_id, _cursor in found[:limit]], found[limit - 1][1] if len(found) > limit else None)


def items(item_ids: Sequence[int], without: Sequence[str] = ()) -> list[Item]:
    """The items with their queue and progress, in the order given. `without` names wide columns to leave unread."""
    wanted = Item.objects.select_related("open", "finished").prefetch_related("queue").defer("search", *without)
    loaded = wanted.in_bulk(item_ids)
    return [loaded[item_id] for item_id in item_ids if item_id in loaded]


_STATES_OF = " UNION ALL ".join(
    f"SELECT item_id, state FROM {table} WHERE item_id {db.among('$1')}"
    for table in ("queues_openitem", "queues_finisheditem")
)


def states_of(item_ids: Iterable[int]) -> Iterator[tuple[int, str]]:
    """Those of the items that still exist, each with its state."""
    for some in in_parts(item_ids, 10_000):
        yield from sorted(db.query(_STATES_OF, db.id_list(some)))


def ids_after(selection: Selection, after: int | None, limit: int, *, newest: bool = False) -> list[int]:
    beyond = {} if after is None else {"pk__lt" if newest else "pk__gt": after}
    found: set[int] = set()
    for source in _sources(selection):
        column = "id" if source.model is Item else "item_id"
        ordered = source.filter(**beyond).order_by(f"-{column}" if newest else column)
        found.update(ordered.values_list(column, flat=True)[:limit])
    return sorted(found, reverse=newest)[:limit]


def _sources(selection: Selection) -> list[QuerySet[Any]]:
    if selection.wanted.is_narrow or len(selection.states) == len(states.ALL):
        return [selection.items()]
    counts = Tally.counts(selection.queue_ids)
    return [
        selection.progress(queue_id, state)
        for queue_id in selection.queue_ids
        for state in selection.states
        if counts[queue_id][state]
    ]


def _open_first(selection: Selection, cursor: str, limit: int) -> list[tuple[int, str]]:
    found: dict[int, str] = {}
    after: int | None = int(cursor[1:])
    if cursor[0] == "o":
        found = {each: f"o{each}" for each in ids_after(selection.within(states.OPEN), after, limit)}
        after = None
    if len(found) < limit:
        for each in ids_after(selection.within(states.FINISHED), after, limit, newest=True):
            found.setdefault(each, f"f{each}")
    return list(found.items())[:limit]


def _in_claim_order(selection: Selection, cursor: str | None, limit: int) -> list[tuple[int, str]]:
    if len(selection.queue_ids) != 1 or states.PENDING not in selection.states:
        raise Invalid.at("/order", _("Claim order is for the pending items of one queue."))
    pending = selection.progress(selection.queue_ids[0], states.PENDING)
    if cursor:
        lane, priority, rank, item_id = cursor.split("_")
        columns = ", ".join(f'queues_openitem."{column}"' for column in CLAIM_ORDER)
        place = [int(lane), int(priority), rank, int(item_id)]
        pending = pending.filter(RawSQL(f"({columns}) > (%s, %s, %s, %s)", place, BooleanField()))
    places = pending.order_by(*CLAIM_ORDER).values_list(*CLAIM_ORDER)[:limit]
    return [(place[-1], "_".join(map(str, place))) for place in places]
