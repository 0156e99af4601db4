import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from queues.models import Grant, Queue, Subscription
from tests.upgrade import stored
from tests.web.pages import visit
from tests.web.repair.helpers import Form

SETTINGS = {
    "fields": [{"name": "Age", "type": "number", "required": True}],
    "sort_fields": [{"name": "Age", "descending": True}],
    "working_hours": [{"days": ["mon"], "start": "09:00", "end": "17:00"}],
    "description": "One\r\n田中",
    "max_retries": 3,
    "lease_seconds": 120,
    "unique_keys": "open",
}
NAME = "Name of the new queue"


def upload(caller, content, url="/queues/import", members=True):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    sent = {"file": SimpleUploadedFile("queue.json", content), **({"members": "on"} if members else {})}
    client = caller.browser()
    return Form(client, client.post(url, sent))


def download(queue, label="Download definition"):
    return queue.owner.browser().get(visit(queue.owner, f"/queues/{queue.id}").link(label))


def test_a_download_comes_back_as_the_same_queue_in_draft(admin, make_queue):
    make_queue("Payments")
    queue = make_queue("請求書", next_queue="Payments", **SETTINGS)
    file = download(queue)
    assert file["Content-Disposition"] == "attachment; filename*=utf-8''%E8%AB%8B%E6%B1%82%E6%9B%B8.json"
    assert "consumers" not in download(queue, "Download it without members").json()

    page = upload(admin, b"\xef\xbb\xbf" + file.content).press("Create draft")
    assert page.errors == ["That name is taken."]
    assert page.press("Create draft", {NAME: "Copy"}).url.endswith("/edit/review")
    assert admin.get("/queues/Copy/definition") == file.json() | {"name": "Copy"}
    assert admin.get("/queues/Copy")["state"] == "draft"


def test_all_that_is_missing_is_named_and_can_be_left_out(admin, bot):
    lists = {"consumers": {"accounts": ["bot-1", "<i>test</i>", "bot-9"], "roles": ["Robots"]}}
    page = upload(admin, {"name": "New", "next_queue": "Payments", **lists})
    assert page.texts("#lacking p") == [
        "These accounts do not exist here: <i>test</i>, bot-9",
        "This role does not exist here: Robots",
        "The next queue “Payments” does not exist here, or you cannot add items to it.",
    ]
    assert page.press("Create draft").errors and not Queue.objects.exists()
    page.press("Create draft", {"Import without them": True})
    made = admin.get("/queues/New")
    assert (made["consumers"], made["next_queue"]) == ({"accounts": ["bot-1"], "roles": []}, None)


def test_an_existing_queue_shows_the_changes_and_keeps_its_name_and_members(admin, make_queue):
    file = download(make_queue("Test", consumers={}, **SETTINGS)).content
    live = make_queue("Live")
    url = f"/queues/{live.id}/import"
    page = upload(admin, file, url, members=False)
    assert {row["Setting"]: (row["Now"], row["After the import"]) for row in page.rows}.items() >= {
        "Work item structure": ("–", "Age (Number, required)"),
        "Longest time an item takes": ("15 minutes", "2 minutes"),
        "Unique keys": ("Allow the same key again", "Unique among unfinished items"),
    }.items()
    assert live.read()["max_retries"] == 0
    live.change(probe_seconds=5)
    page.press("Apply these changes")
    now = live.read()
    assert (now["max_retries"], now["probe_seconds"], now["consumers"]["accounts"]) == (3, 5, ["bot-1"])
    assert upload(admin, file, url).column("Setting") == ["Time between probes", "Consumers"]


def test_a_next_queue_that_the_importer_cannot_see_stays(make_caller, make_queue):
    ken = make_caller("ken")
    make_queue("Hidden")
    queue = make_queue(owners={"accounts": ["ken"]}, next_queue="Hidden")
    file = ken.get(f"{queue.path}/definition") | {"next_queue": None, "owners": {"accounts": ["admin"]}}
    assert upload(ken, file, f"/queues/{queue.id}/import").press("Apply these changes").url == "/queues"
    assert queue.read()["next_queue"] == "Hidden"


@pytest.mark.parametrize(
    ("in_file", "shown", "result"),
    [
        (["test-bot", "BOT-2", "bot-2"], "bot-2", ["bot-2"]),
        (["bot-2", "test-bot", "bot-1"], "bot-1 bot-2", ["bot-1", "bot-2"]),
        (["test-bot"], None, ["bot-1"]),
    ],
)
def test_the_preview_without_what_is_missing_is_the_result(admin, queue, make_caller, in_file, shown, result):
    make_caller("bot-2", kind="bot")
    file = {"consumers": {"accounts": in_file, "roles": []}, "next_queue": "Test only", "key_field": " Name "}
    page = upload(admin, file | {"max_retries": 1}, f"/queues/{queue.id}/import")
    expected = {"Max auto retries": "1"} | ({"Consumers": shown} if shown else {})
    assert {row["Setting"]: row["After the import"] for row in page.rows} == expected
    page.press("Apply these changes", {"Import without them": True})
    assert (queue.read()["consumers"]["accounts"], queue.read()["max_retries"]) == (result, 1)


