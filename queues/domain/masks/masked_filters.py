"""A filter or a bulk action as others may see it."""

from typing import Any

from queues.common import codec, limits
from queues.common.errors import Invalid
from queues.domain.filters import data_filter
from queues.domain.masks import masking
from queues.domain.masks.masking import Masker

_FILTER_TEXTS = ("key", "q", "status")
_ACTION_TEXTS = ("comment", "reason", "add", "remove")


def line(masker: Masker, words: str) -> str:
    """A mask can be longer than what it hides."""
    return masker.text(words)[: limits.NAME_LENGTH]


def of_filter(masker: Masker, wanted: dict[str, Any]) -> dict[str, Any]:
    """The result is still a valid filter."""
    shown = {name: line(masker, part) if name in _FILTER_TEXTS and part else part for name, part in wanted.items()}
    if wanted.get("tag_filter"):
        shown["tag_filter"] = ";".join(map(masker.text, wanted["tag_filter"].split(";")))
    if wanted.get("data"):
        shown["data"] = _of_conditions(masker, wanted["data"])
    return shown


def _of_conditions(masker: Masker, written: str) -> str:
    try:
        conditions = data_filter.parse(written)
    except Invalid:
        return masker.text(written)
    shown = [_of_condition(masker, each) for each in conditions]
    if shown == conditions:
        return written
    while len(data_filter.joined(shown)) > limits.DATA_FILTER_LENGTH:
        shown.pop()
    return data_filter.joined(shown)


def _of_condition(masker: Masker, condition: data_filter.Condition) -> data_filter.Condition:
    field, test, value = condition
    if value and masker.covers(field):
        # From before the field was marked. Even a part of a value, or a bound, says too much.
        return data_filter.Condition(field, data_filter.EQUALS, masking.MASK)
    return condition if test in data_filter.ORDERING else condition._replace(value=line(masker, value))


def of_view(masker: Masker, name: str, stored_layout: str) -> tuple[str, str]:
    layout = codec.loads(stored_layout)
    return line(masker, name), codec.dumps(layout | {"filter": of_filter(masker, layout.get("filter", {}))})


def of_bulk_action(masker: Masker, parts: dict[str, Any]) -> dict[str, Any]:
    """`parts` are its action, its choice, or both."""
    shown = {name: masker.value(part) if name in _ACTION_TEXTS else part for name, part in parts.items()}
    shown |= {name: shown[name][: limits.REASON_LENGTH] for name in ("comment", "reason") if name in shown}
    if parts.get("filter"):
        shown["filter"] = of_filter(masker, parts["filter"])
    return shown
