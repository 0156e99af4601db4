from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from queues.models import AuditEvent, Batch, FinishedItem, FollowUpCount, Item, OpenItem
from queues.operations.privacy import retention
from queues.operations.queues import queue_lifecycle
from tests.operations.robocorp.task import Task
from tests.statements import recorded_statements


def test_a_batch_settles_when_its_last_descendant_finishes(process):
    batch = process.begin("ab")
    process.pay.add("not in the batch", priority=1)
    for queue in (process.load, process.load, process.post):
        process.hand_on(queue)
    process.post.fail(process.post.take())
    read = process.read()
    assert (read["state"], read["total"], read["settled"], process.settlings()) == ("finished", 2, False, 0)
    assert process.stages() == [
        ("Load", {"completed": 2}),
        ("Post", {"completed": 1, "exception": 1}),
        ("Pay", {"pending": 1}),
    ]
    assert [name for name, _counts in process.stages(process.clerk)] == ["Load", "Post"]
    assert process.pay.keys(f"batch={batch}") == ["a"]
    assert len(process.admin.get(f"/items?batch={batch}")["results"]) == 5
    assert len(process.clerk.get(f"/items?batch={batch}")["results"]) == 4

    assert process.pay.finish(process.pay.take())["batch"] == batch
    assert process.read()["settled"] and process.settlings() == process.settlings() == 1


@pytest.mark.parametrize("stage", ["load", "post"])
def test_a_retry_puts_it_back_to_work_and_it_settles_again(process, stage):
    process.begin("a")
    queue = getattr(process, stage)
    if stage == "post":
        process.hand_on(process.load)
    failed = queue.fail(queue.take())["id"]
    assert process.settlings() == 1
    queue.act(failed, "retry")
    read = process.read()
    assert (read["settled"], read["settled_at"], process.settlings()) == (False, None, 1)
    assert (read["state"], bool(read["finished_at"])) == (("working", False) if stage == "load" else ("finished", True))
    queue.fail(queue.take())
    assert (process.settlings(), process.read()["state"]) == (2, "finished")
    queue.act(failed, "cancel")
    assert process.settlings() == 2
    assert AuditEvent.objects.filter(action="batch.finished").count() == 1


def test_an_item_that_awaits_approval_holds_it(process, make_caller):
    boss = make_caller("boss")
    process.post.change(approval={"when": "", "approvers": {"accounts": ["boss"]}})
    process.begin("a")
    waiting = process.hand_on(process.load)
    assert (process.stages()[1], process.settlings()) == (("Post", {"awaiting_approval": 1}), 0)
    boss.post(f"/items/{waiting}/reject", {"reason": "Too much"})
    assert (process.stages()[1], process.settlings()) == (("Post", {"cancelled": 1}), 1)


def test_a_late_result_with_a_follow_up_unsettles_it(process, clock):
    process.load.change(on_lease_expiry="retry")
    process.begin("a")
    held = process.load.take()
    clock.shift(1000)
    assert process.settlings() == 1
    process.hand_on(process.load, held)
    assert not process.read()["settled"]
    process.post.finish(process.post.take())
    assert process.settlings() == 2


def test_a_failure_that_a_later_stage_may_forgive_holds_it(process):
    process.post.change(pause_after_failures=3, forgive_outage_failures=True)
    process.begin("a")
    process.hand_on(process.load)
    process.post.add("other")
    process.post.fail(process.post.take())
    assert process.settlings() == 0
    process.post.finish(process.post.take())
    assert process.settlings() == 1


def test_follow_ups_in_its_own_queue_are_in_its_stage_but_not_in_its_total(process):
    process.begin("a")
    process.hand_on(process.load, queue="Load")
    assert (process.read()["state"], process.read()["total"]) == ("finished", 1)
    assert (process.stages(), process.settlings()) == ([("Load", {"pending": 1, "completed": 1})], 0)


def test_a_robocorp_output_belongs_to_it_and_inherits(process, bot):
    process.load.change(pass_on=["priority", "tags", "deadline"])
    batch = process.begin("a", priority=4, tags=["uk"], deadline="2099-01-01T00:00:00Z")
    task = Task(bot, "Load")
    lease = task.reserve()
    output = process.post.item(task.output(lease, {"Name": "a"}).removeprefix("output-"))
    task.release(lease)
    assert (output["batch"], output["priority"], output["tags"]) == (batch, 4, ["uk"])
    assert output["deadline"].startswith("2099-01-01")
    assert (process.stages()[1], process.settlings()) == (("Post", {"staged": 1}), 0)


def test_retention_keeps_a_stages_counts_and_deleting_lowers_them(process, clock):
    process.post.change(retention_days=1, confirm=["delete_data"])
    process.begin("ab")
    process.hand_on(process.load)
    second = process.hand_on(process.load)
    process.post.finish(process.post.take())
    process.post.bulk("delete", ids=[second])
    clock.shift(2 * 86_400)
    retention.apply_everywhere()
    assert (process.post.keys(), process.stages()[1], process.settlings()) == ([], ("Post", {"completed": 1}), 1)


@pytest.mark.parametrize("gone", ["load", "post"])
def test_a_stages_queue_can_be_deleted(process, gone):
    process.begin("a")
    follow_up = process.hand_on(process.load)
    queue = getattr(process, gone)
    process.admin.delete(queue.path)
    queue_lifecycle.purge_deleted()
    if gone == "post":
        assert (process.stages(), process.settlings()) == ([("Load", {"completed": 1})], 1)
    else:
        assert process.admin.browser().get(f"/items/{follow_up}").status_code == 200
        process.hand_on(process.post)
        process.pay.finish(process.pay.take())
        assert process.settlings() == 0


def test_a_batch_without_follow_ups_costs_a_bot_no_statement(queue):
    def statements(**batch):
        queue.owner.post(f"{queue.path}/items", {"items": [{"data": {"Name": name}} for name in "abc"], **batch})
        held = queue.take()
        with recorded_statements() as run:
            held = queue.take(results=[{"lease": held["lease"], "outcome": "completed"}])
        queue.finish(held)
        queue.finish(queue.take())
        return run

    statements()
    plain, in_batch = statements(), statements(batch={})
    assert len(in_batch) == len(plain)
    assert not [each for each in in_batch if "queues_batch" in each or "followupcount" in each]


def test_an_upgrade_puts_stored_follow_ups_in_their_batch(process):
    process.begin("ab")
    for queue in (process.load, process.load, process.post):
        process.hand_on(queue)
    process.post.fail(process.post.take())
    working, stages = process.batch, process.stages()
    over = process.begin("c")
    process.load.finish(process.load.take())
    retried = process.begin("d")
    process.load.act(process.load.fail(process.load.take())["id"], "retry")
    # As 0.1.0 stored them.
    Item.objects.filter(parent__isnull=False).update(batch=None)
    for model in (OpenItem, FinishedItem):
        model.objects.update(origin_batch=None)
    FollowUpCount.objects.all().delete()
    Batch.objects.update(finished_at=1, has_finished_before=False, settled_at=None)

    migration = import_module("queues.migrations.0003_data")
    for step in (migration.join_batches, migration.settle_batches):
        step(apps, connection.schema_editor())

    found = {each["id"]: each for each in process.admin.get(f"{process.load.path}/batches")["results"]}
    assert [(found[each]["state"], found[each]["settled"]) for each in (working, over, retried)] == [
        ("finished", False),
        ("finished", True),
        ("working", False),
    ]
    process.batch = working
    assert (process.stages(), process.settlings()) == (stages, 0)
    assert process.pay.finish(process.pay.take())["batch"] == working
    assert process.settlings() == 1
