"""The items of a bot that has finished few: `totals` say when it worked, and only those times are read."""

from collections.abc import Sequence

from queues import db, states
from queues.models.throughput import QUARTER
from queues.reports import totals

_MOST_ITEMS = 200

# With no order by time, a planner may take the index by state, which has the queue's whole history.
IN_QUARTER = f"""
    SELECT item_id FROM queues_finisheditem
    WHERE queue_id = $1 AND state = $2 AND updated_at >= $3 AND updated_at < $3 + {QUARTER}
        AND account_id {db.among("$4")}
    ORDER BY updated_at
"""


def finished_by(accounts: Sequence[int], queue_id: int, state: str) -> list[int] | None:
    """None for an open state, and where there are so many that a walk soon fills a page."""
    if state not in states.FINISHED:
        return None
    quarters = totals.quarters_with(state, queue_id, accounts, _MOST_ITEMS)
    if quarters is None:
        return None
    by_bot = db.id_list(accounts)
    return [item_id for start in quarters for (item_id,) in db.query(IN_QUARTER, queue_id, state, start, by_bot)]
