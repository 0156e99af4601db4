"""Actions on many items as one entry, keys, and the download's rows."""

from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from queues.domain.masks.masking import MASK
from queues.models import AuditEvent, BulkAction, Permission, Role, Site
from queues.operations import jobs
from queues.operations.items import audit_upgrade, bulk_actions
from queues.queries.audit.audit_log import AuditFilter
from queues.queries.audit.audit_search import Search
from tests.operations.privacy.erasure import test_text_erasure as erasing
from tests.queries.items.export.helpers import content_of, records
from tests.web.pages import visit


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(bulk_actions, "STEP", 2)


@pytest.fixture
def auditor(make_caller):
    Role.objects.create(name="Auditor", permissions=Permission.READ_AUDIT_LOG)
    return make_caller("audrey", "Auditor")


def listed(caller, query):
    return caller.get(f"/audit?{query}")["results"]


def keys(caller, query):
    return [event["key"] for event in listed(caller, query)]


def exported(caller, query, *columns):
    return [tuple(row[name] for name in columns) for row in records(content_of(caller, f"/audit/export.csv?{query}"))]


def test_a_bulk_action_is_one_entry_that_opens_to_its_items(admin, auditor, queue):
    first, *_others = queue.add(*"ABCDEF")
    queue.bulk({"action": "exception", "reason": "Order 17 is locked"}, filter={})
    queue.act(first, "retry")
    cause = admin.get(f"{queue.path}/failures")["failed"]["groups"][0]["cause"]
    queue.bulk("retry", filter={"state": ["exception"], "cause": cause})

    assert keys(admin, "action=item.retried") == list("ABCDEF")
    single, entry = listed(admin, "action=item.retried&grouped=true")
    selection = ["State: Exception", "Reason: Order # is locked"]
    assert entry["items"] == {"count": 5, "actions": ["item.retried"], "selection": selection}
    assert single["key"] == "A" and cause not in str(entry)
    assert listed(admin, "action=queue.bulk_action")[1]["after"]["filter"]["cause"] == cause
    assert keys(admin, f"part_of={entry['id']}&grouped=true") == list("BCDEF")
    assert listed(auditor, "grouped=true")[-1]["items"] == {"count": 5, "actions": ["item.retried"], "selection": []}

    page = visit(admin, "/audit")
    assert page.column("Item")[:3] == ["5 items", "A", "6 items"]
    assert page.column("Action")[0] == "Retried Invoices · Bulk action"
    assert page.column("What changed")[0] == f"Selection After {' '.join(selection)}"
    assert visit(admin, page.link("5 items")).column("Item") == ["5 items", *"FEDCB"]
    assert visit(admin, "/audit?key=B").link("With other items") == page.link("5 items")
    assert ("selection", "; ".join(selection)) in exported(admin, "action=queue.bulk_action", "field", "after")


def test_each_folder_has_an_entry_for_its_own_part(admin, queue, monkeypatch):
    monkeypatch.setattr(bulk_actions, "AT_ONCE", 0)
    for name in ("Old", "New"):
        admin.post("/folders", {"name": name}, expect=201)
    queue.change(folder="Old")
    queue.add(*"ABC")
    job_id = queue.bulk("hold", filter={})["id"]
    bulk_actions.step(job_id)
    queue.change(folder="New")
    bulk_actions.step(job_id)
    old, new = (listed(admin, f"folder={name}&action=item.held&grouped=true") for name in ("Old", "New"))
    assert [entry["items"]["count"] for entry in old + new] == [2, 1]
    assert visit(admin, f"/audit?folder=New&part_of={old[0]['id']}").rows == []


def test_a_decision_on_several_items_is_one_entry(admin, make_queue):
    queue = make_queue(approval={"approvers": {"accounts": ["admin"]}})
    items = [{"id": each} for each in queue.add("A", "B")]
    admin.post("/approvals", {"do": {"action": "reject", "reason": "Late"}, "items": items})
    (entry,) = listed(admin, "action=item.rejected&grouped=true")
    assert (entry["action"], entry["items"]["count"]) == ("queue.items_changed", 2)


def test_a_key_is_compared_as_its_queue_does_and_only_where_it_may_be_seen(admin, auditor, make_queue):
    texts, numbers = make_queue(), make_queue("Sums", fields=[{"name": "Name", "type": "number"}])
    kept, deleted = texts.add("1.5", "INV 1")
    (number,) = numbers.add({"data": {"Name": 1.5}})
    texts.bulk("hold", filter={})
    for item_id in (deleted, number):
        admin.delete(f"/items/{item_id}")

    def items(caller, key):
        return [event["item"] for event in listed(caller, f"key={key}")]

    assert (items(admin, "1.5"), items(admin, "1.50")) == ([kept, number], [number])
    assert keys(admin, "key= INV  1") == ["INV 1", "INV 1"]
    assert items(admin, f"1.5&item={kept}") == items(admin, "1.5&subject=Invoices") == [kept]
    assert items(admin, "inv 1") == items(admin, " ") == items(auditor, "1.5") == items(auditor, "INV 1") == []
    assert set(keys(auditor, "action=item.")) == {None}


