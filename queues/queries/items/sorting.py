"""Items in the order of a column. Ties go by id, and items with no value come last in both directions."""

import base64
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextField, When
from django.db.models.expressions import Value
from django.db.models.functions import Coalesce, NullIf, Substr
from django.utils.translation import gettext as _

from queues.common import clock, codec, limits, text
from queues.common.errors import Invalid
from queues.db.json_fields import FieldText
from queues.domain import states
from queues.domain.filters.data_filter import NUMBER
from queues.domain.masks import masking
from queues.models import Item, Queue, Tag
from queues.queries.filtering import candidates, unsearchable
from queues.queries.filtering.data_queries import READABLE
from queues.queries.filtering.filters import Id, Selection
from queues.queries.search import search

DATA = "data."
_COMPARED_LENGTH = 100
_NUMBERS, _TEXTS, _EMPTY = range(3)
_NUMBER = re.compile(NUMBER)


def _progress(column: str) -> Coalesce:
    return Coalesce(f"open__{column}", f"finished__{column}")


def _text(expression: Any) -> Substr:
    return Substr(expression, 1, _COMPARED_LENGTH)


_NONE = Value("", output_field=Item._meta.get_field("status"))
# A cursor holds the value that it sorts by.
_HAS_MASKED_TAG = Exists(Tag.objects.filter(item=OuterRef("pk"), is_masked=True))
COLUMNS: dict[str, Any] = {
    "key": F("key"),
    "state": _progress("state"),
    "attempts": _progress("attempts"),
    "retries_left": -_progress("retries"),
    "status": _text(Coalesce(_progress("reason"), NullIf("status", _NONE))),
    "priority": _progress("priority"),
    "tags": _text(Case(When(_HAS_MASKED_TAG, then=Value(masking.MASK)), default="tags", output_field=TextField())),
    "deadline": F("deadline"),
    "bot": _progress("account__name"),
    "assignee": _progress("assignee__name"),
    "batch": F("batch"),
    "created": F("id"),
    "updated": _progress("updated_at"),
    "finished": F("finished__updated_at"),
}


class CannotSort(Invalid):
    pass


class _Place(NamedTuple):
    kind: int
    value: Any
    item_id: int


def is_column(name: str) -> bool:
    return name in COLUMNS or name.startswith(DATA)


def cursor_refusal() -> Invalid:
    return Invalid.at("/cursor", _("This cursor does not belong to this list."))


def _cursor(column: str, place: _Place) -> str:
    written = codec.encode([column[:20], place.kind, str(place.value), place.item_id])
    return base64.urlsafe_b64encode(written).decode().rstrip("=")


_Cursor: Any = tuple[str, Literal[0, 1, 2], str, Id]


def _place(column: str, cursor: str) -> _Place:
    try:
        of, kind, value, item_id = codec.convert(codec.loads(base64.urlsafe_b64decode(f"{cursor}==").decode()), _Cursor)
    except (ValueError, Invalid):
        raise cursor_refusal() from None
    number = NUMBER if column.startswith(DATA) else "-?[0-9]{1,18}"
    if of != column[:20] or text.UNSTORABLE.search(value) or (kind == _NUMBERS and not re.fullmatch(number, value)):
        raise cursor_refusal()
    return _Place(kind, value, item_id)


def after(selection: Selection, order: str, cursor: str | None, limit: int, backwards: bool) -> list[tuple[int, str]]:
    """Ids with their cursors, walking away from `cursor`."""
    column = order.removeprefix("-")
    if column.startswith(DATA):
        closed = unsearchable.for_fields(selection.queue_ids, [column.removeprefix(DATA)], "order")
        # Among several queues too: leaving one out of a sorted list would hide its items.
        for problem in closed.values():
            raise CannotSort.at("/order", problem.detail)
    start = _place(column, cursor) if cursor else None
    falling = order.startswith("-") != backwards
    by_finish = column == "finished" or (column == "updated" and set(selection.states) <= set(states.FINISHED))
    # The index on deadlines then holds the matches in their order, however few they are.
    is_filtered_by_it = column == "deadline" and selection.by_deadline.needs_deadline
    if by_finish:
        places = _through_index(_by_finish(selection), _NUMBERS, start, limit, falling, backwards)
    elif not is_filtered_by_it and (item_ids := _few(selection)) is not None:
        places = _in_memory(item_ids, column, start, falling, backwards)
    elif column == "key":
        places = _through_index(_by_key(selection), _TEXTS, start, limit, falling, backwards)
    elif column == "deadline":
        places = _through_index(_by_deadline(selection), _NUMBERS, start, limit, falling, backwards)
    else:
        refusal = _("At most %(limit)d items can be sorted by this column. Choose a state, a batch or dates first.")
        raise CannotSort.at("/order", refusal % {"limit": limits.SORTED_ITEMS})
    return [(place.item_id, _cursor(column, place)) for place in places[:limit]]


