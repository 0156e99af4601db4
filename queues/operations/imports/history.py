"""Importing rows with the states that they had in another control room."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from django.utils.translation import gettext as _

from queues import db
from queues.access import authorization
from queues.access.authorization import QueueAccess, Right
from queues.common import clock, codec, limits, text
from queues.common.errors import Forbidden, Invalid
from queues.domain import reasons, states
from queues.domain.masks import masking
from queues.engine.core import approval_gate
from queues.engine.core.requests import NewItem
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.enqueue import imported_history
from queues.engine.enqueue.add import AddedItem
from queues.engine.rules import batches, entries, unique_keys
from queues.engine.rules.entries import Entry, Past
from queues.models import Import, Queue
from queues.operations.imports.outcomes import Outcome
from queues.spreadsheets.cells import SourceRow
from queues.spreadsheets.columns import Column
from queues.spreadsheets.history import inner_fields, reading
from queues.spreadsheets.options import Options

# For the other server's clock.
_AHEAD = 5 * clock.MINUTE
# It gives None for a row that is no item, and raises a `Problem` for one that is invalid.
Preparer = Callable[[SourceRow], Entry | None]
_IS_COMPLETED = "SELECT 1 FROM completed WHERE form = ?"
_PROGRESS = " UNION ALL ".join(
    f"SELECT item_id, state, batch_id FROM {table} WHERE item_id {db.among('$1')}"
    for table in ("queues_openitem", "queues_finisheditem")
)


def is_owner(job: Import) -> bool:
    return Right.MANAGE in authorization.queue_by_id(authorization.actor_for(job.account), job.queue_id).rights


def require_right(target: QueueAccess, options: Options) -> None:
    if options.is_history and Right.MANAGE not in target.rights:
        raise Forbidden(_("Only an owner of the queue can import history, from a file that an owner has sent."))


def preparer(queue: Queue, mapped: Sequence[Column], options: Options) -> Preparer | None:
    """None for a table of plain columns."""
    if not reading.is_needed(mapped):
        return None
    inner = inner_fields.of(mapped, queue.structure, queue.zone, queue.is_sensitive)
    read = reading.Reader(mapped, inner, queue.key_field, queue.zone, options)
    is_history = options.is_history

    def prepare(row: SourceRow) -> Entry | None:
        if (parts := read(row)) is None:
            return None
        past = _past(queue, parts)
        others = [parts.pop("output", None), parts.pop("checkpoint", None)]
        entry = entries.prepare(queue, NewItem(**parts), others)
        if past.reason and queue.sensitive_fields:
            past.reason = queue.masker(parts["data"], others).text(past.reason)
        past.reason = past.reason and text.shortened(past.reason, limits.REASON_LENGTH)
        entry.past = past if is_history else None
        return entry

    return prepare


def _past(queue: Queue, parts: dict[str, Any]) -> Past:
    """Takes the state, the times and the reason out of `parts`."""
    past = Past(parts.pop("state"), reason=parts.pop("reason", "") or None)
    past.created_at = _checked(queue, parts.pop("created_at", None))
    past.finished_at = _checked(queue, parts.pop("finished_at", None))
    if past.state == states.UNKNOWN:
        past.reason = past.reason or reasons.IMPORTED_UNKNOWN
    elif past.state == states.DEFERRED and "defer_until" not in parts:
        past.state = states.ON_HOLD
    if "output" in parts:
        past.output = masking.refuse(codec.to_stored(parts["output"]))
    if "checkpoint" in parts:
        past.checkpoint = masking.refuse(codec.to_stored(parts["checkpoint"]))
    return past


def _checked(queue: Queue, instant: int | None) -> int | None:
    now = clock.now()
    if instant is None or 0 < instant <= now:
        return instant
    if 0 < instant < now + _AHEAD:
        return now
    detail = _("%(time)s is in the future or before 1970. Check the date order and the queue's time zone.")
    raise Invalid(detail % {"time": clock.to_datetime(instant).astimezone(queue.zone).isoformat(" ", "minutes")})


def mask(past: Past, masker: masking.Masker) -> None:
    past.output, past.checkpoint = (
        each and codec.dumps(masker.value(codec.loads(each))) for each in (past.output, past.checkpoint)
    )


def _state(entry: Entry) -> str:
    return entry.past.state if entry.past else states.PENDING


class CompletedKeys:
    """The keys of a file's completed rows, kept on disk. A row that waits may come before the one that completes it."""

    def __init__(self) -> None:
        # An empty name gives a private temporary file, which SQLite deletes itself.
        self._file = sqlite3.connect("")
        self._file.execute("CREATE TABLE completed (form TEXT PRIMARY KEY) WITHOUT ROWID")

    def note(self, queue: Queue, ready: dict[int, Entry]) -> None:
        if queue.unique_keys == Queue.UniqueKeys.EVER:
            done = [(queue.compared_key(str(e.key)),) for e in ready.values() if _state(e) == states.COMPLETED]
            self._file.executemany("INSERT OR IGNORE INTO completed VALUES (?)", done)

    def repeats(self, queue: Queue, ready: dict[int, Entry]) -> list[Outcome]:
        """The unfinished rows whose key is unique for ever, and completed."""
        if queue.unique_keys != Queue.UniqueKeys.EVER:
            return []
        return [
            Outcome(row, "duplicate", reason=_("Another row of the file has this key, and is completed."))
            for row, entry in ready.items()
            if _state(entry) not in states.FINISHED
            and self._file.execute(_IS_COMPLETED, [queue.compared_key(str(entry.key))]).fetchone()
        ]

    def close(self) -> None:
        self._file.close()


