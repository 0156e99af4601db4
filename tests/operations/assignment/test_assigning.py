"""Who gets an item, and what they can then do."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from queues.access import authorization
from queues.common.errors import NotFound
from queues.domain.masks.masking import MASK
from queues.engine.core import action_types, transaction
from queues.operations.items import item_actions
from tests.operations.assignment.helpers import IBAN, assignments, failed, work_of
from tests.operations.logs.helpers import of_item
from tests.statements import recorded_statements


def test_only_business_exceptions_are_offered_and_the_first_to_take_one_has_it(queue, ana, ben, make_caller):
    item, broken = failed(queue), failed(queue, "INV-2", "system")
    assert work_of(ana) == work_of(ben) == ([], [item])
    assert ben.get(f"/items/{item}")["failure_kind"] == "business"
    ben.post(f"/items/{item}/retry", expect=403)
    ben.post(f"/items/{item}/assign", {"to": "Ana"}, expect=403)
    ben.post(f"/items/{broken}/take", expect=404)
    make_caller("Cy").post(f"/items/{item}/take", expect=404)

    assert ana.post(f"/items/{item}/assign", {"to": "ana"})["assignee"] == "Ana"
    assert ana.post(f"/items/{item}/take")["assignee"] == "Ana"
    assert ben.post(f"/items/{item}/assign", {"to": "Ben"}, expect=409)["code"] == "already_assigned"
    ben.post(f"/items/{item}/assign", {"to": None}, expect=404)
    ben.get(f"/items/{item}", expect=404)
    assert (work_of(ana), work_of(ben)) == (([item], []), ([], []))

    ana.post(f"/items/{item}/assign", {"to": "Ben"}, expect=403)
    assert ana.post(f"/items/{item}/assign", {"to": None})["assignee"] is None
    assert work_of(ben) == ([], [item])
    assert assignments(queue, item) == [("Ana", None, "Ana"), ("Ana", "Ana", None)]


def test_an_owner_reassigns_with_assign_but_never_with_take(queue, admin, ana):
    queue.change(business_exceptions_to={"accounts": ["Ana", "admin"]})
    ana.post(f"/items/{(item := failed(queue))}/take")
    assert admin.post(f"/items/{item}/take", expect=409)["code"] == "already_assigned"
    assert queue.act(item, "assign", to="admin")["assignee"] == "admin"


def test_an_item_stays_with_its_assignee_through_a_retry_and_a_second_failure(queue, ana, ben):
    ana.post(f"/items/{(item := failed(queue))}/take")
    ana.post(f"/items/{item}/correct", {"data": {"Name": "INV-1", "Vendor": "Acme Ltd", "IBAN": MASK}})
    assert work_of(ana) == ([], [])
    held = queue.take()
    assert (held["assignee"], held["failure_kind"], held["data"]["IBAN"]) == ("Ana", None, IBAN)
    queue.fail(held, "Still no vendor", kind="business")
    assert (work_of(ana), work_of(ben)) == (([item], []), ([], []))
    assert ana.post(f"/items/{item}/done").items() >= {"state": "completed", "assignee": "Ana"}.items()
    assert work_of(ana) == ([], [])


def test_an_assignee_cannot_bring_back_what_was_cancelled(queue, ana):
    ana.post(f"/items/{(item := failed(queue))}/take")
    queue.act(item, "cancel")
    ana.post(f"/items/{item}/retry", expect=403)
    assert ana.get(f"/items/{item}")["state"] == "cancelled"


def test_an_assignee_gets_the_history_and_files_masked_and_no_log(queue, admin, make_caller):
    cy, (item,) = make_caller("Cy"), queue.add({"data": {"Name": "INV-1", "IBAN": IBAN}})
    file = admin.http.post(f"/api/v1/items/{item}/attachments", {"file": SimpleUploadedFile("a.pdf", b"%PDF")}).json()
    held = queue.take()
    of_item(queue, held).write("Skipped INV-77\n")
    queue.fail(held, f"{IBAN} is closed", kind="business")
    queue.act(item, "correct", data={"Name": "INV-1", "IBAN": "FR7630006000011234567890189"}, comment="Phoned them")
    queue.act(item, "assign", to="Cy")

    assert cy.send("GET", f"/attachments/{file['id']}/content").getvalue() == b"%PDF"
    cy.post(f"/items/{item}/comment", {"comment": "Mine"})
    history = cy.get(f"/items/{item}/history")
    assert [each["comment"] for each in history["events"] if each["comment"]] == ["Phoned them", "Mine"]
    assert history["attempts"][0]["reason"] == f"{MASK} is closed"
    page = cy.browser().get(f"/items/{item}").text
    for shown in (str(history), str(cy.get(f"/items/{item}")), page):
        assert not any(hidden in shown for hidden in (IBAN, "FR763", "INV-77"))
    assert "INV-77" in admin.browser().get(f"/items/{item}").text

    for call in ("hold", "tag", "priority", "erase", "copy", "attachments", "reveal"):
        cy.post(f"/items/{item}/{call}", {}, expect=403)
    for path in (f"/items/{item}", f"/attachments/{file['id']}"):
        cy.delete(path, expect=403)
    cy.get(f"/items/{item}/attempts/1/log", expect=403)

    queue.act(item, "assign", to=None)
    cy.get(f"/attachments/{file['id']}", expect=404)


def test_a_right_that_is_lost_while_waiting_for_the_lock_does_not_count(queue, ana, monkeypatch):
    ana.post(f"/items/{(item := failed(queue))}/take")
    run = transaction.run

    def after_a_reassignment(work):
        monkeypatch.undo()
        queue.act(item, "assign", to="Ben")
        return run(work)

    monkeypatch.setattr(transaction, "run", after_a_reassignment)
    with pytest.raises(NotFound, match=authorization.item_not_found().detail):
        item_actions.act(ana.actor, item, action_types.MarkDone())
    assert queue.item(item)["state"] == "exception"


def test_only_a_person_who_can_work_is_assigned(queue, ana):
    item = failed(queue)
    ana.account.roles.clear()
    for name, cause in {"nobody": "no account", "": "no account", "bot-1": "is a bot", "Ana": "no role"}.items():
        (error,) = queue.act(item, "assign", to=name, expect=400)["errors"]
        assert error["pointer"] == "/to" and cause in error["detail"]
    queue.act(item, "assign", expect=400)
    assert "is a bot" in queue.change(business_exceptions_to={"accounts": ["bot-1"]}, expect=400)["detail"]
    assert queue.read()["business_exceptions_to"] == {"accounts": ["Ana"], "roles": ["Clerks"]}
    assert work_of(ana) == ([], [])


def test_many_are_assigned_at_once_and_lists_filter_by_assignee_and_kind(queue, admin, ana):
    first, second, _broken = failed(queue, "a"), failed(queue, "b"), failed(queue, "c", "system")
    queue.act(queue.add("marked")[0], "exception", reason="Not ours")
    assert queue.bulk({"action": "assign", "to": "Ana"}, filter={"failure_kind": "business"})["applied"] == 2
    assert work_of(ana) == ([first, second], [])
    ana.post(f"/items/{second}/retry")
    assert queue.keys("assignee=ana") == queue.keys("has_assignee=true") == ["a", "b"]
    assert queue.keys("assignee=Ben") == queue.keys("assignee=nobody") == []
    assert queue.keys("has_assignee=false") == ["c", "marked"]
    assert (queue.keys("failure_kind=business"), queue.keys("failure_kind=system")) == (["a"], ["c"])
    assert [item["key"] for item in admin.get("/items?assignee=Ana&state=pending")["results"]] == ["b"]
    assert ana.get("/items?assignee=Ana")["results"] == []
    queue.bulk({"action": "assign", "to": None}, filter={"assignee": "Ana"})
    assert queue.keys("has_assignee=true") == []


def test_a_claim_and_a_result_ask_nothing_about_assignment(queue):
    queue.add("a", "b")
    with recorded_statements() as statements:
        queue.fail(queue.take(), kind="business")
        queue.finish(queue.take())
    assert not [each for each in statements if "poolmember" in each or 'FROM "queues_account"' in each]
