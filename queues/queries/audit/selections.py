"""How a bulk action's items were chosen, in words."""

from contextlib import suppress
from typing import Any

from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.translation import gettext as _

from queues.access import authorization
from queues.common import limits, text
from queues.common.errors import Invalid
from queues.domain import causes, state_labels
from queues.domain.filters import data_filter
from queues.models import Attempt, AuditEvent, Batch, FinishedItem, OpenItem
from queues.queries import item_view
from queues.queries.filtering import filter_words

# Where its event has them.
PARTS = ("filter", "keys", "ids")
_EXAMPLES = 5


def in_words(actor: authorization.Actor, entry: AuditEvent, after: dict[str, Any]) -> list[str]:
    """`after` is as the actor may see it, and the actor can see the entry's queue."""
    wanted = {part: given for part, given in (after.get("filter") or {}).items() if given not in (None, "", [])}
    wanted |= {"batch": after["batch"]} if after.get("batch") else {}
    labels = {"state": _("State"), **filter_words.PARTS}
    lines = [f"{labels.get(part, part)}: {_value(actor, entry, part, given)}" for part, given in wanted.items()]
    if after.get("keys"):
        lines.append(_("Listed keys: %(number)s") % {"number": intcomma(after["keys"])})
    if after.get("ids"):
        lines.append(_("Chosen one by one: %(number)s") % {"number": intcomma(after["ids"])})
    return lines or ([_("The whole queue")] if after.get("filter") == {} else [])


def _value(actor: authorization.Actor, entry: AuditEvent, part: str, given: Any) -> str:
    if part == "state":
        return ", ".join(str(state_labels.STATES[state]) for state in given)
    if part == "cause":
        return _reason(entry, causes.read(given)) or _("One group of failures")
    if part == "batch":
        batch = Batch.objects.filter(id=given, queue__in=authorization.visible_queues(actor))
        return batch.values_list("name", flat=True).first() or str(given)
    if part == "data":
        with suppress(Invalid):
            return "; ".join(map(filter_words.condition, data_filter.parse(given)))
    return filter_words.value(part, given)


def _reason(entry: AuditEvent, cause: int) -> str | None:
    """From the items' own history. A copy in the entry would outlast their erasure."""
    parts = AuditEvent.objects.filter(part_of=entry.id).order_by("at", "id")
    item_ids = list(parts.values_list("item", flat=True)[:_EXAMPLES])
    for model in (Attempt, OpenItem, FinishedItem):
        for item_id, reason in model.objects.filter(item__in=item_ids).values_list("item", "reason"):
            if reason and causes.digest(reason) == cause:
                return text.shortened(causes.pattern(item_view.masker_of(item_id).text(reason)), limits.NAME_LENGTH)
    return None
