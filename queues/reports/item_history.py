"""What has happened to one item."""

from datetime import datetime

from msgspec import Struct

from queues import access, limits, states
from queues.models import Attempt, AuditEvent, OpenItem
from queues.reports import audit_log


class AttemptView(Struct):
    """A running attempt has no end or outcome. `late_outcome` is what the bot reported after losing its lease."""

    number: int
    bot: str
    worker: str | None
    started_at: datetime
    ended_at: datetime | None = None
    outcome: str | None = None
    kind: str | None = None
    reason: str | None = None
    late_outcome: str | None = None


def attempts(item_id: int) -> list[AttemptView]:
    # The running one is read first, so that an attempt which ends meanwhile is not missed.
    running = OpenItem.objects.filter(item=item_id, state=states.LOCKED)
    found = list(running.values_list("attempts", "account__name", "worker", "started_at"))
    ended = Attempt.objects.filter(item=item_id).order_by("-number")
    found += ended.values_list("number", "account__name", *AttemptView.__struct_fields__[2:])[: limits.LIST_ITEMS]
    by_number = {values[0]: AttemptView(*values) for values in found}
    return [by_number[number] for number in sorted(by_number)]


def events(actor: access.Actor, item_id: int) -> list[audit_log.Event]:
    latest = AuditEvent.objects.filter(item=item_id).select_related("account").order_by("-id")
    return audit_log.shown(actor, latest[: limits.LIST_ITEMS])[::-1]
