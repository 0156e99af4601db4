"""The attempts that have ended or changed since a time, oldest change first."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

from django.db.models.functions import Coalesce
from msgspec import Meta

from queues import db
from queues.access.authorization import Actor
from queues.common import clock
from queues.common.codec import Input
from queues.domain import states
from queues.domain.masks.masking import Masker
from queues.models import Attempt, Queue
from queues.queries import changes, item_view
from queues.queries.changes import Change, Span
from queues.queries.filtering.filters import After, FolderName, Line, accounts_named
from queues.queries.items.item_history import AttemptView
from queues.queries.runs import run_attempts

Outcome = Literal["completed", "exception", "deferred", "released", "abandoned", "expired", "unlocked"]


class AttemptFilter(Input, kw_only=True):
    queue: Annotated[Line, Meta(description="A queue's name.")] | None = None
    folder: FolderName | None = None
    bot: Annotated[Line, Meta(description="An account's name.")] | None = None
    outcome: Annotated[list[Outcome], Meta(description="Any of these outcomes.")] = []
    updated_after: After | None = None


class EndedAttempt(AttemptView, kw_only=True):
    """Its `item` and `number` identify it."""

    item: int
    key: str | None
    queue: str
    updated_at: datetime


def page(
    actor: Actor, queue_ids: Sequence[int], wanted: AttemptFilter, span: Span, limit: int
) -> changes.Page[EndedAttempt]:
    """The caller has checked that the queues may be seen."""
    sources = []
    if not wanted.outcome or states.COMPLETED in wanted.outcome:
        sources += changes.finished(states.COMPLETED, counts="lease IS NOT NULL")
    if set(wanted.outcome) != {states.COMPLETED}:
        sources.append(changes.ENDED_ATTEMPTS)
    accounts = accounts_named(wanted.bot) if wanted.bot else None
    read = partial(_read, actor, accounts, wanted.outcome)
    return changes.page(changes.merged(sources, queue_ids, span), span, limit, read)


def _read(
    actor: Actor, accounts: list[int] | None, outcomes: Sequence[str], found: list[Change]
) -> list[tuple[Change, EndedAttempt]]:
    with db.steady_plans():
        stored = _stored([change.item_id for change in found], [change.number for change in found])
    # One that has changed again since it was found has another time by now, and comes later.
    rows = {
        change: row
        for change in found
        if (row := stored.get(change[:3]))
        and (accounts is None or row["account"] in accounts)
        and (not outcomes or row["outcome"] in outcomes)
    }
    queues = Queue.objects.in_bulk({row["queue"] for row in rows.values()})
    with_reasons = defaultdict(set)
    for row in rows.values():
        if row.get("reason"):
            with_reasons[row["queue"]].add(row["item"])
    maskers: dict[int, Masker] = {}
    for queue_id, item_ids in with_reasons.items():
        maskers |= item_view.maskers(queues[queue_id], item_ids)
    runs = run_attempts.runs_of(actor, [(change.item_id, change.number) for change in rows])

    def view(change: Change, row: dict[str, Any]) -> EndedAttempt:
        reason = row.get("reason") and maskers[change.item_id].text(row["reason"])
        return EndedAttempt(
            change.number, row["account__name"], row["worker"], row["started_at"], row["ended_at"], row["outcome"],
            row.get("kind"), reason, row.get("late_outcome"), runs.get((change.item_id, change.number)),
            item=change.item_id, key=row["item__key"], queue=queues[row["queue"]].name, updated_at=row["at"],
        )  # fmt: skip

    return [(change, view(change, row)) for change, row in rows.items()]


def _stored(item_ids: list[int], numbers: list[int]) -> dict[tuple[int, ...], dict[str, Any]]:
    """By the time of the last change, the item and the number."""
    shared = "item", "item__key", "queue", "account", "account__name", "worker", "started_at"
    own = "number", "ended_at", "outcome", "kind", "reason", "late_outcome"
    ended = Attempt.objects.filter(item__in=set(item_ids), number__in=set(numbers))
    rows: list[Any] = list(ended.values(*shared, *own, at=Coalesce("changed_at", "ended_at")))
    completed = Attempt.completions().filter(item__in=set(item_ids))
    for done in completed.values(*shared, "attempts", "updated_at", at=Coalesce("changed_at", "updated_at")):
        rows.append({**done, "number": done["attempts"], "ended_at": done["updated_at"], "outcome": states.COMPLETED})
    return {(clock.from_datetime(row["at"]), row["item"], row["number"]): row for row in rows}
