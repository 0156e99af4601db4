"""Finding a text everywhere, erasing it, and looking again."""

from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from queues import tasks
from queues.common import limits
from queues.models import AuditEvent, Erasure, Finding, Import, Queue, TaskOutput, TaskRun, ValueDigest
from queues.operations import jobs
from queues.operations.privacy.text_erasure import steps
from queues.operations.privacy.text_erasure.search_text import SearchText
from queues.operations.queues import known_workers
from tests.operations.imports.helpers import send, settled, summary
from tests.operations.logs.helpers import of_item
from tests.operations.privacy.erasure.canaries import download, places, plant
from tests.operations.privacy.erasure.formats import FORMATS, file_of
from tests.operations.runs.watcher import Watcher
from tests.web.repair.helpers import open_form

AGE = [{"name": "Age", "type": "number"}]
NAME = "Zoë Canary"


class Killed(BaseException):
    pass


def work():
    for taken in jobs.take_waiting(Erasure):
        tasks.run_erasure(*taken)


def find(caller, text=NAME, **more):
    path = f"/erasures/{caller.post('/erasures', {'text': text, **more}, expect=202)['id']}"
    work()
    return path


def listed(caller, path):
    return caller.get(f"{path}/places?limit=1000")["results"]


def erase(caller, path, **choice):
    caller.post(f"{path}/confirm", choice)
    work()
    job = caller.get(path)
    return job["state"], [place["code"] for place in listed(caller, path)]


def attach(queue, item_id, name, content):
    file = {"file": SimpleUploadedFile(name, content)}
    assert queue.owner.http.post(f"/api/v1/items/{item_id}/attachments", file).status_code == 201


def leave_at_preview(queue, content, name):
    file = {"file": SimpleUploadedFile(name, content), "submission": name}
    queue.owner.browser().post(f"/queues/{queue.id}/imports/new", file)
    return queue.owner.get(f"/imports/{Import.objects.get(phase='preview', name=name).id}")


def spread(queue):
    """Puts the name in every kind of place. Returns an item that is someone else's, and the import that it came in."""
    rows = f"Name,Who,Age\nown,{NAME},1\nother,Bob,2\n,{NAME},3\nrejected,Bob,ZOE CANARY\nlate,Bob,old\n"
    job = send(queue, rows, "zoe_canary.csv", invalid_rows="skip")
    send(queue, f"Name,Age\nasking,{NAME}\nfine,1\n")
    leave_at_preview(queue, f"Name,Who\npreviewed,{NAME}\nnext,Bob\n".encode(), "left.csv")
    other = queue.take(key="other", worker=f"for {NAME}")
    queue.finish(other, "heartbeat", status=f"Calling {NAME}", checkpoint={NAME: 1})
    known_workers.record()
    of_item(queue, other).write("Calling Zoe+Canary\n")
    queue.fail(other, f"Mixed up with {NAME}", kind="business")
    queue.act(other["id"], "retry", comment=f"Not {NAME}")
    Watcher(queue, f"for {NAME}").start().exit(1, error=f"No folder for {NAME}")
    queue.finish(queue.take(key="other"), output={"payee": [f"{NAME} Ltd"], "receipt": 7})
    queue.bulk({"action": "tag", "add": ["zoe-canary", "paid"], "comment": NAME}, filter={"key": "other"})
    queue.bulk("hold", keys=[NAME])
    attach(queue, other["id"], "Zoe Canary.pdf", b"%PDF")
    attach(queue, other["id"], "letter.txt", f"Dear {NAME}".encode("cp1252"))
    attach(queue, other["id"], "receipt.txt", b"Paid")
    (deleted,) = queue.add({"data": {"Name": "deleted", "Who": NAME, "Street": "Canary Wharf"}})
    queue.act(deleted, "correct", data={"Name": "deleted", "Who": "Bob"})
    queue.owner.delete(f"/items/{deleted}")
    queue.bot.post(f"{queue.path}/views", {"name": "Hers", "filter": {"q": NAME}})
    run = TaskRun.objects.create(account=queue.bot.account, activity="a", key=NAME, heard_at=0)
    parent = run.inputs.create(lease="a")
    TaskOutput.objects.create(item_id=10**9, queue_id=queue.id, run=run, parent=parent, created_at=0, awaited=[NAME])
    return other["id"], job


