"""A definition's settings in words, for comparing it with a queue's."""

from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from msgspec import UNSET

from queues.common import codec
from queues.domain.masks.masking import MASK
from queues.domain.structure import TYPE_LABELS
from queues.models import Grant, PoolMember, Queue
from queues.operations.queues.queue_shapes import LISTS
from queues.web.wizard import durations, working_hours

_LABELS = {
    "fields": gettext_lazy("Work item structure"),
    "sort_fields": gettext_lazy("Sort fields"),
    "working_hours": gettext_lazy("Working hours"),
    "folder": gettext_lazy("Folder"),
    "calendar": gettext_lazy("Calendar"),
    "next_queue": gettext_lazy("Next queue"),
    "approval": gettext_lazy("Approval"),
    "secrets": gettext_lazy("Secrets"),
    "schedules": gettext_lazy("Schedules"),
    "alerts": gettext_lazy("Alerts"),
    "webhooks": gettext_lazy("Webhooks"),
    "views": gettext_lazy("Shared views"),
    **dict(Grant.Kind.choices),
    PoolMember.SETTING: PoolMember.LABEL,
}


def label(setting: str) -> str:
    column: Any = None if setting in _LABELS else Queue._meta.get_field(setting)
    return str(capfirst(column.verbose_name) if column else _LABELS[setting])


def value(setting: str, given: Any) -> str:
    return "\n".join(_lines(setting, given)) or "–"


def _lines(setting: str, given: Any) -> list[str]:
    if given is None:
        return []
    if given is UNSET:
        return [_("A queue that you cannot see")]
    if setting in LISTS:
        return [*given["accounts"], *(_("%(name)s (role)") % {"name": name} for name in given["roles"])]
    if setting == "approval":
        rule = [given["when"] or _("Every item")] if "when" in given else []
        return rule + _lines(Grant.Kind.OWNER, {"accounts": [], "roles": []} | given.get("approvers", {}))
    if setting == "secrets":
        return list(given)
    if setting == "pass_on":
        return [str(dict(Queue.PassOn.choices).get(part, part)) for part in given]
    if setting in ("schedules", "alerts", "webhooks", "views"):
        return list(map(_part, given))
    if setting == "fields":
        return list(map(_field, given))
    if setting == "sort_fields":
        return [f"{each['name']} {'↓' if each['descending'] else '↑'}" for each in given]
    if setting == "working_hours":
        return [working_hours.in_words([window]) for window in given]
    if isinstance(given, bool):
        return [_("Yes") if given else _("No")]
    if setting.endswith("_seconds"):
        return [durations.in_words(given)]
    column: Any = Queue._meta.get_field(setting)
    return [str(dict(column.choices or []).get(given, given))]


def _part(part: dict[str, Any]) -> str:
    """As it is written, since one from a file has not been checked yet."""
    shown = part | {"url": MASK} if part.get("url") else part
    rest = [f"{name}: {codec.dumps(value)}" for name, value in shown.items() if value and name != "name"]
    return f"{part['name']} ({', '.join(rest)})"


def _field(field: dict[str, Any]) -> str:
    traits = [TYPE_LABELS[field["type"]], field["required"] and _("required"), not field["column"] and _("no column")]
    traits.append(field.get("sensitive") and _("sensitive"))
    return f"{field['name']} ({', '.join(str(trait) for trait in traits if trait)})"
