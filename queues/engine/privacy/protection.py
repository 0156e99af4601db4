"""Keeps sensitive values out of less protected queues, and out of the text that is stored beside an item."""

from typing import Any, TypeVar

from django.utils.translation import gettext as _
from msgspec import structs

from queues.common import limits, text
from queues.common.errors import Conflict
from queues.domain.masks import masking
from queues.engine.core import action_types
from queues.engine.core.requests import Heartbeat
from queues.engine.core.unit_of_work import UnitOfWork
from queues.models import Queue
from queues.queries import item_view, value_digests
from queues.queries.rows import Row

SomeAction = TypeVar("SomeAction", bound=action_types.Action)


def check_copy(source: Queue, target: Queue, data: dict[str, Any]) -> None:
    """A field that was renamed or removed counts only if the item has it."""
    names = [field.name for field in source.structure if field.sensitive]
    _require_as_protected(source, target, names + [name for name, _v in masking.fields_in(source.is_sensitive, data)])


def check_passing_on(source: Queue, target: Queue, data: dict[str, Any]) -> None:
    """A bot chooses what a new item holds, so only one that carries a sensitive field is held to the rule."""
    if source.sensitive_fields and (names := [name for name, _value in masking.fields_in(source.is_sensitive, data)]):
        _require_as_protected(source, target, names)


def check_encryption(source: Queue, target: Queue) -> None:
    _require_as_protected(source, target, [])


def _require_as_protected(source: Queue, target: Queue, names: list[str]) -> None:
    unmarked = next((name for name in names if not target.is_sensitive(name)), None)
    if source.encrypted and not target.encrypted:
        detail = _("“%(target)s” is less protected than “%(source)s”: it is not encrypted.")
    elif unmarked:
        detail = _("“%(target)s” is less protected than “%(source)s”: it does not mark “%(name)s” as sensitive.")
    else:
        return
    raise Conflict(detail % {"target": target, "source": source, "name": unmarked}, code="less_protected")


def without_secrets(unit: UnitOfWork, row: Row, words: str, length: int, change: Heartbeat | None = None) -> str:
    """A reason or status as it is stored. A trace often quotes the value that it failed on."""
    if not unit.queue.sensitive_fields:
        return words
    parts = item_view.parts_of(unit.contents(row))
    if change:
        parts += [change.data, change.checkpoint, change.output]
    return text.shortened(unit.queue.masker(*parts).text(words), length)


def typed(queue: Queue, words: str) -> str:
    """A person's comment or reason as it is stored. It may quote any item, and outlast that item."""
    return text.shortened(value_digests.QueueMasker(queue).text(text.storable(words)), limits.REASON_LENGTH)


def without_quotes(queue: Queue, action: SomeAction) -> SomeAction:
    if not queue.sensitive_fields:
        return action
    names = [name for name in ("comment", "reason") if getattr(action, name, "")]
    return structs.replace(action, **{name: typed(queue, getattr(action, name)) for name in names})
