"""The items that ended with their work undone, and that nobody has dealt with or acknowledged.

They are the exceptions, and the items that their deadline cancelled, after `FlowState.acknowledged_until`.
"""

from collections import defaultdict
from collections.abc import Sequence, Sized
from datetime import datetime
from typing import Annotated, Any

from django.db import connection
from msgspec import Meta, Struct

from queues import db
from queues.common import clock
from queues.domain import flags, reasons, states
from queues.models import Flow
from queues.queries.queue_status import QueueStatus

# Items counted in all queues together, and in each: always, and unless very many have that many.
_IN_ALL, _LEAST, _USUAL = 10_000, 20, 100
_EVER = 2**62
# The condition of the index `finished_undone`, word for word, or SQLite would not use it.
_UNDONE = f"""(
    cause IS NOT NULL OR (
        state = '{states.CANCELLED}' AND reason = '{reasons.DEADLINE_PASSED}'
        AND (flags IS NULL OR flags < {flags.IMPORTED})
    )
)"""
_COUNT = f"""
    SELECT count(*), max(updated_at) FROM queues_finisheditem
    WHERE queue_id = $1 AND {_UNDONE} AND updated_at > $2 AND updated_at <= $3
"""
_AFTER = f"queue_id = queue.column1 AND {_UNDONE} AND updated_at > queue.column2"


class OpenFailures(Struct):
    """Exceptions, and items that their deadline cancelled, which nobody has acknowledged."""

    count: int
    until: Annotated[datetime | None, Meta(description="When the latest of them ended.")]


class Summary(Struct):
    """Of a queue's latest open failures. With `has_more`, there are earlier ones that were not counted."""

    failed: int = 0
    failed_in_outage: int = 0
    cancelled: int = 0
    until: int = 0
    has_more: bool = False

    @property
    def total(self) -> int:
        return self.failed + self.failed_in_outage + self.cancelled


def of(queue_id: int, until: int = _EVER) -> OpenFailures:
    flow = Flow.objects.filter(queue=queue_id).first()
    return between(queue_id, flow.state.acknowledged_until if flow else 0, until)


def between(queue_id: int, after: int, until: int) -> OpenFailures:
    ((number, latest),) = db.query(_COUNT, queue_id, after, until)
    return OpenFailures(number, latest and clock.to_datetime(latest))


def summaries(statuses: Sequence[QueueStatus]) -> dict[int, Summary]:
    """By queue, with work that is bounded however many have failed."""
    after = {
        queue.id: flow.acknowledged_until
        for queue, counts, flow, _wait in statuses
        if counts[states.EXCEPTION] or counts[states.CANCELLED]
    }
    found = _summaries(after, most := _share(after))
    crowded = {queue_id: after[queue_id] for queue_id, summary in found.items() if summary.has_more}
    if (more := min(_USUAL, _share(crowded))) > most:
        found |= _summaries(crowded, more)
    return found


def _share(queues: Sized) -> int:
    return max(_LEAST, _IN_ALL // max(1, len(queues)))


def _summaries(after: dict[int, int], most: int) -> dict[int, Summary]:
    found: dict[int, Summary] = defaultdict(Summary)
    for queue_id, state, item_flags, number, latest in _latest(after, most + 1) if after else ():
        summary = found[queue_id]
        if state == states.CANCELLED:
            summary.cancelled += number
        elif (item_flags or 0) & flags.FAILED_IN_OUTAGE:
            summary.failed_in_outage += number
        else:
            summary.failed += number
        summary.until, summary.has_more = max(summary.until, latest), summary.total > most
    return found


def _latest(after: dict[int, int], limit: int) -> list[Any]:
    """Not through `db.query`, which would keep each of these statements prepared."""
    queues = ", ".join(f"({queue_id:d}, {instant:d})" for queue_id, instant in after.items())
    picked = db.join_first("queues_finisheditem", _AFTER, f"updated_at DESC LIMIT {limit:d}")
    with connection.cursor() as cursor:
        cursor.execute(f"""
            SELECT queue.column1, picked.state, picked.flags, count(*), max(picked.updated_at)
            FROM (VALUES {queues}) queue {picked} GROUP BY queue.column1, picked.state, picked.flags
        """)
        return cursor.fetchall()
