"""The changes of a queue's settings that delete data or unmask it, and so need confirming."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import copy, deepcopy

from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from queues.common import limits
from queues.common.confirmation import DELETE_DATA, KINDS, UNMASK_DATA, Change, Confirm, ConfirmationNeeded, Kind
from queues.common.errors import Invalid
from queues.domain.masks.masking import folded
from queues.models import Queue, RemovedKey, Schedule
from queues.operations.privacy import retention
from queues.operations.queues import queue_validation
from queues.operations.queues.queue_shapes import COLUMNS, Settings, with_columns
from queues.queries.items import queue_contents

__all__ = [
    "DELETE_DATA",
    "KINDS",
    "UNMASK_DATA",
    "Change",
    "Confirm",
    "ConfirmationNeeded",
    "Kind",
    "needed",
    "require",
]

# Bots may be waiting for the count.
_MOST_COUNTED = 100_000


def needed(queue: Queue, settings: Settings) -> list[Change]:
    """What saving these settings would ask. It writes nothing, and leaves their faults for saving to refuse."""
    trial = copy(queue)
    for name in COLUMNS:
        setattr(trial, name, deepcopy(getattr(queue, name)))
    with suppress(Invalid):
        queue_validation.clean(with_columns(trial, settings))
    return _between(queue, trial)


def require(before: Queue, after: Queue, confirm: Collection[str]) -> None:
    """Under the lock of the save, which a refusal rolls back."""
    if changes := _between(before, after, confirm):
        raise ConfirmationNeeded(changes)


def _between(before: Queue, after: Queue, confirm: Collection[str] = ()) -> list[Change]:
    deleting = [] if DELETE_DATA in confirm else [*_stricter_retention(before, after), *_forgotten_keys(before, after)]
    return deleting + ([] if UNMASK_DATA in confirm else list(_unmasked_fields(before, after)))


def _stricter_retention(before: Queue, after: Queue) -> Iterator[Change]:
    old, days = before.retention_days, after.retention_days
    if days is None or not 1 <= days <= limits.RETENTION_DAYS or (old is not None and days >= old):
        return
    if not queue_contents.has_been_used(before.id):
        return
    rule = ngettext(
        "Finished items, their files, runs and logs will be deleted for good after %(days)s day.",
        "Finished items, their files, runs and logs will be deleted for good after %(days)s days.",
        days,
    ) % {"days": intcomma(days)}
    count = retention.due(before.id, days)[:_MOST_COUNTED].count()
    if not count:
        now = _("No item is that old yet.")
    elif count < _MOST_COUNTED:
        now = ngettext("That deletes %(count)s item now.", "That deletes %(count)s items now.", count)
    else:
        now = _("That deletes at least %(count)s items now.")
    yield Change(DELETE_DATA, "retention_days", f"{rule} {now % {'count': intcomma(count)}}", str(days))


def _forgotten_keys(before: Queue, after: Queue) -> Iterator[Change]:
    if after.key_field != before.key_field and RemovedKey.objects.filter(queue=before.id).exists():
        detail = _("With another key field, the queue forgets its removed items, so their work could be added again.")
        yield Change(DELETE_DATA, "key_field", detail, after.key_field)


def _unmasked_fields(before: Queue, after: Queue) -> Iterator[Change]:
    # Not `after.is_sensitive`, which a copy may have cached from the queue as it was.
    marked = [*after.former_sensitive_fields, *(field["name"] for field in after.fields if field["sensitive"])]
    still = set(map(folded, marked))
    names = sorted(name for name in before.sensitive_fields if folded(name) not in still)
    if names and _has_values(before):
        for name in names:
            detail = _("“%(name)s” will no longer be sensitive. Everyone who can see the queue will see its values.")
            yield Change(UNMASK_DATA, "fields", detail % {"name": name}, name)


def _has_values(queue: Queue) -> bool:
    """An approval rule and a schedule's item hold values too."""
    in_settings = bool(queue.approval_when) or Schedule.objects.filter(queue=queue.id).exists()
    return in_settings or queue_contents.has_been_used(queue.id)
