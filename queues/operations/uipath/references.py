"""An item's `Reference`, which UiPath keeps beside the data and Control Room in it.

When a field is added for it, a tag names that field, so that the bot gets back exactly the content that was sent.
"""

from typing import Any

from django.utils.translation import gettext as _

from queues.common import codec, text
from queues.common.errors import Invalid
from queues.domain import structure
from queues.models import Queue, Tag
from queues.spreadsheets.history.presets import REFERENCE

_TAG = "reference:"


def placed(queue: Queue, content: dict[str, Any], reference: str | None) -> tuple[dict[str, Any], list[str]]:
    """The item's data and tags. It goes where an import of UiPath's export puts it."""
    if not reference:
        return content, []
    for name in filter(None, (queue.key_field, REFERENCE)):
        if content.get(name) is None:
            field = next((each for each in queue.structure if each.name == name), None)
            value = structure.typed(field, reference) if field else reference
            return content | {name: value}, [] if name in content else [_TAG + name]
        if str(content[name]) == reference:
            return content, []
        if name == REFERENCE:
            break
    raise Invalid.at("/Reference", _("The Reference differs from the field “Reference” of SpecificContent."))


def separated(key: str | None, data: dict[str, Any], tags: list[str]) -> tuple[dict[str, Any], str | None]:
    """The item's `SpecificContent` and `Reference`."""
    if added := next((name for name in data if _TAG + name in tags), None):
        reference = data[added]
        data = {name: value for name, value in data.items() if name != added}
    else:
        reference = data.get(REFERENCE) if key is None else key
    return data, str(reference) if type(reference) in (str, int, codec.Number) else None


def require_keys(queue: Queue) -> None:
    """Items are found by their key, which gives the right ones only while it is every item's Reference."""
    beside_key = Tag.objects.filter(name=text.caseless(_TAG + REFERENCE), queue=queue.id)
    if not queue.key_field or (queue.key_field != REFERENCE and beside_key.exists()):
        detail = _("In “%(queue)s” the Reference is not always the key, so items cannot be found by it.")
        raise Invalid(detail % {"queue": queue.name}, code="not_served")
