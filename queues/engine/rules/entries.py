"""Checks new items against their queue and turns them into what is stored. No database is involved."""

import hashlib
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _
from msgspec import Struct

from queues.common import clock, codec, limits, text
from queues.common.errors import Invalid, Problem, TooLarge
from queues.domain import structure
from queues.domain.filters import tag_filter
from queues.domain.masks import masking
from queues.engine.core.action_types import Postpone
from queues.engine.core.requests import Defer, FromNow, NewItem
from queues.engine.rules import claim_order
from queues.models import Queue

_MOST_ERRORS = 100


class Masks(Struct, array_like=True, gc=False):
    """What a new item's sensitive values bring with them."""

    values: list[str]
    data: str | None
    # The folded names of the tags that quote one.
    tags: list[str]


class Past(Struct, array_like=True, gc=False):
    """What became of an item in another control room."""

    state: str
    created_at: int | None = None
    finished_at: int | None = None
    reason: str | None = None
    output: str | None = None
    checkpoint: str | None = None


class Entry(Struct, array_like=True, gc=False):
    key: str | None
    data: str
    search: str
    rank: str
    priority: int
    status: str
    tags: dict[str, str]
    defer_until: int | None
    deadline: int | None
    content: int | None
    masks: Masks | None = None
    past: Past | None = None
    # The data as earlier structures of the queue would have read it from a file.
    former_data: list[str] | None = None
    soft_deadline: int | None = None


def checked_key(queue: Queue, data: dict[str, Any], present: str | None = None) -> str | None:
    """The key of data that fits the queue's structure."""
    structure.check_data(queue.structure, data)
    return structure.key_of(queue.key_field, data, present)


def for_filters(
    queue: Queue, key: str | None, data: dict[str, Any], masker: masking.Masker | None = None
) -> tuple[str, str | None]:
    """`Item.search` and `Item.masked_data`. They are stored plain, so they have nothing encrypted or sensitive."""
    if queue.encrypted:
        return text.searchable(key or ""), None
    if not queue.sensitive_fields:
        return text.searchable("\n".join(codec.scalars(data))), None
    masker = masker or queue.masker(data)
    shown = masker.data(data) if masker.is_quoted_in(data) else data
    words = "\n".join(codec.scalars(shown, queue.is_sensitive)).replace(masking.MASK, "\n")
    return text.searchable(words), None if shown is data else codec.dumps(shown)


def search_text(queue: Queue, key: str | None, data: dict[str, Any]) -> str:
    return for_filters(queue, key, data)[0]


def prepare(queue: Queue, item: NewItem, others: Sequence[Any] = ()) -> Entry:
    """Raises a `Problem` that points into the item. `others` are the output and checkpoint that it brings, if any."""
    part = "data"
    try:
        data = masking.refuse(codec.to_stored(item.data))
        key = checked_key(queue, item.data)
        part = "tags"
        tags = tag_filter.clean_tags(item.tags) if item.tags else {}
        part = "defer_until"
        defer_until = _instant(queue, item.defer_until) if item.defer_until else None
        part = "deadline"
        deadline = _instant(queue, item.deadline, end_of_day=True) if item.deadline else None
    except Problem as problem:
        raise problem.under(part) from None
    status = text.storable(item.status) if item.status else ""
    masker = queue.masker(item.data, *others) if queue.sensitive_fields else None
    (search, masked_data), masks = for_filters(queue, key, item.data, masker), None
    if masker and masker.values:
        status = status and masker.text(status)[: limits.NAME_LENGTH]
        masks = Masks(list(masker.values), masked_data, [name for name, tag in tags.items() if masker.spans(tag)])
    rank = claim_order.rank(queue, item.data, deadline)
    content = content_digest(queue, item.data) if key is None else None
    return Entry(key, data, search, rank, item.priority or 0, status, tags, defer_until, deadline, content, masks)


def _instant(queue: Queue, when: str | FromNow, *, end_of_day: bool = False) -> int:
    if isinstance(when, FromNow):
        return clock.now() + when.seconds * clock.SECOND
    return clock.parse(when, queue.zone, end_of_day=end_of_day)


def content_digest(queue: Queue, data: dict[str, Any]) -> int:
    """The same whatever the order of the fields, and whether an empty one is there or not."""
    filled = sorted((name, compared(value)) for name, value in data.items() if value is not None and value != "")
    digest = hashlib.blake2b(codec.encode(filled), key=queue.salt.encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def compared(value: Any) -> Any:
    """A number counts as its shortest text: Excel saves 12.50 as 12.5, and a CSV's "5" as the number 5."""
    if type(value) not in (int, codec.Number):
        return value
    written = str(value)
    return written.rstrip("0").rstrip(".") if written.partition(".")[2].isdecimal() else written


def read_until(queue: Queue, defer: Defer | Postpone, now: int) -> int:
    if defer.until is None and defer.seconds is not None:
        return now + defer.seconds * clock.SECOND
    if defer.until is None or defer.seconds is not None:
        raise Invalid.at("/until", _("Give either “until” or “seconds”."))
    try:
        return clock.parse(defer.until, queue.zone)
    except Problem as problem:
        raise problem.under("until") from None


def check_item_count(count: int, part: str) -> None:
    if count > limits.REQUEST_ITEMS:
        detail = _("A request can add at most %(limit)d items.") % {"limit": limits.REQUEST_ITEMS}
        raise TooLarge(detail).under(part)


def check_count(items: Sequence[NewItem], part: str) -> None:
    check_item_count(len(items), part)
    # Each is a row to write, and an add cannot be done in steps.
    if _tag_count(items) > limits.REQUEST_TAGS:
        detail = _("The items of one request can have at most %(limit)d tags in all. Add fewer items at a time.")
        raise TooLarge(detail % {"limit": limits.REQUEST_TAGS}).under(part)


def check_follow_up_count(of_results: Sequence[Sequence[NewItem]]) -> None:
    """A claim's results share one transaction. One that `check_count` refuses by itself writes nothing."""
    counts = [(len(items), _tag_count(items)) for items in of_results]
    written = [(items, tags) for items, tags in counts if items <= limits.REQUEST_ITEMS and tags <= limits.REQUEST_TAGS]
    items, tags = (sum(each[part] for each in written) for part in (0, 1))
    if items > limits.CLAIM_FOLLOW_UPS or tags > limits.REQUEST_TAGS:
        detail = _(
            "The results of one claim can have at most %(items)d follow-ups and %(tags)d tags on them in all."
            " Send fewer results at a time."
        )
        raise TooLarge(detail % {"items": limits.CLAIM_FOLLOW_UPS, "tags": limits.REQUEST_TAGS}).under("results")


def _tag_count(items: Sequence[NewItem]) -> int:
    return sum(len(item.tags) for item in items if item.tags)


def prepare_all(queue: Queue, items: Sequence[NewItem]) -> list[Entry]:
    """One invalid item refuses them all."""
    check_count(items, "items")
    entries, problems = [], []
    for position, item in enumerate(items):
        try:
            entries.append(prepare(queue, item))
        except Problem as problem:
            problems.append(problem.under("items", position))
            if len(problems) == _MOST_ERRORS:
                break
    if problems:
        problems[0].errors = [error for problem in problems for error in problem.errors]
        raise problems[0]
    return entries
