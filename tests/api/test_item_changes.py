"""History tells who added an item, and how a bot changed its data."""

import pytest

from queues.domain.masks.masking import MASK
from queues.models import AuditEvent, Item
from tests.operations.robocorp.task import Task
from tests.queries.items.export.helpers import imported
from tests.web.forms import step_of

DATA = {"Name": "A", "Amount": 1}


def history(admin, item_id):
    return admin.get(f"/items/{item_id}/history")


@pytest.mark.parametrize("call", ["complete", "heartbeat"])
def test_a_bots_change_is_an_event(queue, admin, bot, call):
    (item_id,) = queue.add({"data": DATA})
    held = queue.take()
    for _repeat in range(2):
        queue.finish(held, call, data=DATA | {"Amount": True})
    (event,) = history(admin, item_id)["events"]
    assert (event["action"], event["account"]) == ("item.data_changed", bot.account.name)
    assert (event["before"], event["after"]["data"]["Amount"]) == ({"data": DATA}, True)
    assert "Data changed by a bot" in admin.browser().get(f"/items/{item_id}").text
    if call == "heartbeat":
        queue.finish(held)
    queue.act(item_id, "erase")
    assert "Amount" not in str(list(AuditEvent.objects.values()))


def test_the_same_data_or_a_correction_is_no_such_event(queue, admin):
    (item_id,) = queue.add({"data": {"Name": "A"}})
    queue.act(item_id, "correct", data=DATA)
    held = queue.take()
    queue.finish(held, "heartbeat", data=dict(reversed(DATA.items())), checkpoint={"step": 1})
    queue.finish(held, data=DATA, output={"done": 1})
    assert [event["action"] for event in history(admin, item_id)["events"]] == ["item.corrected"]


def test_a_sensitive_change_is_masked(make_queue, admin):
    queue = make_queue(fields=[{"name": "IBAN", "sensitive": True}])
    (item_id,) = queue.add({"data": {"Name": "A", "IBAN": "canary-1"}})
    queue.finish(queue.take(), data={"Name": "A", "IBAN": "canary-2"})
    (event,) = history(admin, item_id)["events"]
    assert event["before"] == event["after"] == {"data": {"Name": "A", "IBAN": MASK}}
    assert event["masked_changes"] == ["IBAN"]


def test_an_item_typed_in_the_wizard_names_its_author(make_queue, admin):
    draft = make_queue(draft=True)
    step_of(admin, draft.id, "items").rows("item", [{"Name": "Ken"}]).press("Next")
    assert history(admin, Item.objects.get().id)["added_by"] == admin.account.name


def test_every_way_in_names_who_added_the_item(queue, make_queue, admin, bot):
    target = make_queue("Target")
    queue.change(next_queue=target.name)
    first, _second = queue.add({"data": {"Name": "added"}}, {"data": {"Name": "input"}})
    queue.finish(queue.take(), follow_ups=[{"data": {"Name": "follow-up"}}])
    task = Task(bot, queue.name)
    task.output(task.reserve(), {"Name": "output"})
    queue.act(first, "copy", queue=target.name)
    imported(admin, target, b"Name\nimported\n", "rows.csv")
    person, robot = admin.account.name, bot.account.name

    def adders():
        return [history(admin, item.id)["added_by"] for item in Item.objects.order_by("id")]

    assert adders() == [person, person, robot, robot, person, person]
    assert "Added by" in admin.browser().get(f"/items/{first}").text
    # As version 0.1.0 left them.
    Item.objects.update(added_by=None)
    assert adders() == [None, None, robot, None, person, person]


def test_an_action_on_an_item_as_it_was_read_overwrites_nothing(queue, clock):
    (item_id,) = queue.add("a")
    read = queue.item(item_id)["updated_at"]
    clock.shift(1)
    queue.act(item_id, "correct", data={"Name": "a", "Sum": 1}, updated_at=read)
    for action, more in {"correct": {"data": {"Name": "a", "Sum": 2}}, "cancel": {}}.items():
        assert queue.act(item_id, action, expect=409, updated_at=read, **more)["code"] == "changed_meanwhile"
    assert queue.act(item_id, "cancel", expect=400, updated_at="noon")["errors"][0]["pointer"] == "/updated_at"
    assert (queue.item(item_id)["data"]["Sum"], queue.counts()) == (1, {"pending": 1})
