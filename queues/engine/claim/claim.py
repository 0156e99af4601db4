"""A claim (Get Next Item): settles the results that a bot sends, and locks its next items.

`prepare` makes the call, `_execute` is its part of the transaction, and `reply_to` follows the commit.
"""

import math
from datetime import datetime
from typing import Annotated

from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from queues.access import authorization
from queues.access.authorization import Actor, Right
from queues.common import clock, limits, text
from queues.common.errors import Conflict, Problem
from queues.domain import structure
from queues.domain.filters import tag_filter
from queues.engine.claim import next_items, tag_prefilter
from queues.engine.claim.allocation import Claimant, Picked, allocate, has_item
from queues.engine.claim.next_items import Wanted
from queues.engine.core import activation_threshold, grouped_calls, idempotency, transaction
from queues.engine.core.grouped_calls import Call
from queues.engine.core.requests import Claim
from queues.engine.core.unit_of_work import ReadAhead, UnitOfWork
from queues.engine.enqueue import add
from queues.engine.results import claim_results
from queues.engine.rules import leases, timers
from queues.queries import item_view, sizes, wait_reasons

# New work may arrive at any moment, so an idle bot is never told to stay away for long.
_IDLE_SECONDS = 5
_CLOSED_SECONDS = 60
STOP_REQUESTED = "stop_requested", _IDLE_SECONDS
_REASONS = (
    "empty, paused, below_threshold, deferred, retry_waiting, no_match, limit_reached, outage, suspended "
    "or stop_requested"
)

# The queues on which this process's last claims all got their items.
_flowing: set[int] = set()


class ClaimedItem(item_view.ItemView):
    lease: str
    lease_expires_at: datetime


class Claimed(Struct):
    items: list[ClaimedItem]
    results: list[claim_results.Verdict]
    reason: Annotated[str | None, Meta(description=f"Why nothing was handed out: {_REASONS}.")]
    retry_after: Annotated[int | None, Meta(description="Seconds to wait before the next claim.")]


class _Prepared(Struct, gc=False):
    results: claim_results.SentResults
    claimant: Claimant
    peeks: bool


class _Outcome(Struct, gc=False):
    unit: UnitOfWork
    reply: Claimed
    picked: Picked
    assignees: dict[int | None, str] | None = None


def claim(
    actor: Actor, source: authorization.QueueAccess, request: Claim, key: idempotency.IdempotencyKey | None = None
) -> Claimed:
    return reply_to(grouped_calls.run(prepare(actor, source, request, key)))


def prepare(
    actor: Actor, source: authorization.QueueAccess, request: Claim, key: idempotency.IdempotencyKey | None
) -> Call:
    """Before the transaction, so that no other bot waits for it."""
    source.require(Right.WORK)
    wanted = wanted_by(request)
    if wanted.tags:
        wanted = tag_prefilter.with_candidates(source.id, wanted, request.count)
    claimant = Claimant(actor.id, worker_of(actor, request.worker), request.count, wanted, actor.run)
    results = claim_results.SentResults(actor, request.results)
    size = request.count + grouped_calls.size_of(request.results)
    prepared = _Prepared(results, claimant, request.peek)
    return Call(actor, source.id, _execute, _read_ahead, prepared, results.item_ids(source.id), size, key)


def worker_of(actor: Actor, given: str | None) -> str | None:
    """A run goes by its watcher's name, so that a stop request for the machine reaches it."""
    if actor.run:
        return actor.run.worker
    return text.storable(given) if given else None


def _read_ahead(calls: list[Call]) -> ReadAhead:
    """Only while the queue has served every claim, since other bots pass over the items that this locks."""
    claimants = [call.request.claimant for call in calls if not call.request.peeks]
    counts = [each.max_items for each in claimants if each.max_items and each.wanted == Wanted()]
    queue_id = calls[0].queue_id
    return next_items.read_ahead(queue_id, sum(counts), len(counts)) if counts and queue_id in _flowing else {}


