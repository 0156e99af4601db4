import pytest

from queues import tasks
from queues.models import AuditEvent
from queues.operations.privacy import retention
from tests.operations.imports.helpers import send, summary
from tests.operations.privacy.erasure.canaries import KEY, places, plant, stored_files
from tests.web.forms import FormPage

DAY = 86_400


def test_it_is_off_by_default(queue, clock):
    plant(queue)
    clock.shift(300 * DAY)
    retention.apply_everywhere()
    assert queue.counts() == {"completed": 1, "pending": 1}


def test_only_items_that_finished_long_enough_ago_go_and_totals_stay(make_queue, clock, monkeypatch):
    monkeypatch.setattr(retention, "STEP", 2)
    queue = make_queue(retention_days=2, manual_seconds=3600)
    job = send(queue, "Name\ndone\nfailed\ncancelled\nunknown\nrecent\npending\n")
    queue.finish(queue.take())
    queue.fail(queue.take())
    queue.bulk("cancel", keys=["cancelled"])
    queue.act(queue.take()["id"], "unlock")
    clock.shift(DAY)
    queue.finish(queue.take())
    clock.shift(DAY + 1)

    def totals():
        return queue.owner.get("/reports")["rows"], queue.owner.get(f"/batches/{job['batch']}")["counts"]

    before = totals()
    assert queue.owner.get(f"{queue.path}/retention?days=2") == {"would_delete": 3}
    retention.apply_everywhere()
    assert sorted(queue.keys()) == ["pending", "recent", "unknown"]
    assert queue.counts() == {"pending": 1, "completed": 1, "unknown": 1}
    assert totals() == before
    assert AuditEvent.objects.get(action="queue.retention_applied").after == '{"items":3}'


@pytest.mark.parametrize("deleted_by_hand", [False, True])
def test_values_leave_history_and_uploads_too(make_queue, clock, deleted_by_hand):
    queue = make_queue(retention_days=1)
    item_id = plant(queue)
    if deleted_by_hand:
        queue.owner.delete(f"/items/{item_id}")
        queue.bulk("delete", filter={})
    clock.shift(DAY + 1)
    tasks.housekeep()
    assert (places(), len(stored_files())) == (set(), 0 if deleted_by_hand else 1)


def test_an_upload_stays_while_all_of_its_items_do(make_queue, clock):
    queue = make_queue(retention_days=1)
    send(queue, "Name\nwaiting\n")
    clock.shift(2 * DAY)
    tasks.housekeep()
    assert len(stored_files()) == 1


@pytest.mark.parametrize("key_field", ["Name", ""])
def test_an_import_still_knows_the_rows_that_went(make_queue, clock, key_field):
    queue = make_queue(retention_days=1, key_field=key_field)
    send(queue, "Name\nAlder\nBirch\n")
    queue.finish(queue.take())
    queue.bulk("cancel", filter={})
    clock.shift(2 * DAY)
    retention.apply_everywhere()
    assert queue.counts() == {}
    assert summary(send(queue, "Name\nAlder\nBirch\n", duplicates="skip")) == ("done", 1, 1, 0)


@pytest.mark.parametrize("at_first", ["ever", "off"])
def test_a_key_stays_unique_for_ever(make_queue, clock, at_first):
    queue = make_queue(retention_days=1, unique_keys=at_first)
    item_id = plant(queue)
    clock.shift(2 * DAY)
    retention.apply_everywhere()
    queue.change(unique_keys="ever")
    assert queue.add(KEY) == [item_id]
    assert queue.keys() == ["innocent"]


@pytest.mark.parametrize("days", [0, -1, 10**30])
def test_a_period_out_of_range_is_refused(queue, days):
    queue.change(retention_days=days, expect=400)


def test_the_wizard_saves_a_retention_that_deletes_only_once_it_is_confirmed(queue, clock):
    plant(queue)
    clock.shift(40 * DAY)
    url = f"/queues/{queue.id}/edit/general"
    entries = dict(FormPage.open(queue.owner, url).entries) | {"retention_days": "30"}
    browser = queue.owner.browser()
    for unconfirmed in ({}, {"confirmed": "retention_days:35"}):
        assert "deletes 1 item now" in browser.post(url, entries | unconfirmed).text
        assert queue.read()["retention_days"] is None
    browser.post(url, entries | {"confirmed": "retention_days:30"})
    assert queue.read()["retention_days"] == 30
