"""Get Next Item."""

import math
from datetime import datetime
from typing import Annotated

from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from queues import access, clock, item_view, rows, structure, tag_filter, text, waiting
from queues.access import Actor, Right
from queues.engine import (
    add,
    admission,
    latch,
    leases,
    passes,
    probes,
    receipts,
    results,
    timers,
    transaction,
)
from queues.engine.ledger import Ledger
from queues.engine.pick import Wanted, pick
from queues.engine.requests import Claim
from queues.errors import Conflict, Problem
from queues.item_view import Contents
from queues.rows import Row

Picked = list[tuple[Row, Contents]]

# New work may arrive at any moment, so an idle bot is never told to stay away for long.
_IDLE_SECONDS = 5
_CLOSED_SECONDS = 60
_REASONS = "empty, paused, below_threshold, deferred, retry_waiting, no_match, limit_reached, outage or suspended"


class ClaimedItem(item_view.ItemView):
    lease: str
    lease_expires_at: datetime


class Claimed(Struct):
    items: list[ClaimedItem]
    results: list[results.Verdict]
    reason: Annotated[str | None, Meta(description=f"Why nothing was handed out: {_REASONS}.")]
    retry_after: Annotated[int | None, Meta(description="Seconds to wait before the next claim.")]


def claim(actor: Actor, source: access.QueueAccess, request: Claim, key: receipts.RequestKey | None = None) -> Claimed:
    source.require(Right.WORK)
    wanted = _wanted(request)
    worker = text.storable(request.worker) if request.worker else None

    def work(txn: transaction.Transaction) -> tuple[Ledger, Picked, Claimed]:
        earlier = receipts.recall(key)
        ledger = txn.enter(source.id)
        add.refuse_draft(ledger.queue)
        if ledger.has_due:
            ledger.require_alone()
        reply = Claimed([], results.settle_all(txn, actor, source.id, request.results), None, None)
        if earlier:
            return ledger, _still_held(ledger, actor, *earlier), reply
        if ledger.has_due:
            timers.apply_due(ledger)
        if request.count == 0:
            return ledger, [], reply
        picked = _hand_out(ledger, actor, worker, request.count, wanted)
        if not picked and passes.open_if_due(ledger):
            picked = _hand_out(ledger, actor, worker, request.count, wanted)
        if not picked:
            reply.reason, reply.retry_after = _explain(ledger, rows.bot_name(actor.id, worker), wanted)
        elif key:
            receipts.keep(key, [picked[0][0].lease, [row.item_id for row, _contents in picked]])
        return ledger, picked, reply

    # The reply is built after the commit, while other bots already have their turn.
    ledger, picked, reply = transaction.run(work)
    for row, contents in picked:
        lease = leases.name_of(row), clock.to_datetime(row.until or 0)
        reply.items.append(item_view.build(ClaimedItem, ledger.queue, row, contents, ledger.now, *lease))
    return reply


def _wanted(request: Claim) -> Wanted:
    try:
        tags = tuple(tag_filter.parse(request.tag_filter)) if request.tag_filter else ()
    except Problem as problem:
        raise problem.under("tag_filter") from None
    return Wanted(structure.normal_key(text.storable(request.key)) if request.key else None, tags)


def _hand_out(ledger: Ledger, actor: Actor, worker: str | None, count: int, wanted: Wanted) -> Picked:
    count = min(count, admission.room(ledger))
    if not count:
        return []
    bot = rows.bot_name(actor.id, worker)
    stop = probes.stop_for(ledger, bot)
    if stop is None:
        picked = pick(ledger, count, wanted)
    elif probes.is_turn(ledger, stop, bot):
        picked = pick(ledger, 1, wanted, after_id=stop.probed_item) or pick(ledger, 1, wanted, after_id=0)
    else:
        return []
    if picked:
        leases.begin(ledger, [row for row, _contents in picked], actor.id, worker, leases.new_secret())
        if stop:
            probes.note(ledger, stop, picked[0][0])
    return picked


def _explain(ledger: Ledger, bot: str, wanted: Wanted) -> tuple[str, int]:
    latch.review(ledger)
    wait = waiting.why(ledger.queue, ledger.flow, ledger.counts(), ledger.now, bot)
    if wait is None:
        # With no filter, other claims were taking the last items at this very moment.
        return ("empty", 1) if wanted == Wanted() else ("no_match", _IDLE_SECONDS)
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
