"""The follow-ups of 0.1.0, before and after background work has written their batch."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from queues import tasks
from queues.engine.upkeep import batch_backfill
from queues.models import Batch, BatchBackfill, FinishedItem, FollowUpCount, Item, OpenItem, Queue
from queues.operations.items import bulk_actions
from queues.operations.queues import queue_lifecycle
from queues.queries.items import batch_progress


@pytest.fixture(params=[0, 1, 9], ids=["not begun", "begun", "ended"])
def upgrade(request, monkeypatch):
    monkeypatch.setattr(batch_backfill, "STEP", 1)

    def run():
        Item.objects.filter(parent__isnull=False).update(batch=None)
        for model in (OpenItem, FinishedItem):
            model.objects.update(origin_batch=None)
        FollowUpCount.objects.all().delete()
        import_module("queues.migrations.0003_data").join_batches(apps, connection.schema_editor())
        for _tick in range(request.param):
            tasks.TICK["batch_backfill"]()

    return run


def assert_ends_whole(process):
    for _tick in range(9):
        batch_backfill.catch_up()
    assert not BatchBackfill.objects.exists()
    for item in Item.objects.exclude(queue__name="Load").exclude(key="other").select_related("open", "finished"):
        assert item.batch_id == item.progress.origin_batch_id == process.batch


def test_a_finished_follow_up_that_is_retried_or_deleted_is_still_of_its_batch(process, upgrade):
    process.begin("ab")
    parents = [process.load.take(), process.load.take()]
    for parent in parents:
        process.hand_on(process.load, parent)
    retried, deleted = (process.post.fail(process.post.take())["id"] for _item in range(2))
    assert process.settlings() == 1
    upgrade()
    assert (process.stages()[1:], process.settlings()) == ([("Post", {"exception": 2})], 1)
    # Then only the upgrade knows where the follow-up came from.
    process.admin.delete(f"/items/{parents[0]['id']}")
    process.admin.delete(f"/items/{deleted}")
    process.post.act(retried, "retry")
    assert not process.read()["settled"]
    process.hand_on(process.post)
    assert (process.stages()[1:], process.settlings()) == ([("Post", {"completed": 1}), ("Pay", {"pending": 1})], 1)
    process.pay.finish(process.pay.take())
    assert process.settlings() == 2
    assert_ends_whole(process)
    assert process.settlings() == 2


def test_a_filter_by_batch_finds_every_follow_up(process, upgrade):
    process.begin("abc")
    ids = [process.hand_on(process.load) for _item in range(3)]
    process.post.fail(process.post.take())
    process.post.act(ids[2], "hold")
    process.post.add("other")
    upgrade()
    by_batch = f"items?batch={process.batch}"
    listed = process.admin.get(f"{process.post.path}/{by_batch}")["results"]
    assert [(each["id"], each["batch"]) for each in listed] == [(each, process.batch) for each in ids]
    assert len(process.admin.get(f"/{by_batch}")["results"]) == 6
    assert process.admin.get(f"{process.post.path}/report?batch={process.batch}")["total"] == 3
    batch = Batch.objects.get()
    (stages,) = batch_progress.stages(batch_progress.of([batch]), Queue.objects.all())
    assert batch_progress.stopped_ids(batch, stages, 9) == [ids[0], ids[2]]
    assert process.post.bulk("retry", filter={"batch": process.batch})["applied"] == 1


def test_a_withdrawal_reaches_every_follow_up(process, upgrade, monkeypatch):
    monkeypatch.setattr(bulk_actions, "STEP", 2)
    process.begin("abcd")
    gone = [process.hand_on(process.load) for _item in range(4)][-1]
    process.hand_on(process.post)
    process.post.add("other")
    upgrade()
    process.admin.delete(f"/items/{gone}")
    process.hand_on(process.post)
    assert process.clerk.post(f"/batches/{process.batch}/withdraw")["state"] == "done"
    assert process.stages()[1:] == [("Post", {"completed": 2, "cancelled": 1}), ("Pay", {"cancelled": 2})]
    assert process.post.take_keys() == ["other"]
    assert_ends_whole(process)


def test_a_failure_that_may_be_forgiven_keeps_the_batch_from_settling(process, upgrade):
    process.post.change(pause_after_failures=3, forgive_outage_failures=True)
    process.begin("a")
    process.hand_on(process.load)
    process.post.add("other")
    process.post.fail(process.post.take())
    upgrade()
    assert process.settlings() == 0
    process.post.finish(process.post.take())
    assert process.settlings() == 1


def test_it_ends_for_a_queue_that_was_deleted_meanwhile(process, upgrade):
    process.begin("a")
    process.hand_on(process.load)
    process.hand_on(process.post)
    upgrade()
    process.post.change(next_queue=None)
    process.admin.delete(process.pay.path)
    queue_lifecycle.purge_deleted()
    assert_ends_whole(process)
