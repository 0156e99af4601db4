import pytest

from queues.domain.masks.masking import MASK
from queues.operations.accounts import accounts
from tests.operations.approval.helpers import RULE, approve, invoice
from tests.queries.forecast.test_forecast import forecast, work
from tests.web.forms import step_of
from tests.web.pages import visit
from tests.web.repair.test_definitions import NAME, upload


@pytest.mark.parametrize(
    ("approval", "pointer"),
    [
        ({"when": "Amount >> 1"}, "/approval/when"),
        ({"when": f'IBAN = "{MASK}"'}, "/approval/when"),
        ({"approvers": {"accounts": []}}, "/approval/approvers"),
        ({"approvers": {"accounts": ["bot-1"]}}, "/approval/approvers/accounts"),
        ({"approvers": {"roles": ["Nobody"]}}, "/approval/approvers/roles/0"),
    ],
)
def test_a_faulty_rule_changes_nothing(queue, approval, pointer):
    assert queue.change(approval=approval, expect=400)["errors"][0]["pointer"] == pointer
    assert queue.read()["approval"] == RULE


def test_a_sensitive_field_stays_masked(queue, ann, admin):
    queue.change(approval={"when": "Amount > 12345"})
    queue.change(fields=[{"name": "Amount", "type": "number", "sensitive": True}])
    (item_id,) = queue.add(invoice(amount=98_765))
    shown = [ann.get(f"/items/{item_id}"), approve(ann, item_id), ann.get(f"/items/{item_id}/history")]
    shown += [queue.bot.get(queue.path), admin.get("/audit"), visit(ann, f"/items/{item_id}").html]
    assert "98765" not in str(shown) and "12345" not in str(shown)
    assert queue.bot.get(queue.path)["approval"]["when"] == f'Amount > "{MASK}"'
    assert queue.read()["approval"]["when"] == "Amount > 12345"


def test_the_overview_says_when_nobody_is_left_to_approve(queue, ann, admin):
    queue.change(approval={"approvers": {"accounts": ["ann"]}})
    queue.add(invoice())
    assert [each["kind"] for each in admin.get("/overview")["attention"]] == ["awaiting_approval"]
    accounts.remove(admin.actor, ann.account)
    assert "1 item waits, but the queue has no approver" in visit(admin, "/overview", follow=True).html
    assert queue.read()["approval"]["approvers"]["accounts"] == []


def test_waiting_items_count_in_the_forecast(make_queue, ann, clock):
    queue = make_queue()
    work(queue, clock)
    queue.change(approval=RULE)
    queue.add(*map(str, range(30)), deadline="2027-03-01T12:30:00Z")
    queue.add(invoice("small", 1, deadline="2027-03-01T12:35:00Z"))
    found = forecast(queue)
    assert (found["remaining"], found["awaiting_approval"], found["clear_at"]) == (31, 30, "2027-03-01T12:41:00Z")
    assert [found["deadlines"][name] for name in ("undecided", "threatened", "on_time")] == [20, 11, 0]


def test_the_rule_is_set_in_the_wizard_and_shown_in_review(make_queue, ann, admin):
    draft = make_queue(draft=True)
    page = step_of(admin, draft.id, "approval").fill(when="Amount>10000").choose("ann").press("Next")
    assert page.errors == ["Tick this box to turn the rule on, or clear the entries."]
    page = page.fill(is_on="on").press("Next")
    assert (page.step, page.texts("#approval dd")) == ("Review", ["Amount > 10000", "ann"])


def test_a_page_left_open_undoes_no_other_change(queue, admin):
    page = step_of(admin, queue.id, "approval")
    queue.change(approval={"approvers": {"accounts": ["ann"]}})
    page = page.fill(when="Amount > 5").press("Save")
    assert queue.read()["approval"] == {"when": "Amount > 5", "approvers": {"accounts": ["ann"], "roles": []}}
    assert page.fill(when="Amount >").press("Save").errors == ["Give a value to compare “Amount” with."]
    page.fill(is_on=[], when="Amount > 5").press("Save")
    assert queue.read()["approval"] is None


def test_a_definition_keeps_its_rule_without_its_approvers(queue, admin):
    definition = admin.get(f"{queue.path}/definition")
    upload(admin, definition).press("Create draft", {NAME: "Same"})
    upload(admin, definition, members=False).press("Create draft", {NAME: "Bare"})
    assert admin.get("/queues/Same")["approval"] == RULE
    assert admin.get("/queues/Bare")["approval"] == RULE | {"approvers": {"accounts": ["admin"], "roles": []}}