def _few(selection: Selection) -> list[int] | None:
    found: set[int] = set()
    for source in search.sources(selection):
        found.update(source.values_list("pk", flat=True)[: limits.SORTED_ITEMS + 1])
        if len(found) > limits.SORTED_ITEMS:
            return None
    return list(found)


def _placed(column: str, value: Any, item_id: int) -> _Place:
    if value is None or (column == "tags" and value == "[]"):
        return _Place(_EMPTY, "", item_id)
    if column == "state":
        value = states.ALL.index(value)
    elif column.startswith(DATA):
        value = value[1:]
        if _NUMBER.fullmatch(value):
            return _Place(_NUMBERS, value, item_id)
    if isinstance(value, str):
        return _Place(_TEXTS, value if column == "key" else text.searchable(value)[:_COMPARED_LENGTH], item_id)
    return _Place(_NUMBERS, value if isinstance(value, int) else clock.from_datetime(value), item_id)


def _arranged(places: list[_Place], falling: bool, backwards: bool) -> list[_Place]:
    places.sort(key=lambda at: (at.kind, Decimal(at.value) if at.kind == _NUMBERS else at.value, at.item_id))
    if falling:
        places.reverse()
    return sorted(places, key=lambda at: at.kind == _EMPTY, reverse=backwards)


def _in_memory(item_ids: list[int], column: str, start: _Place | None, falling: bool, backwards: bool) -> list[_Place]:
    field = text.storable(column.removeprefix(DATA))
    shown = COLUMNS[column] if column in COLUMNS else Substr(FieldText(READABLE, field), 1, 2 * limits.NAME_LENGTH)
    values = Item.objects.filter(candidates.among(item_ids)).values_list(shown, "pk")
    places = [_placed(column, value, item_id) for value, item_id in values if not start or item_id != start.item_id]
    if not start:
        return _arranged(places, falling, backwards)
    places = _arranged([*places, start], falling, backwards)
    return places[places.index(start) + 1 :]


# Items, and the indexed column that they are sorted by, or None if they have no value.
_Source = tuple[QuerySet[Any], str | None]


def _by_finish(selection: Selection) -> Iterator[_Source]:
    for source in search.sources(selection.within(states.FINISHED)):
        yield source, "finished__updated_at" if source.model is Item else "updated_at"
    for source in search.sources(selection.within(states.OPEN)):
        yield source, None


def _by_key(selection: Selection) -> Iterator[_Source]:
    yield selection.items(candidates.unindexed(selection.queue_ids)).filter(key__isnull=False), "key"
    if keyless := list(Queue.objects.filter(id__in=selection.queue_ids, key_field="").values_list("id", flat=True)):
        yield selection.items().filter(queue__in=keyless, key=None), None


def _by_deadline(selection: Selection) -> Iterator[_Source]:
    unfinished = selection.within(states.OPEN)
    finished = search.sources(selection.within(states.FINISHED), by_deadline=True)
    # The open items of all states share one index, in which a few would be slow to find.
    if (item_ids := _few(unfinished)) is not None:
        dated = undated = [Item.objects.filter(candidates.among(item_ids))]
    else:
        dated, undated = list(map(unfinished.open_work, selection.queue_ids)), search.sources(unfinished)
    for source in [*dated, *finished]:
        yield source.filter(deadline__isnull=False), "deadline"
    for source in [] if selection.by_deadline.needs_deadline else [*undated, *finished]:
        yield source.filter(deadline=None), None


def _through_index(
    sources: Iterator[_Source], kind: int, start: _Place | None, limit: int, falling: bool, backwards: bool
) -> list[_Place]:
    """The sources with a column come first."""
    if start and start.kind not in (kind, _EMPTY):
        raise cursor_refusal()
    beyond, sign = ("lt", "-") if falling else ("gt", "")
    found: dict[int, _Place] = {}
    with_values = 0
    for source, column in sources:
        # Items with no value come last, and to find that there are none takes a walk through all the others.
        if column is None and not backwards and with_values >= limit:
            break
        id_column = "id" if source.model is Item else "item_id"
        if start and (start.kind == _EMPTY) == (column is None):
            later = Q(**{f"pk__{beyond}": start.item_id})
            if column:
                value = int(start.value) if kind == _NUMBERS else start.value
                later = Q(**{f"{column}__{beyond}e": value}) & (Q(**{f"{column}__{beyond}": value}) | later)
            source = source.filter(later)
        elif start and (start.kind == _EMPTY) != backwards:
            continue
        columns = [column, id_column] if column else [id_column]
        for *value, item_id in source.order_by(*(sign + each for each in columns)).values_list(*columns)[:limit]:
            found[item_id] = _placed("key", value[0] if value else None, item_id)
        with_values = len(found) if column else with_values
    return _arranged(list(found.values()), falling, backwards)
