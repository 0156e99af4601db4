"""Reads what the engine has stored, quickly enough to do so after every step."""

import json
from collections import Counter

from queues import db
from queues.common import clock, codec
from queues.domain.filters import tag_filter
from queues.engine.claim import next_items
from queues.engine.core import transaction
from queues.models import StateCount
from queues.models.flow import decode_flow
from queues.queries import item_view, wait_reasons
from tests.attempts import ALL_ATTEMPTS
from tests.engine.model.wire import START


def item_ids(queue_id):
    return [row[0] for row in db.query("SELECT id FROM queues_item WHERE queue_id = $1 ORDER BY id", queue_id)]


def items(queue_id):
    """As the API shows them, having checked that each is stored once and that the counts are theirs."""
    ids, queue = item_ids(queue_id), transaction.current_queue(queue_id)
    tables = ("queues_openitem", "queues_finisheditem")
    sql = " UNION ALL ".join(f"SELECT item_id, state FROM {table} WHERE queue_id = $1" for table in tables)
    progress = sorted(db.query(sql, queue_id))
    assert [item_id for item_id, _state in progress] == ids
    assert Counter(StateCount.counts([queue_id])[queue_id]) == Counter(state for _id, state in progress)
    views = [item_view.build(item_view.ItemView, queue, row, contents, 0) for row, contents in item_view.read(ids)]
    return json.loads(codec.encode(views))


def ended_attempts(queue_id):
    sql = f"SELECT item_id, number, outcome, late_outcome FROM {ALL_ATTEMPTS} WHERE queue_id = $1 ORDER BY 1, 2"
    return db.query(sql, queue_id)


def waits(queue_id):
    """When each lease, deferral and retry delay ends, in the model's time."""
    found = db.query("SELECT item_id, until FROM queues_openitem WHERE queue_id = $1 AND until IS NOT NULL", queue_id)
    return {item_id: (clock.to_datetime(until) - START).total_seconds() for item_id, until in found}


def taken_keys(queue_id):
    return {row[0] for row in db.query("SELECT item_id FROM queues_takenkey WHERE queue_id = $1", queue_id)}


def claim_order(queue_id, tags):
    sql, params = next_items.statement(queue_id, 0, 1000, next_items.Wanted(tags=tuple(tag_filter.parse(tags))), None)
    return [row[0] for row in db.query_packed(sql, *params)]


def _flow(queue_id):
    return decode_flow(db.query("SELECT memory FROM queues_flow WHERE queue_id = $1", queue_id)[0][0])


def is_stopped(queue_id, account):
    guard = _flow(queue_id).guard
    return bool(guard and (guard.outage or f"{account.id}/" in guard.suspended))


def is_active(queue_id):
    flow = _flow(queue_id)
    return wait_reasons.activation(
        transaction.current_queue(queue_id), flow, StateCount.counts([queue_id])[queue_id], clock.now()
    )[0]
