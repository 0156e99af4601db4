from importlib import import_module

from django.db import connection
from django.db.models import F

from queues.access import authorization
from queues.engine.core import transaction
from queues.engine.core.requests import NewItem
from queues.engine.enqueue import add, outputs
from queues.models import FinishedItem, OpenItem
from tests.operations.imports.helpers import send
from tests.operations.schedules.helpers import add_schedule

HOUR = 3600


def test_an_item_retried_past_its_deadline_is_still_overdue_and_not_cancelled_again(clock, make_queue):
    following = make_queue("Next", on_deadline="cancel")
    queue = make_queue(on_deadline="cancel", pass_on=["deadline"])
    (item_id,) = queue.add("a", deadline="2027-03-01T12:01:00Z")
    clock.shift(120)
    assert queue.take_keys() == []
    queue.act(item_id, "retry")
    assert queue.owner.get(f"{queue.path}/forecast")["deadlines"]["overdue"] == 1
    queue.finish(queue.take(), follow_ups=[{"queue": "Next", "data": {"Name": "b"}}])
    assert FinishedItem.objects.get().deadline.isoformat() == "2027-03-01T12:01:00+00:00"
    assert following.take()["deadline"] == "2027-03-01T12:01:00Z"


def test_the_upgrade_puts_back_deadlines_that_a_retry_cleared(clock, make_queue):
    queue = make_queue(on_deadline="cancel")
    done, retried, _kept = queue.add("done", "retried", "kept", deadline="2027-03-01T12:01:00Z")
    queue.add("none")
    for item_id in (done, retried):
        queue.act(item_id, "cancel")
    queue.act(done, "retry")
    queue.act(retried, "correct", data={"Name": "retried", "Amount": 1})
    queue.finish(queue.take())
    FinishedItem.objects.update(deadline=None)
    OpenItem.objects.filter(item__key="retried").update(deadline=None, due_at=None)
    with connection.cursor() as cursor:
        import_module("queues.migrations.0003_data").restore_deadlines(None, cursor)
    clock.shift(120)
    assert FinishedItem.objects.get().deadline is not None
    assert queue.owner.get(f"{queue.path}/forecast")["deadlines"]["overdue"] == 2
    assert queue.take_keys() == ["retried", "none"]


def deadlines(queue):
    return {item["key"]: item["deadline"] for item in queue.owner.get(f"{queue.path}/items")["results"]}


def test_an_sla_counts_the_working_time_of_the_calendar_from_when_an_item_may_be_worked(clock, admin, make_queue):
    admin.post("/calendars", {"name": "Office", "days_off": ["2027-03-02"]})
    hours = [{"days": ["mon", "tue", "wed", "thu"], "start": "09:00", "end": "17:00"}]
    queue = make_queue(sla_seconds=6 * HOUR, working_hours=hours, calendar="Office")
    queue.add("plain")
    queue.add("own", deadline="2027-04-01T00:00:00Z")
    queue.add("deferred", defer_until="2027-03-06T00:00:00Z")
    queue.add("never", defer_until="9999-12-31")
    found = deadlines(queue)
    assert found.pop("never").startswith("2127")
    assert found == {"plain": "2027-03-03T10:00:00Z", "own": "2027-04-01T00:00:00Z", "deferred": "2027-03-08T15:00:00Z"}
    queue.change(sla_seconds=0, expect=400)


def test_an_sla_reaches_items_however_they_arrive(clock, make_queue):
    queue, source = make_queue(sla_seconds=HOUR), make_queue("Source")
    queue.add("added", deadline="2027-03-01T12:01:00Z")
    (original,) = source.add("copy", deadline="2027-03-01T12:01:00Z")
    source.act(original, "copy", queue=queue.name)
    source.act(original, "cancel")
    send(queue, "Name\nimported\n")
    history = "Name,State\nmoved in,pending\nlong done,completed\n"
    send(queue, history, caller=queue.owner, columns='{"State": {"to": "state"}}')
    queue.owner.post(f"{add_schedule(queue, data={'Name': 'scheduled'})}/run")
    source.add("parent")
    source.finish(source.take(), follow_ups=[{"queue": queue.name, "data": {"Name": "follow-up"}}])
    given = dict.fromkeys(["copy", "imported", "moved in", "scheduled", "follow-up"], "2027-03-01T13:00:00Z")
    assert deadlines(queue) == given | {"added": "2027-03-01T12:01:00Z", "long done": None}
    assert not OpenItem.objects.filter(queue=queue.id).exclude(deadline=F("item__deadline")).exists()


def test_the_sla_of_a_staged_item_starts_when_it_is_released(clock, make_queue):
    draft, source = make_queue(draft=True, sla_seconds=HOUR), make_queue("Source")
    add.stage_items(
        draft.owner.actor, authorization.queue_by_id(draft.owner.actor, draft.id), [NewItem(data={"Name": "a"})]
    )
    assert deadlines(draft) == {"a": None}
    clock.shift(2 * HOUR)
    draft.owner.post(f"{draft.path}/publish")
    (parent_id,) = source.add("parent")

    def stage(txn):
        parents, unit = txn.enter(source.id), txn.enter(draft.id)
        return outputs.stage(unit, draft.bot.account.id, {"Name": "b"}, parents, parents.load([parent_id])[parent_id])

    output_id = transaction.run(stage)
    clock.shift(HOUR)
    with transaction.exclusive(draft.id) as unit:
        outputs.release(unit, {output_id: None})
    assert deadlines(draft) == {"a": "2027-03-01T15:00:00Z", "b": "2027-03-01T16:00:00Z"}
    assert not OpenItem.objects.filter(queue=draft.id, deadline=None).exists()


def test_an_sla_cancels_neither_an_item_nor_its_follow_ups(clock, make_queue):
    following = make_queue("Next", on_deadline="cancel")
    queue = make_queue(sla_seconds=60, on_deadline="cancel", pass_on=["deadline"])
    queue.add("by the SLA")
    queue.add("own", deadline="2027-03-01T12:01:00Z")
    clock.shift(HOUR)
    queue.change(sla_seconds=None)
    item = queue.take(count=10)
    assert (item["key"], item["late"]) == ("by the SLA", True)
    own = {"queue": "Next", "data": {"Name": "own"}, "deadline": "2027-03-01T12:01:00Z"}
    queue.finish(item, follow_ups=[{"queue": "Next", "data": {"Name": "inherited"}}, own])
    assert following.take_keys() == ["inherited"]


def test_items_from_before_an_sla_keep_their_place_among_later_ones(clock, queue):
    queue.add("older")
    queue.add("next month", deadline="2027-04-01")
    clock.shift(60)
    queue.change(sla_seconds=HOUR)
    queue.add("newer")
    queue.add("urgent", deadline="2027-03-01T12:30:00Z")
    assert deadlines(queue)["older"] is None
    assert queue.take_keys() == ["urgent", "older", "newer", "next month"]


def test_sort_fields_still_decide_under_an_sla(clock, make_queue):
    queue = make_queue(sla_seconds=HOUR, fields=[{"name": "Sum", "type": "number"}], sort_fields=[{"name": "Sum"}])
    for amount in (3, 1, 4):
        (item_id,) = queue.add({"data": {"Name": str(amount), "Sum": amount}})
        clock.shift(60)
    queue.act(item_id, "correct", data={"Name": "4", "Sum": 2})
    assert queue.keys("order=claim&state=pending") == ["1", "4", "3"]
    queue.change(sort_fields=[{"name": "Sum", "descending": True}])
    assert queue.take_keys() == ["3", "4", "1"]