def test_a_preview_that_is_no_longer_true_is_shown_again(admin, queue, make_caller):
    make_caller("bot-2", kind="bot")
    page = upload(admin, {"consumers": {"accounts": ["bot-2", "bot-3"]}}, f"/queues/{queue.id}/import")
    make_caller("bot-3", kind="bot")
    page = page.press("Apply these changes", {"Import without them": True})
    assert "changed since the preview" in page.errors[0] and queue.read()["consumers"]["accounts"] == ["bot-1"]
    assert page.column("After the import") == ["bot-2 bot-3"]
    page.press("Apply these changes")
    assert queue.read()["consumers"]["accounts"] == ["bot-2", "bot-3"]


def test_a_next_queue_that_the_exporter_cannot_see_is_neither_named_nor_cleared(admin, make_caller, make_queue):
    ken = make_caller("ken")
    make_queue("Hidden")
    test = make_queue("Test", owners={"accounts": ["ken"]}, next_queue="Hidden", max_retries=1)
    live = make_queue("Live", next_queue="Hidden")
    file = ken.get(f"{test.path}/definition?members=false")
    assert "next_queue" not in file and "Hidden" not in json.dumps(file)
    upload(admin, file, f"/queues/{live.id}/import").press("Apply these changes")
    admin.patch(live.path, file | {"name": "Live"})
    assert (live.read()["next_queue"], live.read()["max_retries"]) == ("Hidden", 1)

    page = upload(ken, {"next_queue": "test"}, f"/queues/{test.id}/import")
    assert (page.column("Now"), page.column("After the import")) == (["A queue that you cannot see"], ["Test"])


def test_a_file_from_the_first_release_imports_onto_a_queue(admin, queue):
    file = json.loads((stored.FOLDER / "definition.json").read_bytes())
    page = upload(admin, file, f"/queues/{queue.id}/import", members=False)
    assert not page.press("Apply these changes", {"Import without them": True}).errors
    kept = {name: value for name, value in file.items() if name not in (*Grant.Kind.values, "next_queue")}
    assert admin.get(queue.path).items() >= kept.items()


def test_a_setting_that_is_refused_is_named_and_nothing_changes(admin, queue):
    queue.add("Ken")
    url = f"/queues/{queue.id}/import"
    page = upload(admin, {"key_field": "Number", "max_retries": 2}, url).press("Apply these changes")
    assert page.errors == ["Key field: The key field cannot change once the queue has items."]
    page = upload(admin, {"max_retries": 11, "lease_seconds": -(10**16)}, url).press("Apply these changes")
    assert page.errors[0] == "Max auto retries: Give a number from 0 to 10."
    assert queue.read()["max_retries"] == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04\xff", "not text in UTF-8"),
        (b"Name,Age\nKen,23", "not valid JSON"),
        (b"[]", "Expected `object`"),
        (b"{}", "no settings"),
        (b'{"items": []}', "“items” is not a known field"),
        (b'{"max_retries": "3"}', "/max_retries"),
        (rb'{"\ud83d": "\ud83d"}', "surrogate"),
        (b"[" * 100_000, "nested"),
        (b" " * (2**20 + 1), "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_definition_says_why(admin, content, cause):
    (error,) = upload(admin, content).errors
    assert "not a queue's definition" in error and cause in error


@pytest.mark.parametrize(("said", "expected"), [({}, "ever"), ({"unique_keys": "off"}, "off")])
def test_a_key_field_skips_duplicates_unless_the_file_says_otherwise(admin, said, expected):
    preview = upload(admin, {"name": "Claims", "key_field": "Number", **said})
    preview.press(preview.texts("main button.primary")[0])
    assert Queue.objects.get(name="Claims").unique_keys == expected


def test_a_file_that_says_nothing_of_duplicates_leaves_a_queues_choice(admin, make_queue):
    queue = make_queue(unique_keys="off")
    preview = upload(admin, {"key_field": "Name", "max_retries": 3}, f"/queues/{queue.id}/import")
    preview.press(preview.texts("main button.primary")[0])
    assert (queue.read()["unique_keys"], queue.read()["max_retries"]) == ("off", 3)


def test_alerts_webhooks_and_views_come_along_but_for_their_urls(admin, queue):
    hook = {"kind": "webhook", "name": "ERP", "events": ["item.failed"], "url": "https://erp.example.com/very-secret"}
    admin.post(f"{queue.path}/subscriptions", hook)
    admin.post(f"{queue.path}/views", {"name": "Failed", "shared": True, "filter": {"state": ["exception"]}})
    file = download(queue).json()
    assert file["webhooks"] == [{"name": "ERP", "events": ["item.failed"]}]
    file["webhooks"][0]["events"] = ["item.completed"]
    preview = upload(admin, file, f"/queues/{queue.id}/import")
    assert preview.column("Setting") == ["Webhooks"]
    preview.press("Apply these changes")
    assert Subscription.objects.values_list("url", "events").get() == (hook["url"], ["item.completed"])
    upload(admin, file).press("Create draft", {NAME: "Copy", "Import without them": True})
    assert [view["name"] for view in admin.get("/queues/Copy/views")["results"]] == ["Failed"]
    assert Subscription.objects.count() == 1
