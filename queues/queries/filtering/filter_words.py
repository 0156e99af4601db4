"""A filter in words."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from queues.domain import state_labels
from queues.domain.filters import data_filter

# The parts of `ItemFilter` besides the states.
PARTS = {
    "q": _("Search"),
    "key": _("Key"),
    "tag_filter": _("Tags"),
    "data": _("Data"),
    "status": _("Status"),
    "bot": _("Bot"),
    "has_bot": _("Worked by a bot"),
    "cause": _("Reason"),
    "flag": _("Flag"),
    "failure_kind": _("Kind of failure"),
    "assignee": _("Assignee"),
    "has_assignee": _("Assigned"),
    "batch": _("Batch"),
    "parent": _("Follow-ups of item"),
    "created_after": _("Added from"),
    "created_before": _("Added before"),
    "finished_after": _("Finished from"),
    "finished_before": _("Finished before"),
    "updated_after": _("Updated from"),
    "late": _("Late"),
    "deadline_after": _("Deadline from"),
    "deadline_before": _("Deadline before"),
}
FLAGS = {
    "double_work": _("Possible double work"),
    "failed_in_outage": _("Failed in an outage"),
    "imported": _("Imported as history"),
}
CONDITIONS = {
    "=": "=",
    "~": _("contains"),
    ">": ">",
    "<": "<",
    "is empty": _("is empty"),
    "is not empty": _("is not empty"),
}


def value(part: str, given: Any) -> str:
    """A batch and a cause are left as they are, since their words have to be looked up."""
    if isinstance(given, bool):
        return str(_("Yes") if given else _("No"))
    words: dict[str, Any] = {"failure_kind": state_labels.FAILURE_KINDS, "flag": FLAGS}
    return str(words.get(part, {}).get(given, given))


def condition(given: data_filter.Condition) -> str:
    return f"{given.field} {CONDITIONS[given.test]} {given.value}".rstrip()
