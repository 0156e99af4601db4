import io
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from queues import tasks
from queues.engine.privacy import reencryption
from queues.engine.search_index import search_blocks
from queues.models import Attachment, Import, Queue, Reencryption
from queues.operations import jobs
from queues.operations.imports import loading
from queues.operations.privacy import encryption_keys
from queues.storage import files, keyring

CANARY = "canary"


@pytest.fixture(autouse=True)
def own_folders(settings, tmp_path, monkeypatch):
    settings.KEY_FILE, settings.MEDIA_ROOT = tmp_path / "keys", tmp_path / "files"
    monkeypatch.setattr(reencryption, "_STEP_ROWS", 3)
    monkeypatch.setattr(search_blocks, "BLOCK_ITEMS", 2)
    monkeypatch.setattr(keyring, "_known", {})


def keys(action):
    call_command("keys", action, stdout=(said := io.StringIO()))
    return said.getvalue()


def keep_only_keys(*wanted):
    keyring.path().write_text("\n".join(keyring.key(key_id).hex() for key_id in wanted))
    keyring._known.clear()


def run_jobs():
    for model, run in ((Import, loading.run), (Reencryption, encryption_keys.run)):
        for job_id, turn in jobs.take_waiting(model):
            run(job_id, turn)
    assert not Reencryption.objects.values_list("detail")


def plain_copies(settings):
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        stored = {table: repr(cursor.execute(f'SELECT * FROM "{table}"').fetchall()) for table in tables}
    stored |= {str(path): repr(path.read_bytes()) for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}
    return [place for place, text in stored.items() if CANARY in text.lower()]


def attach(queue, item_id, content):
    sent = queue.owner.http.post(f"/api/v1/items/{item_id}/attachments?name=a.txt", content, "text/plain")
    return sent.json()["id"]


def download(queue, attachment_id):
    return queue.owner.send("GET", f"/attachments/{attachment_id}/content").getvalue()


def fill(queue):
    """Puts a value in every place that can hold one. Returns a function that reads them all back."""
    first, second, *_rest = queue.add(*({"data": {"Name": f"K-{n}", "Iban": f"Canary {n}"}} for n in range(7)))
    held = queue.take()
    queue.finish(held, "heartbeat", checkpoint={"step": "Canary"}, data={"Name": "K-0", "Iban": "Canary 0b"})
    queue.finish(held, output=["Canary"])
    queue.act(second, "correct", data={"Name": "K-1", "Iban": "Canary mended"})
    attachment = attach(queue, first, b"Canary " * 100_000)
    for options in ({"invalid_rows": "skip"}, {}):
        upload = io.BytesIO(f"Name,Iban,Amount\nI-{len(options)},Canary,1\nI-2,Canary,Canary\n".encode())
        upload.name = "rows.csv"
        assert queue.owner.http.post(f"/api/v1{queue.path}/imports", {"file": upload, **options}).status_code == 202
    run_jobs()
    search_blocks.pack_some()

    def read():
        imports = [queue.owner.get(f"/imports/{job.id}") for job in Import.objects.order_by("id")]
        uploads = [b"".join(files.parts(files.read(job.file.name))) for job in Import.objects.order_by("id")]
        export = queue.owner.send("GET", f"{queue.path}/export.csv").getvalue()
        history = queue.owner.get(f"/items/{second}/history")
        return queue.owner.get(f"{queue.path}/items"), history, imports, uploads, export, download(queue, attachment)

    assert all(CANARY in repr(part).lower() for part in read())
    return read


AMOUNT = [{"name": "Amount", "type": "number"}]


def test_a_queue_that_is_encrypted_from_the_start_stores_no_plain_value(make_queue, settings):
    keys("add")
    queue = make_queue(encrypted=True, fields=AMOUNT)
    fill(queue)
    assert plain_copies(settings) == []
    item = queue.take()
    assert item["data"] == {"Name": "K-1", "Iban": "Canary mended"}
    assert "Canary mended" in queue.owner.browser().get(f"/items/{item['id']}").text
    assert "is encrypted" in queue.owner.browser().get(f"/queues/{queue.id}?order=data.Iban").text


def test_encrypting_later_and_rotating_leave_no_plain_copy_and_change_nothing(make_queue, settings):
    queue = make_queue(fields=AMOUNT)
    read = fill(queue)
    before = read()
    assert {"queues_item", "queues_auditevent", "queues_searchblock"} < set(plain_copies(settings))
    assert queue.change(encrypted=True, expect=409)["code"] == "no_encryption_key"

    keys("add")
    queue.change(encrypted=True)
    assert read() == before and "still being encrypted" in keys("list")
    run_jobs()
    assert plain_copies(settings) == [] and read() == before
    assert queue.change(encrypted=False, expect=409)["code"] == "encryption_fixed"

    keys("add")
    assert "now write" in keys("rotate")
    run_jobs()
    assert "not in use" in keys("list").splitlines()[0]
    keep_only_keys(keyring.ids()[-1])
    assert read() == before
    assert len([path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()]) == 3