def test_an_erased_key_is_neither_found_nor_shown(admin, queue):
    deleted, *_others = queue.add("Zoë Canary", "Zoë Canary 2", "Zoë Canary 3", "Ken")
    queue.bulk("hold", filter={})
    admin.delete(f"/items/{deleted}")
    erasing.erase(admin, erasing.find(admin))
    assert listed(admin, "key=Zoë Canary") == []
    assert not AuditEvent.objects.filter(key_hash__gt=0).exists()
    assert exported(admin, "action=item.held", "key", "withheld") == [("Ken", ""), *[("", "removed")] * 3]
    (entry,) = listed(admin, "action=item.erased&grouped=true")
    assert (entry["action"], entry["items"]["count"]) == ("queue.text_erased", 2)


def test_the_download_has_a_row_for_each_changed_field(admin, auditor, make_queue):
    queue = make_queue(fields=[{"name": "IBAN", "sensitive": True}])
    data = {"Name": "Ken", "IBAN": "DE89370400440532013000", "Sum": 1, "Town": "Kobe", "Note": "x"}
    (item_id,) = queue.add({"data": data})
    del data["Note"]
    queue.act(item_id, "correct", data=data | {"IBAN": "DE02120300000000202051", "Sum": True})
    columns = "key", "field", "before", "after", "withheld"
    assert exported(admin, "action=item.", *columns) == [
        ("Ken", "data.IBAN", MASK, MASK, "masked"),
        ("Ken", "data.Sum", "1", "true", ""),
        ("Ken", "data.Note", "x", "", ""),
    ]
    assert exported(auditor, "action=item.", *columns) == [("", "", "", "", "no_access")]
    assert "Values are withheld" in visit(auditor, "/audit").column("What changed")[0]


def test_earlier_events_are_grouped_where_that_is_sure(admin, queue, monkeypatch):
    monkeypatch.setattr(bulk_actions, "AT_ONCE", 0)
    *_many, alone, deleted = queue.add(*"ABCDEFG")

    def start(action, **choice):
        return queue.bulk(action, **choice)["id"]

    def finish():
        for job in BulkAction.objects.order_by("id"):
            jobs.in_steps(partial(bulk_actions.step, job.id))

    bulk_actions.step(start("hold", keys=list("ABCD")))
    queue.act(alone, "hold")
    finish()
    start("resume", keys=list("ABC"))
    finish()
    start("cancel", keys=list("AB"))
    start("cancel", keys=list("CD"))
    finish()
    admin.delete(f"/items/{deleted}")
    AuditEvent.objects.update(part_of=None, group_key=None, part_count=None, part_actions=None, key_hash=None)

    for _again in range(2):
        audit_upgrade.catch_up()
    entries = listed(admin, "grouped=true")
    assert [each["items"]["count"] for each in entries if each["items"]] == [4, 3, None, None]
    assert [each["key"] for each in entries if each["item"]] == list("FABCDG")
    assert keys(admin, "key=G") == ["G"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL scans a small table")
def test_no_list_steps_over_the_parts_of_an_entry(admin, queue):
    admin.post("/folders", {"name": "Finance"}, expect=201)
    queue.add("A", "B")
    queue.bulk("hold", filter={})
    entry_id = AuditEvent.objects.get(action=AuditEvent.BULK_ACTION).id
    for parts in ({}, {"account": "admin"}, {"subject": "Invoices"}, {"folder": "Finance"}, {"part_of": entry_id}):
        search = Search(admin.actor, AuditFilter(action="item.", **parts), Site.zone(), grouped=True)
        with CaptureQueriesContext(connection) as asked:
            search.ids(None, 50)
        plan = connection.cursor().execute(f"EXPLAIN QUERY PLAN {asked[-1]['sql']}").fetchall()
        reads = [step[3] for step in plan if "queues_auditevent" in step[3]]
        assert reads and all("audit_entry_by_" in read or "audit_by_entry" in read for read in reads), reads


def test_an_imports_count_of_added_rows_is_not_worded_as_a_time(admin, queue):
    AuditEvent.record(None, "batch.imported", "Invoices", queue_id=queue.id, after={"added": 3})
    page = admin.browser().get("/audit?action=batch.", headers={"Accept-Language": "ja"}).text
    assert "追加済み" in page and "追加日時" not in page


def test_the_download_says_when_a_selections_reason_is_masked(admin, make_queue):
    queue = make_queue(fields=[{"name": "IBAN", "sensitive": True}])
    queue.add({"data": {"Name": "Ken", "IBAN": "DE89370400440532013000"}})
    queue.fail(queue.take(), "No bank for DE89370400440532013000", kind="business")
    queue.bulk("retry", filter={"cause": admin.get(f"{queue.path}/failures")["failed"]["groups"][0]["cause"]})
    rows = exported(admin, "action=queue.bulk_action", "field", "after", "withheld")
    assert [row for row in rows if row[2]] == [("selection", f"Reason: No bank for {MASK}", "masked")]
