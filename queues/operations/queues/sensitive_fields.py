"""A field stays sensitive, whatever becomes of it in the structure, until an owner unmarks it."""

from difflib import SequenceMatcher
from typing import Any

from django.utils.translation import gettext as _

from queues.access.authorization import Actor, QueueAccess, Right
from queues.common import limits
from queues.common.errors import Invalid
from queues.domain.masks.masking import folded
from queues.engine.core import transaction
from queues.engine.privacy import reencryption
from queues.models import Queue

UNMARKED = "queue.field_unmarked"

Fields = list[dict[str, Any]]


def keep_marks(queue: Queue) -> None:
    """For settings that are about to be saved. Only `"sensitive": false` takes a mark away."""
    old = (queue.id and Queue.objects.filter(id=queue.id).values_list("fields", flat=True).first()) or []
    marked = {folded(name): name for name in (*queue.former_sensitive_fields, *_marked(old))}
    unmarked = {field["name"] for field in queue.fields if field.get("sensitive") is False}
    renamed = _renamed(old, queue.fields) - {queue.key_field, *(sort["name"] for sort in queue.sort_fields)}
    marked = {alike: name for alike, name in marked.items() if name not in unmarked}
    for field in queue.fields:
        field.setdefault("sensitive", folded(field["name"]) in marked or field["name"] in renamed)
    present = set(map(folded, _marked(queue.fields)))
    queue.former_sensitive_fields = [name for alike, name in marked.items() if alike not in present]
    if len(queue.former_sensitive_fields) > limits.FIELDS:
        detail = _("At most %(limit)d renamed or removed fields can stay sensitive. Unmark some first.")
        raise Invalid.at("/fields", detail % {"limit": limits.FIELDS})


def without_unmarking(fields: Fields) -> Fields:
    """For a definition, which may be older than a mark or come from a queue with no real values."""
    return [{name: part for name, part in field.items() if name != "sensitive" or part} for field in fields]


def _marked(fields: Fields) -> list[str]:
    return [field["name"] for field in fields if field.get("sensitive")]


def _renamed(old: Fields, new: Fields) -> set[str]:
    """The new names that stand where a sensitive field of their type has gone."""
    old_names, new_names = ([field["name"] for field in fields] for fields in (old, new))
    return {
        came["name"]
        for change, start, end, new_start, new_end in SequenceMatcher(None, old_names, new_names, False).get_opcodes()
        if change == "replace"
        for went, came in zip(old[start:end], new[new_start:new_end], strict=False)
        if went.get("sensitive") and went["type"] == came["type"]
        if went["name"] not in new_names and came["name"] not in old_names
    }


def unmark(actor: Actor, target: QueueAccess, name: str) -> None:
    """Unmarking again changes nothing."""
    target.require(Right.MANAGE)
    with transaction.exclusive(target.id) as unit:
        previous, queue = unit.queue, Queue.objects.get(id=target.id)
        if not (names := sorted(each for each in previous.sensitive_fields if folded(each) == folded(name))):
            return
        queue.fields = [field | {"sensitive": False} if field["name"] in names else field for field in queue.fields]
        queue.former_sensitive_fields = [each for each in queue.former_sensitive_fields if each not in names]
        queue.save()
        unit.queue = queue
        reencryption.begin(unit, previous)
        unit.audit(actor.id, UNMARKED, after={"field": names[0]})