def test_the_salt_of_its_digests_is_encrypted_too_and_outlasts_a_rotation(make_queue):
    keys("add")
    queue = make_queue(unique_keys="ever")
    plain = Queue.objects.get().key_salt
    (first,) = queue.add("a")
    queue.change(encrypted=True)
    assert plain not in Queue.objects.get().key_salt

    # As version 0.1.0 stored it.
    Queue.objects.update(key_salt=plain)
    tasks.housekeep()
    assert plain not in Queue.objects.get().key_salt

    keys("add")
    keys("rotate")
    run_jobs()
    keep_only_keys(keyring.ids()[-1])
    assert (Queue.objects.get().salt, queue.add("a")) == (plain, [first])


def test_a_copy_into_an_encrypted_queue_gets_encrypted_files_of_its_own(make_queue):
    keys("add")
    plain, closed = make_queue(), make_queue("Closed", encrypted=True)
    (item_id,) = plain.add("A")
    attach(plain, item_id, b"Canary")
    plain.act(item_id, "copy", queue="Closed")
    run_jobs()
    original, copy = Attachment.objects.order_by("id")
    assert copy.file_id.endswith(keyring.ids()[0]) and "." not in original.file_id
    assert download(plain, original.id) == download(closed, copy.id) == b"Canary"


def test_a_server_without_the_key_locks_and_stores_nothing(make_queue):
    keys("add")
    queue = make_queue(encrypted=True)
    queue.add("A")
    keep_only_keys()
    for path, body in (("claim", {}), ("items", {"items": [{"data": {"Name": "B"}}]})):
        assert queue.bot.post(f"{queue.path}/{path}", body, expect=503)["code"] == "encryption_key_missing"
    assert queue.counts() == {"pending": 1} and "MISSING" in keys("list")


def test_a_file_that_was_cut_short_is_not_passed_on_as_whole(make_queue, settings):
    keys("add")
    queue = make_queue(encrypted=True)
    attachment = attach(queue, *queue.add("A"), b"x" * 40_000)
    stored = Path(settings.MEDIA_ROOT, Attachment.objects.get().file_id)
    stored.write_bytes(stored.read_bytes()[:20_000])
    with pytest.raises(Exception, match="damaged"):
        download(queue, attachment)


def test_an_encrypted_queue_is_found_by_key_only(make_queue, admin):
    keys("add")
    closed, plain = make_queue(encrypted=True), make_queue("Plain")
    for queue in (closed, plain):
        queue.add({"data": {"Name": f"{queue.name}-1", "Iban": "Canary"}})
    assert (closed.keys("q=voices-1"), closed.keys("q=canary")) == (["Invoices-1"], [])
    for query in ("data=Note is empty", "order=data.Iban"):
        assert "encrypted" in admin.get(f"{closed.path}/items?{query}", expect=400)["detail"]
    assert [item["key"] for item in admin.get("/items?data=Note is empty")["results"]] == ["Plain-1"]


def test_a_field_that_becomes_sensitive_matches_nothing_from_then_on(queue, admin):
    queue.add(*({"data": {"Name": f"K-{n}", "Iban": "Canary", "More": [{"Iban": "Canary"}, "Oslo"]}} for n in range(7)))
    search_blocks.pack_some()
    queue.change(fields=[{"name": "Iban", "sensitive": True}])
    assert admin.get(f"{queue.path}/items?q=canary", expect=409)["code"] == "search_not_ready"
    assert admin.get("/items?q=oslo", expect=409)
    run_jobs()
    assert (queue.keys("q=canary"), len(queue.keys("q=oslo"))) == ([], 7)
    for query in ("data=Iban ~ C", "data=Iban is empty", "order=-data.Iban"):
        assert "sensitive" in admin.get(f"{queue.path}/items?{query}", expect=400)["detail"]

    queue.change(fields=[{"name": "Iban", "sensitive": False}], confirm=["unmask_data"])
    run_jobs()
    assert len(queue.keys("q=canary")) == 7


@pytest.mark.parametrize("role", [{"key_field": "Iban"}, {"sort_fields": [{"name": "Iban"}]}])
def test_what_is_stored_plain_cannot_be_sensitive(admin, role):
    refusal = admin.post("/queues", {"name": "Q", "fields": [{"name": "Iban", "sensitive": True}], **role}, expect=400)
    assert refusal["errors"][0]["pointer"] == "/fields/0/sensitive"


def test_a_refused_file_is_not_quoted_in_plain(make_queue, admin, settings):
    keys("add")
    queue = make_queue(encrypted=True, key_field="Name")
    upload = io.BytesIO(f"{CANARY},Age\n1,2\n".encode())
    upload.name = "headless.csv"
    job_id = admin.http.post(f"/api/v1{queue.path}/imports", {"file": upload}).json()["id"]
    run_jobs()
    job = admin.get(f"/imports/{job_id}")
    assert job["state"] == "failed"
    assert CANARY in job["detail"]
    assert queue.change(encrypted=False, expect=409)["code"] == "encryption_fixed"
    assert plain_copies(settings) == []
