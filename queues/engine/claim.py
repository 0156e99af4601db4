"""Get Next Item."""

import math
from datetime import datetime
from typing import Annotated

from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from queues import access, clock, item_view, structure, tag_filter, text, waiting
from queues.access import Actor, Right
from queues.engine import add, latch, leases, receipts, results, scouting, timers, transaction, visits
from queues.engine.handout import Picked, Taker, hand_out
from queues.engine.ledger import Ledger
from queues.engine.pick import Wanted
from queues.engine.requests import Claim
from queues.engine.visits import Visit
from queues.errors import Conflict, Problem

# New work may arrive at any moment, so an idle bot is never told to stay away for long.
_IDLE_SECONDS = 5
_CLOSED_SECONDS = 60
_REASONS = (
    "empty, paused, below_threshold, deferred, retry_waiting, no_match, limit_reached, outage, suspended "
    "or stop_requested"
)


class ClaimedItem(item_view.ItemView):
    lease: str
    lease_expires_at: datetime


class Claimed(Struct):
    items: list[ClaimedItem]
    results: list[results.Verdict]
    reason: Annotated[str | None, Meta(description=f"Why nothing was handed out: {_REASONS}.")]
    retry_after: Annotated[int | None, Meta(description="Seconds to wait before the next claim.")]


class _Asking(Struct, gc=False):
    sent: results.Sent
    taker: Taker


class _Answer(Struct, gc=False):
    ledger: Ledger
    reply: Claimed
    picked: Picked


def claim(actor: Actor, source: access.QueueAccess, request: Claim, key: receipts.RequestKey | None = None) -> Claimed:
    source.require(Right.WORK)
    taker = Taker(actor.id, text.storable(request.worker) if request.worker else None, request.count, _wanted(request))
    if taker.wanted.tags:
        taker = taker._replace(wanted=scouting.ahead(source.id, taker.wanted, request.count))
    sent = results.Sent(actor, request.results)
    visit = Visit(actor, source.id, _serve, _Asking(sent, taker), sent.item_ids(source.id), key)
    answer: _Answer = visits.make(visit, request.results, request.count)
    # The reply is built after the commit, while other bots already have their turn.
    queue, now = answer.ledger.queue, answer.ledger.now
    for row, contents in answer.picked:
        lease = leases.name_of(row), clock.to_datetime(row.until or 0)
        answer.reply.items.append(item_view.build(ClaimedItem, queue, row, contents, now, *lease, plain=True))
    return answer.reply


def _serve(txn: transaction.Transaction, ledger: Ledger, claims: list[Visit]) -> list[_Answer]:
    """Claims on one queue that arrived together: all their results are settled, and then they take items."""
    add.refuse_draft(ledger.queue)
    verdicts = results.settle_all(txn, ledger.queue.id, [each.request.sent for each in claims])
    answers = [_Answer(ledger, Claimed([], each, None, None), []) for each in verdicts]
    taking = []
    for visit, answer in zip(claims, answers, strict=True):
        taker = visit.request.taker
        if visit.earlier:
            answer.picked = _still_held(ledger, visit.actor, *visit.earlier)
        elif ledger.flow.stop_requests and waiting.is_asked_to_stop(ledger.flow, taker.bot):
            answer.reply.reason, answer.reply.retry_after = "stop_requested", _IDLE_SECONDS
        elif taker.most:
            taking.append((taker, visit.key, answer))
    if ledger.has_due:
        timers.apply_due(ledger)

    kept = []
    for (taker, key, answer), picked in zip(taking, hand_out(ledger, [each[0] for each in taking]), strict=True):
        answer.picked = picked
        if not picked:
            answer.reply.reason, answer.reply.retry_after = _explain(ledger, taker)
        elif key:
            kept.append((key, [picked[0][0].lease, [row.item_id for row, _contents in picked]]))
    receipts.keep_with(ledger, kept)
    return answers


def _wanted(request: Claim) -> Wanted:
    try:
        tags = tuple(tag_filter.parse(request.tag_filter)) if request.tag_filter else ()
    except Problem as problem:
        raise problem.under("tag_filter") from None
    return Wanted(structure.normal_key(text.storable(request.key)) if request.key else None, tags)


def _explain(ledger: Ledger, taker: Taker) -> tuple[str, int]:
    latch.review(ledger)
    wait = waiting.why(ledger.queue, ledger.flow, ledger.counts(), ledger.now, taker.bot)
    if wait is None:
        # With no filter, other claims were taking the last items at this very moment.
        return ("empty", 1) if taker.wanted == Wanted() else ("no_match", _IDLE_SECONDS)
    if wait.until is None:
        return wait.reason, 1 if wait.limit or wait.reason == "retry_waiting" else _IDLE_SECONDS
    seconds = math.ceil((wait.until - ledger.now) / clock.SECOND)
    return wait.reason, max(1, min(seconds, _CLOSED_SECONDS if wait.limit else _IDLE_SECONDS))


def _still_held(ledger: Ledger, actor: Actor, secret: int, item_ids: list[int]) -> Picked:
    ledger.flush()
    held = [
        (row, contents)
        for row, contents in item_view.read(item_ids)
        if leases.is_held(row, secret, actor.id) and (row.until or 0) > ledger.now
    ]
    if not held:
        detail = _("The items that this Idempotency-Key claimed are no longer held. Claim with a new key.")
        raise Conflict(detail, code="key_spent")
    return held