@pytest.mark.parametrize("protection", [None, "encrypted", "sensitive"])
def test_every_place_is_listed_and_erased_and_other_work_stays(committing, make_queue, protection, caplog):
    fields = [*AGE, {"name": "Who", "sensitive": protection == "sensitive"}]
    queue = make_queue(fields=fields, encrypted=protection == "encrypted")
    other, job = spread(queue)
    before, waiting_twin = places(), find(queue.owner)

    path = find(queue.owner, "zoe canary")
    found = listed(queue.owner, path)
    assert places() == before | {"queues_erasure"}
    assert protection != "encrypted" or not Erasure.objects.filter(text__icontains="canary").exists()
    assert "canary" not in str(found).lower()
    kinds = set(steps.PLACES) - {"settings", "schedule", "subscription"}
    assert {place["kind"] for place in found} == kinds
    (notes,) = (place["parts"] for place in found if place["kind"] == "item_notes")
    assert set(notes) >= {"output", "checkpoint", "status", "reason", "worker"}

    assert erase(queue.owner, path) == ("done", [])
    assert places(raw=True) == set()
    assert "canary" not in caplog.text.lower()
    assert queue.owner.get(waiting_twin)["state"] == "failed"
    item = queue.item(other)
    assert (queue.keys(), item["state"], item["status"]) == (["other"], "completed", "Calling [erased]")
    assert item["output"] == {"payee": ["[erased] Ltd"], "receipt": 7} and "paid" in item["tags"]
    assert [each["name"] for each in queue.owner.get(f"/items/{other}/attachments")["results"]] == ["receipt.txt"]
    assert [row["Name"] for row in download(queue, job)] == ["other", "late"]
    assert queue.owner.get(f"/imports/{job['id']}")["erased_rows"] == 3
    assert AuditEvent.objects.filter(action="queue.text_erased", account=queue.owner.account).count() == 1
    assert "Text erased" in open_form(queue.owner, f"/items/{other}").texts("#history h3")


def test_the_canary_item_goes_from_every_place(queue):
    plant(queue)
    assert erase(queue.owner, find(queue.owner, "canary")) == ("done", [])
    assert (places(), queue.keys()) == (set(), ["innocent"])


def test_a_sensitive_value_that_was_replaced_is_erased(make_queue):
    queue = make_queue(fields=[{"name": "Who", "sensitive": True}])
    (item_id,) = queue.add({"data": {"Name": "a", "Who": NAME}})
    queue.finish(queue.take(), data={"Name": "a", "Who": "Bob Smith"})
    assert erase(queue.owner, find(queue.owner)) == ("done", [])
    assert (places(), queue.keys()) == (set(), ["a"])
    assert ValueDigest.objects.count() == 1
    assert "Bob" not in str(queue.owner.get(f"/items/{item_id}/history"))


@pytest.mark.parametrize("ending", FORMATS)
def test_an_upload_at_its_preview_can_still_be_imported(make_queue, ending):
    queue = make_queue(fields=AGE)
    job = leave_at_preview(queue, *file_of(ending, [["Name", "Who", "Age"], ["a", NAME, 1], ["b", "Bob", 2.5]]))
    assert erase(queue.owner, find(queue.owner)) == ("done", [])
    assert places() == set()
    assert open_form(queue.owner, f"/imports/{job['id']}/preview").texts("td").count("Bob")
    queue.owner.post(f"/imports/{job['id']}/resume", {}, expect=202)
    assert summary(settled(queue, job)) == ("done", 1, 0, 0)
    assert queue.take()["data"] == {"Name": "b", "Who": "Bob", "Age": 2.5}


@pytest.mark.parametrize("ending", ["xlsx", "xls", "csv"])
def test_other_sheets_and_titles_go_and_every_row_stays(queue, ending):
    rows = [["Name", "Age"], ["a", 1], ["b", 2]]
    sheets = [[[f"For {NAME}"], [], *rows]] if ending == "csv" else [rows, [[NAME]]]
    job = send(queue, *file_of(ending, *sheets))
    before = download(queue, job)
    assert erase(queue.owner, find(queue.owner)) == ("done", [])
    assert (places(), download(queue, job), len(before)) == (set(), before, 2)


