import pytest
from django.db import transaction
from django.urls import resolve
from standardwebhooks import Webhook, WebhookVerificationError

from queues import db
from queues.domain import events
from queues.engine.core import notifications
from queues.models import Delivery
from tests.statements import recorded_statements


def test_a_queues_life_is_told_in_signed_messages_without_values(queue, subscribe, receiver, background):
    secret = subscribe(queue, *events.FOR_WEBHOOKS)["secret"]
    items = [{"data": {"Name": name, "IBAN": "private"}} for name in ("é1", "B", "C")]
    queue.owner.post(f"{queue.path}/items", {"items": items, "batch": {"name": "March"}})
    done, failed, lost = queue.claim(count=3)["items"]
    queue.finish(done, output="private", checkpoint="private")
    queue.fail(failed, "private")
    queue.finish(lost, "abandon", reason="private")
    background()
    queue.act(lost["id"], "cancel")
    background()

    for each in receiver.got:
        assert Webhook(secret).verify(each.body, each.headers) == each.json
        assert b"private" not in each.body
        assert resolve(each.json["data"]["url"].removeprefix("https://rpa.example.com").partition("?")[0])
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(each.body + b" ", each.headers)
    got = receiver.take()
    assert [each["type"] for each in got] == [
        *("queue.activated", "item.completed", "item.failed", "item.unknown", "queue.drained"),
        *("batch.finished", "batch.settled"),
    ]
    batch = got[-1]["data"]["batch"]
    assert got[0]["data"]["count"] == 3
    assert got[1]["data"] == {
        "queue": {"id": queue.id, "name": "Invoices"},
        "item": {"id": done["id"], "key": "é1", "state": "completed", "attempts": 1, "batch": batch["id"]},
        "url": f"https://rpa.example.com/items/{done['id']}",
    }
    assert (batch["name"], batch["counts"]["exception"]) == ("March", 1)


def test_a_result_that_is_rolled_back_or_repeated_adds_no_message(queue, subscribe):
    subscribe(queue, "item.completed")
    queue.add("A")
    item = queue.take()
    with transaction.atomic():
        queue.finish(item)
        assert Delivery.objects.count() == 1
        transaction.set_rollback(True)
    assert Delivery.objects.count() == 0
    queue.finish(item)
    queue.finish(item)
    assert Delivery.objects.count() == 1


def test_only_a_subscriber_costs_a_write_and_it_is_one(queue, subscribe, admin, monkeypatch):
    def outbox_writes():
        queue.add(*"ABCD")
        results = [{"lease": item["lease"], "outcome": "completed"} for item in queue.claim(count=4)["items"]]
        seen, write = [], db.write
        with monkeypatch.context() as patch, recorded_statements() as statements:
            patch.setattr(db, "write", lambda writes, **how: (seen.extend(writes), write(writes, **how)))
            queue.claim(results=results)
        assert not [sql for sql in statements if "queues_subscription" in sql]
        return [len(rows) for each, rows in seen if rows and getattr(each, "table", "") == "queues_delivery"]

    assert outbox_writes() == []
    hooks = [subscribe(queue, "item.completed") for _ in range(2)]
    assert outbox_writes() == [8]
    admin.delete(hooks[0]["path"])
    admin.patch(hooks[1]["path"], {"enabled": False})
    assert outbox_writes() == []


def test_draining_and_refilling_between_ticks_is_told(queue, subscribe, receiver, background):
    subscribe(queue, "queue.activated", "queue.drained")
    for name in "AB":
        queue.add(name)
        queue.finish(queue.take())
    background()
    assert receiver.types() == ["queue.activated", "queue.drained"] * 2


def test_activation_waits_until_bots_would_get_work(make_queue, subscribe, receiver, background, clock):
    hours = [{"days": ["mon"], "start": "13:00", "end": "17:00"}]
    queue = make_queue(reactivation_threshold=2)
    subscribe(queue, "queue.activated", "queue.drained")
    queue.add("A")
    queue.owner.post(f"{queue.path}/pause")
    queue.add("B")
    queue.change(working_hours=hours)
    queue.owner.post(f"{queue.path}/resume")
    background()
    assert receiver.types() == []
    clock.shift(3600)
    background()
    assert receiver.types() == ["queue.activated"]


def test_a_failure_that_the_guard_takes_back_is_never_told(
    make_queue, subscribe, receiver, background, clock, mailoutbox
):
    queue = make_queue(pause_after_failures=2, forgive_outage_failures=True)
    subscribe(queue, "item.failed", "outage.began", "outage.ended")
    subscribe(queue, "item.failed", kind="email")
    queue.add(*"ABCD")
    for _ in range(2):
        queue.fail(queue.take())
        background()
    clock.shift(31)
    queue.finish(queue.take())
    background()
    assert (receiver.types(), mailoutbox) == (["outage.began", "outage.ended"], [])

    clock.shift(1)
    failed = queue.take()
    queue.fail(failed)
    background()
    assert (receiver.types(), mailoutbox) == ([], [])
    clock.shift(1)
    queue.finish(queue.take())
    background()
    assert ([each["data"]["item"]["id"] for each in receiver.take()], len(mailoutbox)) == ([failed["id"]], 1)

    queue.fail(queue.take())
    background()
    assert receiver.types() == []
    clock.shift(3601)
    background()
    assert receiver.types() == ["item.failed"]


def test_a_failure_that_is_not_forgiven_is_told_at_once(make_queue, subscribe, receiver, background):
    queue = make_queue(pause_after_failures=2)
    subscribe(queue, "item.failed")
    queue.add("A", "B")
    queue.fail(queue.take())
    background()
    assert receiver.types() == ["item.failed"]


def test_possible_double_work_is_told_until_it_is_checked(queue, subscribe, receiver, background, mailoutbox):
    subscribe(queue, "item.double_work")
    subscribe(queue, "item.double_work", kind="email")
    (item_id,) = queue.add("A")
    first = queue.take()
    queue.act(item_id, "unlock")
    queue.act(item_id, "retry")
    queue.take()
    for call in ("heartbeat", "complete"):
        queue.finish(first, call, expect=409)
    background()
    assert [(each["type"], each["data"]["item"]["key"]) for each in receiver.take()] == [("item.double_work", "A")]
    assert "1 item may have been worked twice" in mailoutbox.pop().body

    queue.act(item_id, "checked")
    background()
    assert [mail.subject for mail in mailoutbox] == [
        "[Control Room] All clear. Invoices: All possible double work has been checked"
    ]


def test_forgotten_items_leave_the_log(queue, subscribe, receiver, background):
    subscribe(queue, "item.completed")
    first, second = queue.add("A", "B")
    for item in queue.claim(count=2)["items"]:
        queue.finish(item)
    background()
    notifications.forget_items([first])
    assert list(Delivery.objects.values_list("item", flat=True)) == [second]
