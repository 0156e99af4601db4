"""Long jobs take fewer items a step when those are large or have many tags, and still reach them all."""

import pytest

from queues import db
from queues.engine.core import records, transaction
from queues.engine.privacy import deletion, reencryption
from queues.engine.rules import timers
from queues.engine.upkeep import queue_upkeep
from queues.models import BulkAction, Item, Reencryption
from queues.operations import jobs
from queues.operations.items import bulk_actions
from queues.operations.privacy import retention
from queues.operations.queues import queue_lifecycle
from queues.queries import sizes

TAGS = [f"t{number}" for number in range(10)]


@pytest.fixture(params=[{"data": {"Text": "x" * 5_000}}, {"data": {}, "tags": TAGS}], ids=["bytes", "tags"])
def ids(request, queue, monkeypatch):
    """Six items, of which two make a step."""
    monkeypatch.setattr(sizes, "STEP_BYTES", 25_000)
    return queue.add(*(request.param | {"data": request.param["data"] | {"Name": f"K{n}"}} for n in range(6)))


@pytest.fixture
def deleted(monkeypatch):
    """The number of items that each step has deleted."""
    counts, delete = [], deletion._delete_items
    monkeypatch.setattr(deletion, "_delete_items", lambda queue, ids: (counts.append(len(ids)), delete(queue, ids)))
    return counts


@pytest.mark.parametrize("action", ["delete", "erase"])
def test_a_bulk_action(queue, ids, deleted, action):
    job = queue.bulk(action, ids=ids)
    assert (job["state"], deleted, queue.counts()) == ("done", [2, 2, 2], {})


def test_a_request_leaves_a_bulk_action_of_many_steps_to_a_worker(queue, ids, deleted, monkeypatch):
    monkeypatch.setattr(bulk_actions, "_SPARE_STEPS", 0)
    assert (queue.bulk("delete", ids=ids)["state"], deleted) == ("running", [2])
    ((job_id, turn),) = jobs.take_waiting(BulkAction)
    bulk_actions.run(job_id, turn)
    assert (BulkAction.objects.get().applied, queue.counts()) == (6, {})


def test_retention(clock, queue, ids, deleted):
    queue.change(retention_days=1, confirm=["delete_data"])
    for item in queue.claim(count=6)["items"]:
        queue.finish(item)
    clock.shift(2 * 86_400)
    retention.apply_everywhere()
    assert (deleted, queue.counts()) == ([2, 2, 2], {})


def test_a_deleted_queue(queue, ids, deleted):
    queue.owner.delete(queue.path)
    queue_lifecycle.purge_deleted()
    assert (deleted[:3], Item.objects.count()) == ([2, 2, 2], 0)


def test_masking(queue, ids):
    queue.change(fields=[{"name": "Name", "type": "text"}, {"name": "IBAN", "type": "text", "sensitive": True}])
    job = Reencryption.objects.get()
    assert job.items_done == 2
    while job.stage == Reencryption.Stage.ITEMS:
        with transaction.exclusive(queue.id) as unit:
            reencryption.step(unit, job)
    assert job.items_done == 6


def test_timers_and_an_approval_rule(clock, queue, monkeypatch):
    monkeypatch.setattr(sizes, "STEP_BYTES", 25_000)
    queue.add(*"ABCDE", tags=TAGS, defer_until={"seconds": 5})
    clock.shift(10)
    with transaction.exclusive(queue.id) as unit:
        assert timers.apply_due(unit)
        assert unit.counts()["pending"] == 2
    queue_upkeep.tick()
    assert queue.counts() == {"pending": 5}
    queue.change(approval={"approvers": {"accounts": [queue.owner.name]}})
    assert queue.counts() == {"awaiting_approval": 5}


def test_an_add_of_large_items_is_written_a_few_at_a_time(queue, monkeypatch):
    """Otherwise each connection to SQLite would hold on to many megabytes."""
    counts, write = [], db.write

    def counting(new, **how):
        counts.append(len(dict(new).get(records.ADD_ITEMS, ())))
        write(new, **how)

    monkeypatch.setattr(db, "write", counting)
    queue.add(*({"data": {"Name": key, "Text": "x" * 300_000}, "tags": ["uk"]} for key in "ABCDE"))
    assert list(filter(None, counts)) == [2, 2, 1]
    assert queue.take_keys(tag_filter="+uk") == list("ABCDE")
