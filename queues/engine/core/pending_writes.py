"""What a transaction has yet to write for one queue: moved rows, their sums, audit events and notifications."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from queues import db
from queues.common import codec
from queues.domain import causes, events, flags, states
from queues.domain.states import AWAITING_APPROVAL, FINISHED
from queues.engine.core import audit_groups, batch_changes, due_times, notifications, records
from queues.engine.core.throughput import Finish, ThroughputDelta, finish_of, note_earlier_finish
from queues.engine.core.time_changes import Mark, TimeChanges
from queues.models import AuditEvent, Queue
from queues.models.flow import FlowState
from queues.queries.rows import Row


class PendingWrites:
    """The part of `UnitOfWork` that turns changes into records. It holds no rows, and decides no item's state."""

    def __init__(self, queue: Queue, flow: FlowState, now: int, changed_at: int, summed: Mark) -> None:
        self.queue = queue
        self.flow = flow
        self.now = now
        # The date of its changes in the feeds: `now`, unless this machine's clock is behind. See `feed_position`.
        self.changed_at = changed_at
        self._writes: dict[Any, list[Any]] = defaultdict(list)
        self.throughput = ThroughputDelta(queue.id, now)
        self.times = TimeChanges(queue.id, summed)
        # How each row that is stored as finished was counted.
        self._stored_finishes: dict[int, Finish] = {}
        self.batches = batch_changes.BatchChanges()
        self._audit_group: audit_groups.Group | None = None

    def write(self, statement: db.Insert | db.Patch | db.Delete, record: Any) -> None:
        self._writes[statement].append(record)

    def audit(
        self,
        account_id: int | None,
        action: str,
        *,
        item_id: int | None = None,
        before: dict[str, Any] | None = None,
        after: dict[str, Any] | None = None,
        comment: str | None = None,
    ) -> None:
        old, new = (None if values is None else codec.dumps(values) for values in (before, after))
        queue = self.queue
        event = records.EventRecord(
            self.now, account_id, action, queue.name, queue.id, queue.folder_id, item_id, old, new, comment or None
        )
        if item_id and self._audit_group:
            event.part_of_id = self._audit_group.add(self.now, account_id, action, item_id)
        if action == AuditEvent.DELETED:
            event.key_hash = AuditEvent.hash_of((before or {}).get("key"))
        self.write(records.ADD_EVENTS, event)
        if action in self.flow.subscribers:
            self.announce(action, batch_id=(after or {}).get("batch"))

    @contextmanager
    def audit_together(self, key: str | None, **options: Any) -> Iterator[None]:
        """With a key, the items' events in the block are parts of one entry. The options are those of `Group`."""
        group = self._audit_group = audit_groups.Group(key, self.queue, **options) if key else None
        try:
            yield
        finally:
            self._audit_group = None
        if group:
            group.save()

    def announce(self, event: str, *, batch_id: int | None = None, count: int | None = None) -> None:
        """Add a delivery to the outbox for each subscriber to the event."""
        self._writes[notifications.ADD] += notifications.of_queue(
            self.queue.id, self.flow, event, self.now, batch_id, count
        )

    def announce_item(self, event: str, row: Row, *, is_in_doubt: bool = False) -> None:
        self._writes[notifications.ADD] += notifications.of_item(
            self.queue.id, self.flow, event, self.now, row, is_in_doubt
        )

    def _write_move(self, stored: str, state: str, moved: list[Row]) -> None:
        writes, is_failed, is_open = self._writes, state in causes.STATES, state in states.OPEN
        for row in moved:
            # Without a cause, an imported exception is not among the failures that wait for repair.
            row.cause = causes.digest(row.reason or "") if is_failed and not row.has(flags.IMPORTED) else None
            row.failure_kind = row.failure_kind if state in states.FAILED else None
            row.changed_at = self.changed_at if self.changed_at > row.updated_at else None
            row.due_at = due_times.due_at(self.queue, row) if is_open else None
        # Of the states that an item can arrive in, only this one is news.
        if self.flow.subscribers and stored != state and (stored or state == AWAITING_APPROVAL):
            is_in_doubt = state == states.EXCEPTION and self.queue.forgives_failures
            for row in moved:
                self.announce_item(events.OF_STATE.get(state, ""), row, is_in_doubt=is_in_doubt)
        item_ids = [row.item_id for row in moved]
        self.batches.count_follow_ups(moved, stored, state)
        self.times.note_move(moved, stored, state)
        changed = self._leave_finished(moved) if stored in FINISHED else moved
        if is_open:
            writes[records.CHANGE_OPEN if stored in states.OPEN else records.ADD_OPEN] += moved
            if stored in FINISHED:
                writes[records.DROP_FINISHED] += item_ids
            return
        self._stored_finishes.update(zip(item_ids, map(finish_of, moved), strict=True))
        self.throughput.add_finished(changed)
        if stored in FINISHED:
            writes[records.CHANGE_FINISHED] += moved
        elif stored:
            writes[records.DROP_OPEN] += item_ids
            writes[records.ADD_FINISHED] += moved
        else:
            writes[records.ADD_IMPORTED] += moved

    def _leave_finished(self, written: list[Row]) -> list[Row]:
        """For rows that are stored as finished. Returns those that were reopened, or have finished again."""
        changed = []
        for row in written:
            self.batches.uncount(row)
            if not row.is_finished:
                self.batches.reopen(row)
            finish = self._stored_finishes.pop(row.item_id)
            if finish[:2] != (row.state, row.updated_at):
                note_earlier_finish(row, finish)
                changed.append(row)
        return changed
