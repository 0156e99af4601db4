"""One queue inside one transaction: what has been read, what has changed, and the writing of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from queues import db
from queues.common import clock, codec
from queues.domain import states
from queues.domain.states import AWAITING_APPROVAL, CLEARED, DEFERRED, FINISHED, FLOWING, PENDING
from queues.engine.core import approval_gate, batch_changes, records, reruns
from queues.engine.core.pending_writes import PendingWrites
from queues.engine.core.throughput import finish_of
from queues.engine.core.time_changes import Mark
from queues.models import Queue, StateCount
from queues.models.flow import FlowState
from queues.models.state_count import Counts
from queues.queries import item_view, rows, sizes
from queues.queries.rows import Row

_OPEN = f"SELECT {rows.COLUMNS} FROM queues_openitem progress"
_OPEN_BY_ID = f"{_OPEN} WHERE item_id {db.among('$1')} ORDER BY item_id {db.LOCK_ROWS}"
_FINISHED_BY_ID = f"SELECT {rows.FINISHED_COLUMNS} FROM queues_finisheditem progress WHERE item_id {db.among('$1')}"
_CONTENTS = f"SELECT id, {item_view.CONTENTS} FROM queues_item item WHERE id {db.among('$1')}"

# Statements that were sent with the queue's lock, by the name and arguments of the call that is likely to need them.
ReadAhead = dict[tuple[Any, ...], db.Rows]


class UnitOfWork(PendingWrites):
    """Plain adds, claims and results hold the queue's shared lock and lock single rows. All else is exclusive."""

    def __init__(
        self,
        queue: Queue,
        flow: FlowState,
        now: int,
        changed_at: int,
        summed: Mark,
        *,
        is_exclusive: bool,
        has_due: bool,
        stored_counts: Counts | None = None,
    ) -> None:
        super().__init__(queue, flow, now, changed_at, summed)
        self.is_exclusive = is_exclusive
        self.has_due = has_due
        self._rows: dict[int, Row] = {}
        # Each changed row's state in the database; empty for a row that is not there yet.
        self._stored_states: dict[int, str] = {}
        self._count_changes = dict.fromkeys(states.ALL, 0)
        self._stored_counts = stored_counts
        # Finishing frees a key. Writing a finished row must not, since it takes its key back before it is reopened.
        self._freeing_keys: list[int] = []
        # How many unique keys it has locked one by one.
        self.locked_keys = 0
        # The items that this transaction has moved to pending.
        self.made_pending: list[int] = []
        # Waiting claims learn of a change from its counts. This tells them of one that alters no count.
        self.wakes_waiters = False
        # Any write may outdate it.
        self.read_ahead: ReadAhead = {}
        self._has_offered = False
        self._gate = approval_gate.Gate()

    def require_exclusive(self) -> None:
        if not self.is_exclusive:
            raise reruns.NeedsLock(self.queue.id, exclusive=True)

    def counts(self) -> Counts:
        if self._stored_counts is None:
            self._stored_counts = StateCount.counts([self.queue.id])[self.queue.id]
        return {state: count + self._count_changes[state] for state, count in self._stored_counts.items()}

    def count_change(self, state: str) -> int:
        return self._count_changes[state]

    def adopt(self, values: Sequence[Any]) -> Row:
        """The one `Row` for a record that starts with `rows.COLUMNS`."""
        row = self._rows.get(values[0])
        if row is None:
            row = self._rows[values[0]] = Row(*values[: rows.WIDTH])
        return row

    def load(self, item_ids: Iterable[int], *, finished_too: bool = False) -> dict[int, Row]:
        """Those of the items that are in this queue."""
        item_ids = list(item_ids)
        adopt_together({self.queue.id: self}, read_open(self._unread(item_ids))())
        if finished_too and (missing := self._unread(item_ids)):
            for values in db.query_packed(_FINISHED_BY_ID, db.id_list(missing)):
                if values[1] == self.queue.id:
                    self._stored_finishes[values[0]] = finish_of(self.adopt(values))
        return {item_id: self._rows[item_id] for item_id in item_ids if item_id in self._rows}

    def _unread(self, item_ids: list[int]) -> list[int]:
        return [item_id for item_id in item_ids if item_id not in self._rows]

    def select(self, condition: str, *params: Any) -> list[Row]:
        """Open rows by the rest of a WHERE clause, in which `$1` is the queue."""
        self.flush()
        return [
            self.adopt(each)
            for each in db.query_packed(f"{_OPEN} WHERE queue_id = $1 AND {condition}", self.queue.id, *params)
        ]

    def in_step(self, found: list[Row]) -> list[Row]:
        """The first of these, as many as one transaction should move."""
        return sizes.rows_in_step(found, reads_data=self.queue.approval_when is not None)

    def contents(self, row: Row) -> item_view.Contents:
        return self.contents_of([row.item_id])[row.item_id]

    def contents_of(self, item_ids: Sequence[int]) -> dict[int, item_view.Contents]:
        if self._writes.get(records.PATCH_ITEMS):
            self.flush()
        asked = "contents", *item_ids
        read = self.read_ahead.pop(asked, None) or read_contents(item_ids)[asked]
        return {found[0]: item_view.opened(found[1:]) for found in read()}

    def add(self, row: Row, data: str) -> None:
        self._rows[row.item_id] = row
        if self.queue.approval_when is not None and row.state in CLEARED:
            self.note_data(row, data)
            if self._lacks_approval(row):
                row.state, row.needs_approval = AWAITING_APPROVAL, 1
        self._stored_states[row.item_id] = ""
        self._count_changes[row.state] += 1

    def note_data(self, row: Row, data: str) -> None:
        """Call this with the stored text of an item's new data, which may not be written until later."""
        if not approval_gate.is_approved(self.queue, row, data):
            row.approved_data = None
        if self.queue.approval_when is not None:
            self._gate.judge(self.queue, row, data)

    def approve(self, row: Row, data: str) -> None:
        row.needs_approval, row.approved_data = None, approval_gate.digest(self.queue, codec.loads(data))
        self.note_data(row, data)
        self.defer(row, row.until)

    def stop_if_unapproved(self, row: Row) -> None:
        if row.state in CLEARED and self._lacks_approval(row):
            self.move(row, row.state, row.until)

    def _lacks_approval(self, row: Row) -> bool:
        if row.needs_approval or self.queue.approval_when is None:
            return bool(row.needs_approval)
        return self._gate.stops(self.queue, row, self._rows.values())

    def touch(self, row: Row) -> None:
        """Have the row written. Call this before changing its state."""
        self._stored_states.setdefault(row.item_id, row.state)

    def note_change(self, row: Row) -> None:
        """For a change other than of state. A finished item keeps the time at which it finished."""
        self.touch(row)
        if not row.is_finished:
            row.updated_at = self.now

    def defer(self, row: Row, until: int | None) -> None:
        """Without a time that is still to come, the item is pending at once."""
        if until and until > self.now:
            self.move(row, DEFERRED, until)
        else:
            self.move(row, PENDING)

    def move(self, row: Row, state: str, until: int | None = None) -> None:
        """An item that lacks its approval waits for it instead of becoming claimable, and keeps `until` for then."""
        if state in CLEARED and self._lacks_approval(row):
            # With no lease, a late heartbeat cannot lock it again.
            state, row.needs_approval, row.approved_data, row.lease = AWAITING_APPROVAL, 1, None, None
        if state in (states.EXCEPTION, states.CANCELLED) and self.now <= self.flow.acknowledged_until:
            # The clock was put back. Listing some failures again is better than hiding this one.
            self.flow.acknowledged_until = self.now - 1
        self._move_all((row,), state, until)

    def move_all(self, moved: Sequence[Row], state: Literal["locked", "completed"], until: int | None = None) -> None:
        self._move_all(moved, state, until)

    def _move_all(self, moved: Sequence[Row], state: str, until: int | None) -> None:
        note_stored, count_changes, now = self._stored_states.setdefault, self._count_changes, self.now
        for row in moved:
            note_stored(row.item_id, row.state)
            count_changes[row.state] -= 1
            row.state, row.until, row.updated_at = state, until, now
        count_changes[state] += len(moved)
        if state == PENDING:
            self.made_pending += (row.item_id for row in moved)
        elif state in FINISHED and self.queue.unique_keys == Queue.UniqueKeys.OPEN:
            self._freeing_keys += (row.item_id for row in moved)
        if not self.flow.active and state in FLOWING and any(row.attempts for row in moved):
            self.flow.active = True

    def drop(self, row: Row) -> None:
        stored = self._stored_states.pop(row.item_id, row.state)
        self.write(records.DROP_FINISHED if stored in FINISHED else records.DROP_OPEN, row.item_id)
        self._stored_finishes.pop(row.item_id, None)
        self.batches.uncount(row)
        self.batches.count_follow_ups([row], stored, "")
        self._count_changes[row.state] -= 1
        del self._rows[row.item_id]

    def note_follow_up(self, parent: Row) -> None:
        """An open parent keeps its batch from settling until the follow-up is there. A finished one does not."""
        if parent.item_id in self._stored_finishes:
            self.batches.unsettle(parent)

    def changes_pending_work(self) -> bool:
        known = self._rows
        return any(PENDING in (stored, known[item_id].state) for item_id, stored in self._stored_states.items())

    def flush(self) -> None:
        flush_together([self])

    def collect_changes(self, writes: dict[Any, list[Any]]) -> list[int]:
        """Returns the items whose tags must be placed anew once these are written."""
        self.read_ahead.clear()
        known = self._rows
        by_move: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for item_id, stored in self._stored_states.items():
            row = known[item_id]
            by_move[stored, row.state].append(row)
        tagged = []
        for (stored, state), moved in by_move.items():
            self._write_move(stored, state, moved)
            self._has_offered |= state == PENDING
            self.wakes_waiters |= state in (PENDING, DEFERRED, states.RETRYING)
            # A new item's tags are written in their place.
            if stored and PENDING in (stored, state):
                tagged += [row.item_id for row in moved if row.tag_count]
        if self._freeing_keys:
            self._writes[records.FREE_KEYS] += self._freeing_keys
            self._freeing_keys.clear()
        self.batches.write()
        if self.queue.key_id:
            records.encrypt(self.queue.key_id, self._writes)
        for statement, written in self._writes.items():
            writes[statement] += written
        self._writes.clear()
        self._stored_states.clear()
        return tagged

    def collect_counts(self, writes: dict[Any, list[Any]]) -> None:
        if self.wakes_waiters or any(self._count_changes.values()):
            numbers = *self._count_changes.values(), int(self._has_offered), clock.now()
            change = records.StateCountRecord(self.queue.id, db.count_slot(), *numbers)
            writes[records.ADD_TO_COUNTS].append(change)
        statement, shares = self.throughput.as_write(self.queue.manual_seconds)
        writes[statement] += shares
        if of_follow_ups := self.batches.shares():
            writes[batch_changes.ADD_TO_COUNTS] += of_follow_ups

    def forget(self, done: Iterable[Row]) -> None:
        """Write these rows and let go of them, so that a long job's memory stays flat."""
        self.flush()
        for row in done:
            del self._rows[row.item_id]


def read_open(item_ids: Sequence[int]) -> db.Rows:
    """Reads and locks the open ones among these items, in one deferred statement."""
    return db.defer_packed(_OPEN_BY_ID, db.id_list(item_ids)) if item_ids else list


def read_contents(item_ids: Sequence[int]) -> ReadAhead:
    return {("contents", *item_ids): db.defer(_CONTENTS, db.id_list(item_ids))}


def adopt_together(units: dict[int, UnitOfWork], found: Sequence[Any]) -> None:
    for values in found:
        if unit := units.get(values[1]):
            unit.adopt(values)


def flush_together(units: Sequence[UnitOfWork], *, last: bool = False) -> None:
    """It is sent with the next statement, or the commit.

    The counts go with the last flush only: their rows are the last locks taken, and held the shortest.
    """
    writes: dict[Any, list[Any]] = defaultdict(list)
    tagged = [item_id for unit in units for item_id in unit.collect_changes(writes)]
    if last:
        for unit in units:
            unit.collect_counts(writes)
    db.write(list(writes.items()), deferred=True)
    for unit in units:
        unit.times.write()
    if tagged:
        db.defer(records.PLACE_TAGS, db.id_list(tagged))