@pytest.mark.parametrize("content", [f"<html><p>{NAME}</p></html>", f"Name,{NAME}\na,1\n"])
def test_a_file_that_cannot_lose_just_rows_goes_whole(queue, content):
    job = leave_at_preview(queue, content.encode(), "a.csv")
    assert erase(queue.owner, find(queue.owner)) == ("done", [])
    assert places() == set() and queue.owner.get(f"/imports/{job['id']}")["erased_at"]


def test_what_is_left_is_named_with_its_cause_and_is_not_done(make_queue):
    queue = make_queue(description=f"Ask {NAME}")
    names = {"held": NAME, "kept": NAME, "near": "Zoe Canaryson", "goes": NAME}
    _held, kept, *_rest = queue.add(*({"data": {"Name": key, "Who": who}} for key, who in names.items()))
    lease = queue.take(key="held")
    path = find(queue.owner)
    (place,) = (place for place in listed(queue.owner, path) if place["item"] == kept)
    queue.owner.patch(f"{path}/places/{place['id']}", {"keep": True})
    queue.add({"data": {"Name": "new", "Who": NAME}})

    assert erase(queue.owner, path) == ("failed", ["in_use", "kept", "near_match", "new", "setting"])
    assert sorted(queue.keys()) == ["held", "kept", "near", "new"]
    assert "queues_erasure" not in places()
    page = open_form(queue.owner, path)
    assert page.texts("#live-badges") == ["Not complete"] and "A bot holds the item" in page.texts("#places")[0]

    queue.finish(lease)
    queue.change(description="")
    assert erase(queue.owner, find(queue.owner), near_matches=True) == ("done", [])
    assert (places(), queue.keys()) == (set(), [])


def test_a_queues_former_name_is_erased_from_the_audit_log(make_queue):
    queue = make_queue(f"For {NAME}")
    queue.change(name="Invoices")
    assert erase(queue.owner, find(queue.owner)) == ("done", [])
    assert places() == set()
    assert "For [erased]" in queue.owner.browser().get("/audit").text


def test_an_item_that_was_corrected_since_the_search_stays(queue):
    (item_id,) = queue.add({"data": {"Name": "a", "Who": NAME}})
    path = find(queue.owner)
    queue.act(item_id, "correct", data={"Name": "a", "Who": "Bob"})
    assert erase(queue.owner, path) == ("failed", ["new"])
    assert queue.keys() == ["a"]


def test_a_kill_before_any_commit_changes_nothing_in_the_end(make_queue, monkeypatch):
    queue = make_queue(fields=AGE)
    spread(queue)
    expected = len(listed(queue.owner, find(queue.owner)))
    saving, calls = steps._saving, []

    def die_every_other_time(job, mine):
        calls.append(job.phase)
        if len(calls) % 2:
            raise Killed
        return saving(job, mine)

    def work_on():
        while Erasure.objects.filter(state="running").update(taken_until=0):
            with suppress(Killed):
                work()

    monkeypatch.setattr(steps, "_saving", die_every_other_time)
    monkeypatch.setattr(steps, "STEP_SECONDS", 0)
    path = f"/erasures/{queue.owner.post('/erasures', {'text': NAME}, expect=202)['id']}"
    work_on()
    assert queue.owner.post(f"{path}/confirm")["found"] == len(listed(queue.owner, path)) == expected
    work_on()
    assert set(calls) == set(Erasure.Phase.values)
    assert (queue.owner.get(path)["state"], places(), queue.keys()) == ("done", set(), ["other"])


def test_only_owned_queues_are_searched_and_only_while_they_are_owned(make_queue, make_caller):
    ann = make_caller("ann")
    own = make_queue("Own", owners={"accounts": ["ann", "admin"]})
    seen = make_queue("Seen", participants={"accounts": ["ann"]})
    own.add(NAME), seen.add(NAME)
    ann.post("/erasures", {"text": NAME, "queues": ["Seen"]}, expect=403)
    path = find(ann)
    assert [place["queue"] for place in listed(ann, path)] == ["Own"]
    assert [event.subject for event in AuditEvent.objects.filter(action="queue.text_sought")] == ["Own"]
    ann.post(f"{path}/confirm")
    own.change(owners={"accounts": ["admin"]})
    work()
    assert (ann.get(path)["state"], own.keys(), Erasure.objects.get().text) == ("failed", [NAME], "")


