"""Alerts and webhooks belong to the queue, and outlast whoever saved them."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from queues import tasks
from queues.models import Role, Subscription
from queues.operations.accounts import accounts, roles
from tests.operations.accounts.helpers import audited
from tests.web.pages import visit
from tests.web.repair.helpers import open_form

LEAVING = {
    "deactivated": lambda admin, leaver: accounts.set_active(admin.actor, leaver.account, False),
    "removed": lambda admin, leaver: accounts.remove(admin.actor, leaver.account),
    "out of the role": lambda admin, leaver: accounts.update(admin.actor, leaver.account, roles=[Role.BASIC]),
    "without the permission": lambda admin, leaver: accounts.update(admin.actor, leaver.account, roles=["Team"]),
    "off the list": lambda admin, leaver: admin.patch("/queues/Invoices", {"owners": {"roles": []}}),
}


@pytest.fixture
def ken(admin, make_caller):
    ken = make_caller("ken")
    accounts.update(admin.actor, ken.account, email="ken@example.com")
    return ken


@pytest.fixture
def leaver(admin, make_caller):
    roles.create(admin.actor, "Team")
    return make_caller("leaver", "Team")


@pytest.fixture
def hook(queue, ken, leaver, subscribe):
    queue.change(owners={"accounts": ["ken"], "roles": ["Team"]})
    return subscribe(queue, "item.completed", by=leaver)


def concerns(caller):
    return [(each["kind"], each["count"]) for each in caller.get("/overview")["attention"] if each["queue"]]


@pytest.mark.parametrize("how", LEAVING)
def test_it_goes_on_and_owners_are_told_until_one_reviews_it(
    how, admin, queue, ken, leaver, hook, receiver, background, mailoutbox
):
    tasks.housekeep()
    assert (ken.get(hook["path"])["needs_review"], concerns(ken), mailoutbox) == (False, [], [])
    LEAVING[how](admin, leaver)
    for _ in range(2):
        tasks.housekeep()
    queue.add("a")
    queue.finish(queue.take())
    background()
    assert receiver.types() == ["item.completed"]
    (mail,) = mailoutbox
    assert mail.to == ["ken@example.com"] and "ERP (leaver)" in mail.body and f"/{queue.id}/subscriptions" in mail.body
    assert ken.get(hook["path"])["needs_review"]
    assert (concerns(ken), concerns(queue.bot)) == ([("alerts_to_review", 1)], [])

    page = open_form(ken, "/overview").follow("Review alerts")
    assert page.column("State") == ["On Needs review"]
    assert not page.follow("ERP").press("Mark as reviewed").texts("#review")
    assert audited("subscription.reviewed")[0] == "ken"
    assert (ken.get(hook["path"])["needs_review"], concerns(ken)) == (False, [])


@pytest.mark.parametrize("review", [("POST", "/review", None), ("PATCH", "", {"name": "Ours"})])
def test_when_the_reviewer_leaves_too_queue_admins_are_told(admin, ken, leaver, hook, mailoutbox, review):
    accounts.update(admin.actor, admin.account, email="admin@example.com")
    LEAVING["deactivated"](admin, leaver)
    tasks.housekeep()
    assert not ken.call(review[0], hook["path"] + review[1], review[2])["needs_review"]
    tasks.housekeep()
    LEAVING["deactivated"](admin, ken)
    tasks.housekeep()
    assert [mail.to for mail in mailoutbox] == [["ken@example.com"], ["admin@example.com"]]


def test_the_mail_waits_for_the_outbox_and_the_mail_server(admin, leaver, hook, mailoutbox, monkeypatch):
    def refuse(message):
        raise ConnectionRefusedError

    LEAVING["deactivated"](admin, leaver)
    admin.post("/outbox/hold")
    tasks.housekeep()
    admin.post("/outbox/release")
    with monkeypatch.context() as patch:
        patch.setattr("django.core.mail.EmailMessage.send", refuse)
        tasks.housekeep()
    assert mailoutbox == []
    tasks.housekeep()
    assert len(mailoutbox) == 1


@pytest.mark.parametrize(("button", "stopped"), [("on", None), ("review", "by_hand")])
def test_one_that_the_first_release_stopped_waits_for_an_owner(ken, hook, button, stopped):
    Subscription.objects.update(stopped="no_right")
    assert concerns(ken) == [("alerts_to_review", 1)] and visit(ken, hook["path"]).texts("#review")
    ken.browser().post(f"{hook['path']}/{button}")
    assert (ken.get(hook["path"])["stopped"], concerns(ken)) == (stopped, [])


def test_a_list_marks_those_to_review_without_a_query_for_each(admin, queue, settings):
    def listed():
        with CaptureQueriesContext(connection) as made:
            rows = admin.get(f"{queue.path}/subscriptions")["results"]
        return [each["needs_review"] for each in rows], len(made)

    settings.EMAIL_IS_SET = True
    alert = {"kind": "email", "name": "Failures", "events": ["item.failed"], "recipients": ["a@example.com"]}
    first = admin.post(f"{queue.path}/subscriptions", alert)
    Subscription.objects.filter(id=first["id"]).update(saved_by=queue.bot.account)
    _marks, with_one = listed()
    for _ in range(3):
        admin.post(f"{queue.path}/subscriptions", alert)
    assert listed() == ([True, False, False, False], with_one)
