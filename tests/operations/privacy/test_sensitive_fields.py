"""A field's values stay masked until an owner unmarks it."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from queues.domain.masks.masking import MASK
from tests.web.forms import step_of
from tests.web.repair.helpers import Form

IBAN = "DE89370400440532013000"
NAME, MARKED = {"name": "Name"}, {"name": "IBAN", "sensitive": True}


@pytest.fixture
def payments(make_queue):
    queue = make_queue("Payments", fields=[NAME, MARKED])
    (queue.item_id,) = queue.add({"data": {"Name": "A", "IBAN": IBAN}})
    return queue


def is_hidden(queue, admin):
    value, found = queue.item(queue.item_id)["data"]["IBAN"], admin.get(f"{queue.path}/items?q={IBAN}")["results"]
    assert (value, len(found)) in [(MASK, 0), (IBAN, 1)]
    return value == MASK


@pytest.mark.parametrize(
    ("fields", "sensitive"),
    [
        ([], ["IBAN"]),
        ([NAME, {"name": "IBAN"}], ["IBAN"]),
        ([NAME, {"name": "Account"}], ["Account", "IBAN"]),
        ([{"name": "First"}, NAME, {"name": "Account"}, {"name": "Last"}], ["Account", "IBAN"]),
        ([NAME, {"name": "Account", "sensitive": False}], ["IBAN"]),
        ([NAME, {"name": "Amount", "type": "number"}], ["IBAN"]),
    ],
)
def test_a_change_of_the_structure_keeps_the_mark(payments, queue, admin, fields, sensitive):
    assert admin.patch(payments.path, {"fields": fields})["sensitive_fields"] == sensitive
    assert is_hidden(payments, admin)
    admin.get(f"{payments.path}/items?data=IBAN~DE", expect=400)
    assert payments.act(payments.item_id, "copy", queue=queue.name, expect=409)["code"] == "less_protected"


def test_a_field_that_is_added_again_is_sensitive_and_cannot_sort(payments, admin):
    payments.change(fields=[])
    admin.patch(payments.path, {"fields": [{"name": "iban"}], "sort_fields": [{"name": "iban"}]}, expect=400)
    assert admin.patch(payments.path, {"fields": [{"name": "IBAN"}]})["fields"][0]["sensitive"]


def test_false_unmarks(payments, admin):
    payments.change(fields=[MARKED | {"sensitive": False}], confirm=["unmask_data"])
    assert not is_hidden(payments, admin)


@pytest.mark.parametrize("fields", [[], [MARKED]])
def test_unmarking_is_recorded_once(payments, admin, fields):
    payments.change(fields=fields)
    for _time in range(2):
        assert admin.post(f"{payments.path}/unmark", {"field": "IBAN"})["sensitive_fields"] == []
    assert not is_hidden(payments, admin)
    (event,) = admin.get("/audit?action=queue.field_unmarked")["results"]
    assert event["after"] == {"field": "IBAN"}


def test_a_definition_takes_no_mark_away(payments, make_queue, admin):
    test = make_queue("Test", fields=[NAME, {"name": "IBAN"}, {"name": "New"}])
    admin.patch(payments.path, admin.get(f"{test.path}/definition") | {"name": payments.name})
    assert is_hidden(payments, admin)
    older = json.dumps({"fields": [{"name": "IBAN", "sensitive": False}]}).encode()
    pages, path = admin.browser(), f"/queues/{admin.get(payments.path)['id']}/import"
    Form(pages, pages.post(path, {"file": SimpleUploadedFile("Test.json", older)})).press("Apply these changes")
    assert [(each["name"], each["sensitive"]) for each in admin.get(payments.path)["fields"]] == [("IBAN", True)]
    assert is_hidden(payments, admin)


def test_the_wizard_unmarks_only_a_field_whose_tick_is_taken_away(payments, admin):
    def step():
        return step_of(admin, payments.id, "structure")

    step().fill({"field.name": ["Name", "Account"]}).press("Save")
    assert payments.read()["sensitive_fields"] == ["Account", "IBAN"]
    step().rows("field", [{"name": "IBAN", "type": "text"}]).press("Save")
    assert payments.read()["fields"][0]["sensitive"] and is_hidden(payments, admin)
    asked = step().fill({"field.sensitive": []}).press("Save").press("Save")
    assert "“IBAN” will no longer be sensitive" in asked.texts("#confirmations label")[0]
    assert is_hidden(payments, admin)
    asked.fill(confirmed="fields:IBAN").press("Save")
    assert payments.read()["sensitive_fields"] == ["Account"]
    assert not is_hidden(payments, admin)


def test_the_wizard_lists_a_removed_field_until_it_is_unmarked(payments, admin):
    payments.change(fields=[])
    pages, path = admin.browser(), f"/queues/{admin.get(payments.path)['id']}"
    assert f"{path}/unmark?field=IBAN" in pages.get(f"{path}/edit/structure").text
    question = pages.get(f"{path}/unmark?field=IBAN")
    assert is_hidden(payments, admin)
    Form(pages, question).press("Unmark")
    assert not is_hidden(payments, admin)
    assert "Still sensitive" not in pages.get(f"{path}/edit/structure").text


def test_a_definition_with_false_unmarks_only_if_that_is_confirmed(payments, admin):
    older = admin.get(f"{payments.path}/definition") | {"fields": [MARKED | {"sensitive": False}], "max_retries": 4}
    changed = admin.patch(payments.path, older)
    assert changed["max_retries"] == 4 and is_hidden(payments, admin)
    admin.patch(payments.path, older | {"version": changed["version"]}, expect=409)
    admin.patch(payments.path, older | {"confirm": ["unmask_data"]})
    assert not is_hidden(payments, admin)
