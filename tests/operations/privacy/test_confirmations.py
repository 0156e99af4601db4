"""A change that deletes data or unmasks it is saved only once it is confirmed."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from queues.common import codec
from queues.domain.masks.masking import MASK
from queues.models import Queue
from queues.operations.privacy import retention
from queues.operations.queues import confirmations
from queues.operations.queues.queue_shapes import Settings
from tests.operations.secrets.helpers import put, read
from tests.web.forms import FormPage, step_of

DAY = 86_400
MARKED, UNMARKED = ({"name": "IBAN", "sensitive": each} for each in (True, False))


@pytest.fixture
def payments(make_queue, clock):
    queue = make_queue("Payments", fields=[MARKED], retention_days=90)
    (queue.item_id,) = queue.add({"data": {"Name": "A", "IBAN": "DE89370400440532013000"}})
    queue.finish(queue.take())
    clock.shift(40 * DAY)
    return queue


def pointers(refusal):
    assert refusal["code"] == "confirmation_needed"
    return [each["pointer"] for each in refusal["errors"]]


def test_a_refusal_names_each_change_that_is_not_confirmed_and_writes_nothing(payments, admin):
    before, events = payments.read(), admin.get("/audit")
    change = {"retention_days": 30, "fields": [UNMARKED], "secrets": ["SAP"], "version": before["version"]}
    refusal = payments.change(409, **change)
    assert pointers(refusal) == ["/retention_days", "/fields"]
    assert "after 30 days. That deletes 1 item now." in refusal["errors"][0]["detail"]
    assert '"confirm": ["delete_data", "unmask_data"]' in refusal["detail"]
    assert pointers(payments.change(409, **change, confirm=["delete_data"])) == ["/fields"]
    assert pointers(payments.change(409, **change, confirm=["unmask_data"])) == ["/retention_days"]
    payments.change(400, **change, confirm=["everything"])
    retention.apply_everywhere()
    assert (payments.read(), admin.get("/audit")) == (before, events)
    assert payments.item(payments.item_id)["data"]["IBAN"] == MASK
    saved = payments.change(**change, confirm=["delete_data", "unmask_data"])
    assert (saved["retention_days"], saved["sensitive_fields"]) == (30, [])
    assert payments.change(**change | {"version": saved["version"]})["version"] == saved["version"]


def test_the_preview_and_the_save_ask_the_same(payments):
    for change, asked in [
        ({"retention_days": 89}, ["retention_days"]),
        ({"retention_days": 90}, []),
        ({"retention_days": 91}, []),
        ({"retention_days": None}, []),
        ({"retention_days": 36_500}, ["retention_days"]),
        ({"fields": [UNMARKED | {"name": " IBAN "}]}, ["fields"]),
        ({"fields": [{"name": "Account"}]}, []),
        ({"fields": []}, []),
        ({"fields": [UNMARKED]}, ["fields"]),
        ({"unique_keys": "ever"}, []),
        ({"unique_keys": "off"}, []),
    ]:
        found = confirmations.needed(Queue.objects.get(id=payments.id), codec.convert(change, Settings))
        assert [each.setting for each in found] == asked, change
        reply = payments.change(409 if asked else 200, **change)
        assert [each["detail"] for each in reply.get("errors", [])] == [each.detail for each in found]
    assert payments.read()["sensitive_fields"] == ["Account", "IBAN"]


def test_a_queue_that_never_held_anything_asks_nothing(make_queue):
    queue = make_queue(fields=[MARKED], retention_days=90)
    queue.change(retention_days=1, key_field="Number")
    assert queue.change(fields=[UNMARKED])["sensitive_fields"] == []
    queue.change(fields=[MARKED], approval={"when": "IBAN = DE89", "approvers": {"accounts": [queue.owner.name]}})
    assert pointers(queue.change(409, fields=[UNMARKED])) == ["/fields"]


def test_an_emptied_queue_still_asks_and_so_does_forgetting_its_keys(payments):
    payments.change(retention_days=30, confirm=["delete_data"])
    retention.apply_everywhere()
    assert payments.counts() == {}
    assert pointers(payments.change(409, retention_days=7, key_field="Number")) == ["/retention_days", "/key_field"]
    asked = step_of(payments.owner, payments.id, "general").fill(key_field="Number").press("Save")
    assert payments.read()["key_field"] == "Name"
    asked.fill(confirmed="key_field:Number").press("Save")
    assert payments.read()["key_field"] == "Number"


def test_importing_a_definition_asks_though_nothing_is_old_enough(payments, admin):
    pages, file = admin.browser(), SimpleUploadedFile("Test.json", json.dumps({"retention_days": 60}).encode())
    page = FormPage(pages, pages.post(f"/queues/{payments.id}/import", {"file": file})).press("Apply these changes")
    assert "No item is that old yet." in page.texts("#confirmations label")[0]
    assert payments.read()["retention_days"] == 90
    page.fill(confirmed="retention_days:60").press("Apply these changes")
    assert payments.read()["retention_days"] == 60


def test_a_secret_becomes_plain_only_once_that_is_confirmed(queue, admin):
    put(queue, value="first-value")
    right, wrong = (put(queue, value=each, plain=True, expect=409) for each in ("first-value", "a-guess"))
    assert right == wrong and pointers(right) == ["/plain"]
    pages, path = admin.browser(), f"/queues/{queue.id}/secrets/SAP/edit?kind=plain"
    assert "will become a plain setting" in pages.post(path, {"value": "shown"}).text
    assert read(queue) == {"name": "SAP", "value": "first-value"}
    pages.post(path, {"value": "shown", "confirmed": "plain:SAP"})
    assert read(queue, by=admin)["value"] == "shown"
    put(queue, value="changed", plain=True)