def of_known(
    job: Import, queue: Queue, ready: dict[int, Entry], known: dict[int, list[int]]
) -> tuple[dict[int, list[int]], list[Outcome]]:
    """Of the rows that seem to be in the queue, those that are, and those whose item would do their work again."""
    ids_by_key = unique_keys.items_with(queue, (str(ready[row].key) for row in known)) if queue.key_field else {}
    related = {row: ids_by_key.get(queue.compared_key(ready[row].key or "")) or ids for row, ids in known.items()}
    own, found = set(), defaultdict(str)
    for item_id, state, batch_id in db.query(_PROGRESS, db.id_list(chain.from_iterable(related.values()))):
        found[item_id] = state
        if job.batch_id and batch_id == job.batch_id:
            own.add(item_id)
    repeats, rejected = {}, []
    for row, ids in known.items():
        state, others = _state(ready[row]), {found[each]: each for each in related[row] if each not in own}
        is_news = state in (*states.FINISHED, states.UNKNOWN) and not others.keys() & {state, states.COMPLETED, ""}
        if is_news and (reason := _contradiction(state, others)):
            rejected.append(Outcome(row, "rejected", reason=reason))
        # A success is never lost to an item that failed.
        elif others and not (is_news and state == states.COMPLETED):
            repeats[row] = ids
    return repeats, rejected


def _contradiction(state: str, items: dict[str, int]) -> str | None:
    """`items` has one of the row's items for each state that they are in."""
    if state == states.COMPLETED:
        detail = _("This row is completed, but item %(id)d has its work still to do. Mark that item as done.")
        waiting = set(states.OPEN)
    else:
        detail = _("This row has been started or cancelled, but item %(id)d still waits. Hold or cancel that item.")
        waiting = set(states.OPEN) - {states.ON_HOLD, states.UNKNOWN}
    return next((detail % {"id": item_id} for now, item_id in items.items() if now in waiting), None)


def insert(unit: UnitOfWork, job: Import, new: Sequence[Entry], batch_id: int) -> list[AddedItem]:
    """Also counts them on `job`, which the caller saves."""
    items = imported_history.insert(unit, new, added_by=job.account_id, batch_id=batch_id)
    arrived = (_arrived_as(unit, entry) for entry, item in zip(new, items, strict=True) if item.new_id)
    counts = Counter(job.by_state) + Counter(arrived)
    job.by_state = {state: counts[state] for state in states.ALL if counts[state]}
    return items


def _arrived_as(unit: UnitOfWork, entry: Entry) -> str:
    if _state(entry) not in (states.PENDING, states.DEFERRED):
        return _state(entry)
    if approval_gate.matches(unit.queue, entry.data):
        return states.AWAITING_APPROVAL
    return states.DEFERRED if (entry.defer_until or 0) > unit.now else states.PENDING


def close_batch(unit: UnitOfWork, batch_id: int, by_state: dict[str, int] | None) -> None:
    """One with no work in it has finished already, and is not announced."""
    batches.close(unit, batch_id)
    if by_state is not None and by_state.keys() <= set(states.FINISHED):
        batches.finish_unannounced(unit, batch_id)
