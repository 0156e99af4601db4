from importlib import import_module
from pkgutil import iter_modules

from django.apps import apps
from django.db import connection

from queues import migrations
from queues.domain import flags
from queues.models import FinishedItem
from queues.queries.items import open_failures
from tests.engine.claim.test_query_plans import plan_of
from tests.web.pages import Page, visit


def fail(queue, *names):
    ids = queue.add(*names)
    for item in queue.claim(count=len(names))["items"]:
        queue.fail(item)
    return ids


def listed(caller):
    return {each["kind"]: each["count"] for each in caller.get("/overview")["attention"] if each["queue"]}


def acknowledge(queue, expect=None, **seen):
    return queue.owner.post(f"{queue.path}/failures/acknowledge", seen, expect=expect)


def test_last_nights_failures_stay_until_they_are_dealt_with_or_acknowledged(clock, queue, admin):
    first, second, third, _fourth = fail(queue, *"abcd")
    clock.shift(9 * 3600)
    page = visit(admin, "/overview")
    assert "4 items have failed" in page.text("#attention")
    assert "Open failures: 4" in page.text("#queues")
    assert "Failed: 0" not in page.text("#queues")
    queue.act(first, "done")
    queue.act(second, "cancel")
    assert admin.get("/overview")["queues"][0]["open_failures"] == 2

    seen = admin.get(f"{queue.path}/failures")["unacknowledged"]
    assert [acknowledge(queue, **seen)["acknowledged"] for _time in range(2)] == [2, 0]
    assert (listed(admin), queue.counts()["exception"]) == ({}, 2)
    (event,) = admin.get("/audit?action=queue.failures_acknowledged")["results"]
    assert event["after"]["items"] == 2
    assert "Failed up to" in visit(admin, "/audit").html

    queue.act(third, "retry")
    queue.fail(queue.take())
    assert listed(admin) == {"failures": 1}


def test_what_fails_while_the_page_is_read_is_not_acknowledged(clock, queue, admin, make_caller):
    viewer = make_caller("vera")
    queue.change(viewers={"accounts": ["vera"]})
    fail(queue, "a", "b")
    assert visit(viewer, "/overview").link("Acknowledge") is None
    assert visit(viewer, f"/queues/{queue.id}/failures").link("Acknowledge") is None
    assert visit(admin, f"/queues/{queue.id}/failures").link("Acknowledge")
    link = visit(admin, "/overview").link("Acknowledge")
    clock.shift(1)
    fail(queue, "c")
    assert visit(admin, link).text("main h1") == "Acknowledge 2 failures?"
    page = Page(admin.browser().post(link, {"count": 2}, follow=True))
    assert "2 failures were acknowledged." in page.html
    assert listed(admin) == {"failures": 1}
    assert visit(admin, link).text("main h1") == "Nothing to acknowledge"


def test_no_failure_hides_behind_an_earlier_time(clock, queue, admin):
    fail(queue, "a")
    seen = admin.get(f"{queue.path}/failures")["unacknowledged"]
    # As does a result that was being committed while the others were read.
    fail(queue, "b")
    assert acknowledge(queue, 409, **seen)["code"] == "changed_meanwhile"
    assert acknowledge(queue, 400, until="soon")["errors"][0]["pointer"] == "/until"
    assert acknowledge(queue, until="2999-01-01") == {"acknowledged": 2}
    clock.shift(-60)
    fail(queue, "c")
    assert "failures" in listed(admin)


def test_many_are_counted_up_to_a_limit_from_an_index_and_all_acknowledged(clock, queue, admin, monkeypatch):
    monkeypatch.setattr(open_failures, "_IN_ALL", 3)
    monkeypatch.setattr(open_failures, "_LEAST", 3)
    imported, *_others = fail(queue, *"abcdefg")
    FinishedItem.objects.filter(item=imported).update(cause=None, flags=flags.IMPORTED)
    assert "4+ items have failed" in visit(admin, "/overview").text("#attention")
    assert connection.vendor != "sqlite" or "finished_undone" in plan_of(queue, open_failures._COUNT, [queue.id, 0, 1])
    assert (acknowledge(queue), listed(admin)) == ({"acknowledged": 6}, {})


def test_a_queue_with_many_is_counted_further_when_the_others_have_few(make_queue, admin, monkeypatch):
    monkeypatch.setattr(open_failures, "_IN_ALL", 6)
    monkeypatch.setattr(open_failures, "_LEAST", 1)
    for name, items in {"A": "abcde", "B": "a", "C": "a"}.items():
        fail(make_queue(name), *items)
    assert "5 items have failed" in visit(admin, "/overview").text("#attention")


def test_an_upgrade_lists_only_the_last_weeks_failures(clock, queue, admin):
    fail(queue, "old", "older")
    clock.shift(8 * 86_400)
    fail(queue, "recent")
    modules = (import_module(f"queues.migrations.{each.name}") for each in iter_modules(migrations.__path__))
    next(filter(None, (getattr(each, "acknowledge_old_failures", None) for each in modules)))(apps, None)
    assert listed(admin) == {"failures": 1}
