"""A bot reports on an item after it has lost its lease, and the item has moved on."""

import pytest
from django.db.transaction import atomic, set_rollback
from django.utils import timezone

from queues.models import Item
from queues.operations import restored
from queues.operations.privacy import retention
from tests.operations.privacy.erasure.test_text_erasure import erase, find

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def queue(make_queue):
    return make_queue(max_retries=2, retry_wait_seconds=0)


@pytest.fixture
def first(queue, clock):
    """The attempt whose lease ran out, on an item that an operator then retried."""
    queue.add("a")
    attempt = queue.take()
    clock.shift(900)
    queue.claim()
    queue.act(attempt["id"], "retry")
    return attempt


def flagged(queue):
    concerns = [each for each in queue.owner.get("/overview")["attention"] if each["kind"] == "double_work"]
    keys = queue.keys("flag=double_work")
    assert sum(each["count"] for each in concerns) == len(keys)
    return keys


@pytest.mark.parametrize("call", ["complete", "heartbeat", "release"])
def test_a_late_report_takes_a_retried_item_away_from_bots(queue, first, call):
    assert queue.finish(first, call, expect=409)["code"] == "lease_lost"
    assert (queue.counts(), queue.take_keys(), flagged(queue)) == ({"unknown": 1}, [], [])


def test_a_repeat_of_the_report_does_not_overturn_the_next_decision(queue, first):
    queue.finish(first, expect=409)
    queue.act(first["id"], "retry")
    queue.finish(first, expect=409)
    assert queue.take_keys() == ["a"]


def test_it_stays_flagged_until_a_person_has_checked_it(queue, first):
    second = queue.take()
    queue.finish(first, expect=409)
    assert queue.finish(second)["flags"] == ["double_work"]
    assert flagged(queue) == ["a"]
    page = queue.owner.browser()
    assert "1 item may have been worked twice" in page.get("/overview").text
    assert "do-checked" in page.get(f"/items/{first['id']}").text

    assert queue.act(first["id"], "checked", comment="Paid once")["state"] == "completed"
    queue.finish(first, expect=409)
    assert flagged(queue) == []
    assert "do-checked" not in page.get(f"/items/{first['id']}").text
    assert queue.owner.get(f"/items/{first['id']}/history")["events"][-1]["action"] == "item.checked"


def test_no_third_bot_gets_it_without_a_person(queue, first):
    second = queue.take()
    queue.finish(first, expect=409)
    assert queue.fail(second, keep_locked=True)["state"] == "unknown"
    job = queue.bulk("retry", filter={"state": ["unknown"]})
    assert [cause["code"] for cause in job["skipped"]] == ["double_work"]
    assert queue.bulk("checked", filter={"flag": "double_work"})["applied"] == 1
    assert queue.bulk("retry", filter={"state": ["unknown"]})["applied"] == 1


@pytest.mark.parametrize("decision", ["done", "cancel"])
def test_work_that_a_person_had_settled_otherwise_is_flagged(queue, first, decision):
    queue.act(first["id"], decision)
    queue.finish(first, expect=409)
    assert flagged(queue) == ["a"]


def test_a_late_release_says_that_nothing_was_done_twice(queue, first):
    queue.take()
    queue.finish(first, "release", expect=409)
    assert flagged(queue) == []


@pytest.fixture
def doubled(queue, first):
    """The id of an item that two bots completed."""
    queue.finish(queue.take())
    queue.finish(first, expect=409)
    return first["id"]


@pytest.mark.parametrize("action", ["delete", "erase"])
def test_nobody_removes_it_before_it_is_checked(queue, doubled, action):
    assert queue.owner.delete(f"/items/{doubled}", expect=409)["code"] == "double_work"
    assert queue.act(doubled, "erase", expect=409)["code"] == "double_work"
    assert queue.owner.delete(queue.path, expect=409)["code"] == "queue_in_use"
    for confirm in (False, True):
        assert [each["code"] for each in queue.bulk(action, filter={}, confirm=confirm)["skipped"]] == ["double_work"]
    assert flagged(queue) == ["a"]
    queue.act(doubled, "checked")
    assert queue.bulk(action, filter={})["applied"] == 1


def test_retention_waits_until_it_is_checked(queue, doubled, clock):
    queue.add("b")
    queue.finish(queue.take())
    queue.change(retention_days=1, confirm=["delete_data"])
    clock.shift(2 * 86_400)
    retention.apply_everywhere()
    assert queue.keys() == flagged(queue) == ["a"]
    queue.act(doubled, "checked")
    retention.apply_everywhere()
    assert queue.keys() == []


def test_find_and_erase_says_why_it_is_left(queue, doubled):
    Item.objects.filter(id=doubled).update(data='{"Name":"a","Payee":"Zoë Canary"}')
    assert erase(queue.owner, find(queue.owner)) == ("failed", ["double_work"])


@pytest.mark.parametrize("call", ["complete", "heartbeat"])
def test_a_report_on_a_claim_that_a_restore_forgot_keeps_the_item_from_bots(queue, call, make_caller):
    ids = queue.add("a", "b")
    with atomic():
        attempt = queue.take()
        set_rollback(True)
    with atomic():
        restored.stop_everything(timezone.now())
    make_caller("stranger").post(f"/leases/{attempt['lease']}/{call}", {}, expect=404)
    assert queue.counts() == {"pending": 2}
    for _ in range(2):
        assert queue.finish(attempt, call, expect=409)["code"] == "lease_lost"
    queue.owner.post(f"{queue.path}/resume")
    assert queue.finish({"lease": f"{queue.id}-{ids[1]}-1"}, call, expect=404)["code"] == "lease_not_found"
    assert (queue.item(ids[0])["state"], queue.take_keys()) == ("unknown", ["b"])
