"""Text that quoted a value before its field was marked."""

from queues.domain.masks.masking import MASK
from queues.models import Attempt, FinishedItem, Item, OpenItem

FIELDS = [{"name": "IBAN", "sensitive": True}]


def test_stored_statuses_and_reasons_lose_the_value(queue, admin):
    first, _second = queue.add({"data": {"Name": "A", "IBAN": "canary-1"}}, {"data": {"Name": "B", "IBAN": "canary-2"}})
    for held in (queue.take(), queue.take()):
        value = held["data"]["IBAN"]
        queue.fail(held, f"No {value}", kind="business", status=f"At {value}")
    queue.act(first, "correct", data={"Name": "A", "IBAN": "new-value"})
    queue.change(fields=FIELDS)
    assert {*Item.objects.values_list("status", flat=True)} == {f"At {MASK}"}
    for model in (Attempt, OpenItem, FinishedItem):
        assert {*model.objects.values_list("reason", flat=True)} == {f"No {MASK}"}
    assert admin.get(f"{queue.path}/items?status=At+canary-2")["results"] == []
    assert queue.take()["data"] == {"Name": "A", "IBAN": "new-value"}


def test_history_shows_that_a_masked_value_changed_and_not_the_old_one(make_queue, admin):
    queue = make_queue(fields=FIELDS)
    (item_id,) = queue.add({"data": {"Name": "A", "IBAN": "canary-1"}})
    queue.act(item_id, "comment", comment="Is canary-1 right?")
    queue.act(item_id, "correct", data={"Name": "A", "IBAN": "canary-2"})
    history = admin.get(f"/items/{item_id}/history")
    assert [event["masked_changes"] for event in history["events"]] == [[], ["IBAN"]]
    assert "canary" not in str(history)
    page = admin.browser().get(f"/items/{item_id}").text
    assert page.count(MASK) >= 4
    assert "canary" not in page


def test_a_comment_that_looks_encrypted_does_not_stop_an_erasure(queue):
    (item_id,) = queue.add({"data": {"Name": "A"}})
    queue.act(item_id, "comment", comment="~deadbeef: see the note")
    queue.act(item_id, "erase")
    assert not Item.objects.exists()