def test_the_text_is_forgotten_however_an_erasure_ends(queue, clock):
    queue.add("Ann Lee")
    nowhere, stopped, forgotten = find(queue.owner), find(queue.owner, "Ann Lee"), find(queue.owner, "Ann Lee")
    queue.owner.post(f"{stopped}/stop")
    assert queue.owner.get(nowhere)["state"] == "done"
    assert Erasure.objects.exclude(text="").count() == 1
    clock.shift(86_401)
    tasks.housekeep()
    assert not Erasure.objects.exclude(text="").exists()
    for path in (stopped, forgotten):
        queue.owner.post(f"{path}/confirm", expect=409)
    clock.shift(31 * 86_400)
    tasks.housekeep()
    assert (Erasure.objects.count(), Finding.objects.count(), queue.keys()) == (0, 0, ["Ann Lee"])


@pytest.mark.parametrize("text", ["", "ab", " - . - ", "a\x00bcd", "a" * 256])
def test_a_text_that_is_too_short_or_long_is_refused(queue, text):
    queue.owner.post("/erasures", {"text": text}, expect=400)


def test_open_erasures_are_limited(queue, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_ERASURES", 1)
    queue.owner.post("/erasures", {"text": "山田"}, expect=202)
    queue.owner.post("/erasures", {"text": NAME}, expect=409)


def test_the_pages_lead_from_the_text_to_done(make_queue):
    queue = make_queue(fields=AGE)
    spread(queue)
    assert open_form(queue.owner, "/queues").texts("#find-and-erase")
    path = queue.owner.browser().post("/erasures", {"text": NAME}).url
    assert open_form(queue.owner, path).texts("#progress h2") == ["Looking everywhere…"]
    work()
    page = open_form(queue.owner, path).press("Erase")
    assert page.texts("#progress h2") == ["Erasing…"]
    work()
    page = open_form(queue.owner, path)
    assert (page.texts("#live-badges"), places()) == (["Done"], set())


def test_small_queues_share_their_queries(make_queue, admin, monkeypatch):
    def queries():
        path = f"/erasures/{admin.post('/erasures', {'text': NAME}, expect=202)['id']}"
        with CaptureQueriesContext(connection) as made:
            work()
        assert admin.get(path)["state"] == "done"
        return len(made)

    monkeypatch.setattr(steps, "STEP_SECONDS", 60)
    make_queue("First").add("a", "b")
    with_one = queries()
    for number in range(5):
        make_queue(f"Queue {number}").add("a", "b")
    assert queries() <= with_one + len(steps.PLACES)


@pytest.mark.parametrize(("queues_at_once", "rows_at_once"), [(2, 1), (3, 3), (100, 100)])
def test_queues_searched_together_give_what_each_gives_alone(
    make_queue, admin, settings, monkeypatch, queues_at_once, rows_at_once
):
    settings.EMAIL_IS_SET = True
    alert = {"kind": "email", "name": NAME, "events": ["item.failed"], "recipients": ["a@example.com"]}
    admin.post("/folders", {"name": "Shared"})
    admin.post("/folders/Shared/subscriptions", alert)
    make_queue("E", folder="Shared").add(NAME, "b", f"{NAME} 2")
    make_queue("D", description=NAME)
    gone = make_queue("Gone")
    spread(make_queue("C", fields=AGE))
    admin.post("/queues/C/subscriptions", alert)
    make_queue("Left out").add(NAME)
    make_queue("B", folder="Shared").add("a", NAME)
    queues = list(Queue.objects.filter(name__in=[*"BCDE"]))
    sought = SearchText(NAME, near_matches=True)
    expected = sorted(
        (queue.id, place.kind, each.target)
        for queue in queues
        for place in steps.PLACES.values()
        for each in place.found(sought, queue, list(place.rows(queue).values_list("pk", flat=True)))
    )
    assert {kind for _queue, kind, _target in expected} == set(steps.PLACES) - {"schedule"}

    monkeypatch.setattr(steps, "_QUEUES_AT_ONCE", queues_at_once)
    for place in steps.PLACES.values():
        monkeypatch.setattr(place, "at_once", rows_at_once)
    admin.post("/erasures", {"text": NAME, "queues": [*"BCDE", "Gone"]}, expect=202)
    Queue.objects.filter(id=gone.id).update(state=Queue.State.DELETED)
    work()
    assert sorted(Finding.objects.values_list("queue", "kind", "target")) == expected
