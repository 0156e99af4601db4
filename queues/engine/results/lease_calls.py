"""One call on one lease: a result or a heartbeat."""

from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from queues.access import authorization
from queues.access.authorization import Actor, Right
from queues.common import clock
from queues.common.errors import Forbidden, NotFound, Problem
from queues.domain import states
from queues.engine.core import grouped_calls, transaction
from queues.engine.core.grouped_calls import Call
from queues.engine.core.requests import Heartbeat, Report
from queues.engine.core.unit_of_work import ReadAhead, UnitOfWork, read_contents
from queues.engine.enqueue.add import AddedItem
from queues.engine.privacy import secret_masks
from queues.engine.results import edits, late_results
from queues.engine.results.settle import Settled, settle
from queues.engine.rules import leases, timers
from queues.engine.rules.leases import Lease
from queues.models import Attempt, OpenItem
from queues.queries import item_view
from queues.queries.rows import Row

_changed_parts = attrgetter(*Heartbeat.__struct_fields__)


class LeaseReply(item_view.ItemView):
    """`lease` is there only when `keep_locked` has begun a new attempt."""

    lease_expires_at: datetime | UnsetType = UNSET
    lease: str | UnsetType = UNSET
    follow_ups: list[AddedItem] | UnsetType = UNSET


def require_consumer(actor: Actor, queue_id: int) -> None:
    try:
        authorization.queue_by_id(actor, queue_id, Right.WORK)
    except NotFound:
        raise leases.not_found() from None


def likely_queue_name(name: str) -> str:
    """The name that the lease's queue had when this process last saw it, if it has."""
    lease = leases.parse(name)
    return transaction.last_known_name(lease.queue_id) if lease else ""


def own_lease(actor: Actor, name: str) -> Lease:
    """A lease on a queue that the actor works. Whether it was ever theirs is still to be seen."""
    lease = leases.parse(name)
    if lease is None:
        raise leases.not_found()
    try:
        require_consumer(actor, lease.queue_id)
    except Forbidden:
        # Only its holder is told of the missing grant. To anyone else a lease does not exist.
        own = {"item": lease.item_id, "lease": lease.secret, "account": actor.id}
        if OpenItem.objects.filter(**own).exists() or Attempt.ended(**own):
            raise
        raise leases.not_found() from None
    return lease


class _LeaseRequest(NamedTuple):
    actor: Actor
    lease: Lease
    request: Heartbeat


def call(actor: Actor, name: str, request: Heartbeat) -> LeaseReply:
    return grouped_calls.run(prepare(actor, own_lease(actor, name), request))


def prepare(actor: Actor, lease: Lease, request: Heartbeat) -> Call:
    """The actor is known to work the lease's queue."""
    asked = _LeaseRequest(actor, lease, request)
    return Call(actor, lease.queue_id, _execute, _read_ahead, asked, [lease.item_id], grouped_calls.size_of([request]))


def _read_ahead(group: list[Call]) -> ReadAhead:
    """A call that changes the item's contents must read them afterwards."""
    changes = (value is not None for call in group for value in _changed_parts(call.request.request))
    return {} if any(changes) else read_contents([call.request.lease.item_id for call in group])


def _execute(txn: transaction.Transaction, unit: UnitOfWork, group: list[Call]) -> list[LeaseReply | Problem]:
    """A refusal is returned, since it may have left a note that must be committed."""
    calls: list[_LeaseRequest] = [each.request for each in group]
    item_ids = {each.lease.item_id for each in calls}
    if len(item_ids) < len(calls):
        raise ValueError("Each call on one item must see it as the call before has left it.")
    rows = unit.load(item_ids)
    outcomes = [_apply(txn, unit, each, rows.get(each.lease.item_id)) for each in calls]
    if unit.has_due:
        timers.apply_due(unit)
    contents = unit.contents_of([each.row.item_id for each in outcomes if isinstance(each, Settled)])
    return [
        outcome if isinstance(outcome, Problem) else _reply(unit, outcome, contents[outcome.row.item_id], each.request)
        for each, outcome in zip(calls, outcomes, strict=True)
    ]


def _apply(txn: transaction.Transaction, unit: UnitOfWork, call: _LeaseRequest, row: Row | None) -> Settled | Problem:
    actor, lease, request = call
    try:
        if isinstance(request, Report):
            return settle(txn, unit, actor, lease, row, request)
        return Settled(_renew(unit, actor, lease, row, request))
    except Problem as problem:
        return problem


def _renew(unit: UnitOfWork, actor: Actor, lease: Lease, row: Row | None, request: Heartbeat) -> Row:
    ended = None
    if row is None or not leases.is_held(row, lease.secret, actor.id):
        row, ended = late_results.ended_attempt(unit, actor.id, lease)
        if ended.outcome in states.PROVISIONAL:
            late_results.require_latest_attempt(unit, row, ended, states.LOCKED)
        if ended.outcome != states.EXPIRED:
            raise leases.lost()
    until = leases.expiry(unit, row.started_at or unit.now)
    if until <= unit.now:
        raise leases.lost()
    secrets = secret_masks.of(unit.queue, actor)
    edit = edits.check(unit, row, secret_masks.masked(secrets, request), secrets)
    if ended:
        late_results.resume(unit, row, ended, states.LOCKED)
    edits.apply(unit, row, edit)
    unit.move(row, states.LOCKED, until)
    return row


def _reply(unit: UnitOfWork, settled: Settled, contents: item_view.Contents, request: Heartbeat) -> LeaseReply:
    row, renewed = settled.row, not isinstance(request, Report)
    is_held = row.state == states.LOCKED and (renewed or settled.kept)
    reply = item_view.build(LeaseReply, unit.queue, row, contents, unit.now, plain=is_held)
    if row.until and (renewed or settled.kept):
        reply.lease_expires_at = clock.to_datetime(row.until)
    if settled.kept:
        reply.lease = leases.name_of(row)
    if settled.follow_ups:
        reply.follow_ups = settled.follow_ups
    return reply
