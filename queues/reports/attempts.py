"""An item's attempts, the running one included. No lease leaves this module."""

from datetime import datetime
from typing import NamedTuple

from queues import states
from queues.models import Item


class AttemptView(NamedTuple):
    number: int
    bot: str
    worker: str | None
    started_at: datetime
    # These are empty while the attempt runs.
    ended_at: datetime | None = None
    outcome: str | None = None
    kind: str | None = None
    reason: str | None = None
    late_outcome: str | None = None

    @property
    def seconds(self) -> float | None:
        return (self.ended_at - self.started_at).total_seconds() if self.ended_at else None


_COLUMNS = ["account__name" if name == "bot" else name for name in AttemptView._fields]


def latest(item: Item, limit: int, before: int | None = None) -> list[AttemptView]:
    """Newest first, as of the moment when `item` was read."""
    progress, found = item.progress, []
    last = progress.attempts if before is None else min(progress.attempts, before - 1)
    if progress.state == states.LOCKED and last == progress.attempts:
        found.append(AttemptView(last, str(progress.account), progress.worker, progress.started_at))
        last -= 1
    ended = item.ended_attempts.filter(number__lte=last).order_by("-number").values_list(*_COLUMNS)
    return [*found, *map(AttemptView._make, ended[: limit - len(found)])]


def reported_late(item: Item) -> bool:
    """Whether a bot was still at work after it had lost the item."""
    return item.ended_attempts.filter(late_outcome__isnull=False).exists()