def _execute(txn: transaction.Transaction, unit: UnitOfWork, calls: list[Call]) -> list[_Outcome]:
    """In the transaction, for all of a group's claims on one queue: their results are settled, then they get items."""
    add.refuse_draft(unit.queue)
    verdicts = claim_results.settle_all(txn, unit.queue.id, [call.request.results for call in calls])
    outcomes = [_Outcome(unit, Claimed([], each, None, None), []) for each in verdicts]

    asking, peeking = [], []
    for call, outcome in zip(calls, outcomes, strict=True):
        claimant = call.request.claimant
        if call.earlier:
            outcome.picked = _still_held(unit, call.actor, *call.earlier)
        elif wait_reasons.is_asked_to_stop(unit.flow, claimant.bot, claimant.run):
            outcome.reply.reason, outcome.reply.retry_after = STOP_REQUESTED
        elif call.request.peeks:
            peeking.append((claimant, outcome))
        elif claimant.max_items:
            asking.append((claimant, call.key, outcome))
    if unit.has_due:
        timers.apply_due(unit)

    records = []
    for (claimant, key, outcome), picked in zip(asking, allocate(unit, [each[0] for each in asking]), strict=True):
        outcome.picked = picked
        if not picked:
            outcome.reply.reason, outcome.reply.retry_after = why_nothing(unit, claimant)
        elif key:
            records.append((key, [picked[0][0].lease, [row.item_id for row, _contents in picked]]))
    for claimant, outcome in peeking:
        if not has_item(unit, claimant):
            outcome.reply.reason, outcome.reply.retry_after = why_nothing(unit, claimant)
    idempotency.store_with(unit, records)
    if not all(
        len(outcome.picked) == call.request.claimant.max_items for call, outcome in zip(calls, outcomes, strict=True)
    ):
        _flowing.discard(unit.queue.id)
    elif asking:
        _flowing.add(unit.queue.id)
    assignees = item_view.assignee_names(row for outcome in outcomes for row, _contents in outcome.picked)
    for outcome in outcomes:
        outcome.assignees = assignees
    return outcomes


def reply_to(outcome: _Outcome) -> Claimed:
    """After the commit, while the next group already runs. It asks nothing of the database."""
    queue, now = outcome.unit.queue, outcome.unit.now
    for row, contents in outcome.picked:
        lease = leases.name_of(row), clock.to_datetime(row.until or 0)
        outcome.reply.items.append(
            item_view.build(ClaimedItem, queue, row, contents, now, *lease, plain=True, assignees=outcome.assignees)
        )
    return outcome.reply


def wanted_by(request: Claim) -> Wanted:
    try:
        tags = tuple(tag_filter.parse(request.tag_filter)) if request.tag_filter else ()
    except Problem as problem:
        raise problem.under("tag_filter") from None
    return Wanted(structure.normal_key(text.storable(request.key)) if request.key else None, tags)


def why_nothing(unit: UnitOfWork, claimant: Claimant) -> tuple[str, int]:
    activation_threshold.review(unit)
    wait = wait_reasons.why(unit.queue, unit.flow, unit.counts(), unit.now, claimant.bot)
    if wait:
        return refusal(wait, unit.now)
    if claimant.wanted != Wanted():
        return "no_match", _IDLE_SECONDS
    # Other claims have the last items in hand, and may yet leave them. A bot that hears "empty" may exit.
    unit.require_exclusive()
    return "empty", 1


def refusal(wait: wait_reasons.Wait, now: int) -> tuple[str, int]:
    """A reply's `reason` and `retry_after`."""
    if wait.until is None:
        return wait.reason, 1 if wait.limit or wait.reason == "retry_waiting" else _IDLE_SECONDS
    seconds = math.ceil((wait.until - now) / clock.SECOND)
    return wait.reason, max(1, min(seconds, _CLOSED_SECONDS if wait.limit else _IDLE_SECONDS))


def _still_held(unit: UnitOfWork, actor: Actor, secret: int, item_ids: list[int]) -> Picked:
    unit.flush()
    found = unit.load(item_ids).values()
    held = [row.item_id for row in found if leases.is_held(row, secret, actor.id) and (row.until or 0) > unit.now]
    if not held:
        detail = _("The items that this Idempotency-Key claimed are no longer held. Claim with a new key.")
        raise Conflict(detail, code="key_spent")
    # There is room for all that the first reply had, even if they have been encrypted since. Only a bot that got
    # that reply can have made them larger still, with its checkpoints.
    return item_view.read(sizes.first(held, sizes.ITEM, 2 * limits.REPLY_BYTES))
