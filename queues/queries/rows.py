"""An item's progress as a light struct, for code that handles thousands at a time."""

import msgspec

from queues import db
from queues.domain import flags, states


class Row(msgspec.Struct, omit_defaults=True, gc=False):
    """The columns of `models.progress.Progress`."""

    item_id: int
    queue_id: int
    state: str
    lane: int = 0
    priority: int = 0
    rank: str = ""
    attempts: int = 0
    retries: int = 0
    retry_owed: int = 0
    refunds: int = 0
    tag_count: int = 0
    updated_at: int = 0
    until: int | None = None
    due_at: int | None = None
    reason: str | None = None
    lease: int | None = None
    account_id: int | None = None
    worker: str | None = None
    started_at: int | None = None
    deadline: int | None = None
    batch_id: int | None = None
    origin_batch_id: int | None = None
    cause: int | None = None
    fingerprint: int | None = None
    flags: int | None = None
    needs_approval: int | None = None
    approved_data: int | None = None
    failure_kind: str | None = None
    assignee_id: int | None = None
    soft_deadline: int | None = None
    counted: str | None = None
    changed_at: int | None = None

    def has(self, flag: int) -> bool:
        return bool(self.flags and self.flags & flag)

    def set_flag(self, flag: int) -> None:
        self.flags = (self.flags or 0) | flag

    def clear_flag(self, flag: int) -> None:
        self.flags = (self.flags or 0) & ~flag or None

    @property
    def is_finished(self) -> bool:
        return self.state in states.FINISHED

    @property
    def last_change(self) -> int:
        """The API's `updated_at`."""
        return max(self.changed_at, self.updated_at) if self.changed_at else self.updated_at

    @property
    def any_batch_id(self) -> int | None:
        """The batch that it belongs to, as one of its own items or as a follow-up."""
        return self.batch_id or self.origin_batch_id

    @property
    def bot(self) -> str:
        return bot_name(self.account_id, self.worker)


def bot_name(account_id: int | None, worker: str | None) -> str:
    """Machines that share an account are told apart by their worker label."""
    return f"{account_id}/{worker or ''}"


WIDTH = len(Row.__struct_fields__)
_COLUMNS = {name: f'progress."{name}"' for name in Row.__struct_fields__}
# Read them with `db.query_packed`.
COLUMNS = db.packed(", ".join(_COLUMNS.values()))
# For an exception of 0.1.0. One with another reason than its last attempt's was marked by a person, and has no kind.
KIND_OF_LAST_ATTEMPT = f"""(
    SELECT coalesce(kind, '{states.SYSTEM}') FROM queues_attempt
    WHERE item_id = progress.item_id AND number = progress.attempts AND reason = progress.reason
        AND coalesce(progress.flags, 0) & {flags.IMPORTED} = 0
)"""
# What `BatchBackfill` and `FailureKindBackfill` have yet to write.
_UNWRITTEN = {
    "origin_batch_id": "(SELECT batch_id FROM queues_batchbackfill WHERE item_id = progress.item_id)",
    "failure_kind": f"""CASE WHEN progress.state = '{states.EXCEPTION}' THEN (
        SELECT {KIND_OF_LAST_ATTEMPT} FROM queues_failurekindbackfill
        WHERE queue_id = progress.queue_id AND (progress.updated_at, progress.item_id) < (before_time, before_item)
    ) END""",
}
_FINISHED = _COLUMNS | {name: f"coalesce({_COLUMNS[name]}, {sql})" for name, sql in _UNWRITTEN.items()}
FINISHED_COLUMNS = db.packed(", ".join(_FINISHED.values()))
