"""A value planted in a sensitive field reaches only its holder and an owner's reveal."""

import io
import zipfile

import pytest

from queues.domain.masks.masking import MASK
from tests.access.rows import ALL_ROWS
from tests.access.table import FOR_BOTS
from tests.access.test_access import Stage
from tests.controlroom.backups.conftest import add_key
from tests.operations.robocorp.task import Task
from tests.queries.items.export.helpers import imported

CANARY = "canary-4711"
FIELDS = [{"name": "Card No", "sensitive": True}]
DATA = {"Name": "Ken", "Card No": CANARY, "lines": [{"card_no": CANARY, "n": 1}, {"card_no": "other", "n": 2}]}


def shown(response):
    content = response.getvalue()
    if content.startswith(b"PK"):
        book = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(book.read, book.namelist()))
    return content.decode(errors="replace")


def test_no_page_or_reply_shows_the_value(db, clock):
    stage = Stage()
    w = stage.world
    (w.failed,) = w.queue.add({"data": DATA, "priority": -5})
    w.queue.act(w.failed, "correct", data=DATA | {"Age": 1}, comment=f"Was {CANARY}")
    w.queue.fail(w.queue.take(), f"Before the mark: {CANARY}", status=f"At {CANARY}")
    w.queue.change(fields=FIELDS)
    w.queue.add({"data": DATA, "priority": -5})
    said = {"status": f"At {CANARY}", "checkpoint": {"CARD NO": CANARY}, "output": [f"Paid {CANARY}"]}
    assert CANARY not in str(w.queue.fail(w.queue.take(), f"KeyError: {CANARY}", **said))
    w.pending = w.failed
    # An administrator is shown all that any other role is, and Robocorp's routes are the holder's.
    for row in ALL_ROWS:
        if row.method == "GET" and row.statuses["admin"] == 200 and not row.given:
            with stage.prepared(row) as world:
                path, body = stage.request(world, row, "admin")
                response = stage.send("admin", "GET", path, body, with_token=path.startswith(FOR_BOTS))
                assert response.status_code < 500
                assert CANARY not in shown(response), path


@pytest.fixture
def cards(make_queue):
    return make_queue("Cards", fields=FIELDS)


def test_the_holder_and_a_reveal_see_it(cards, admin):
    (item_id,) = cards.add({"data": DATA})
    held = cards.take()
    assert held["data"] == cards.finish(held, "heartbeat")["data"] == DATA
    assert cards.finish(held)["data"]["Card No"] == MASK
    assert cards.act(item_id, "reveal")["data"] == DATA
    page = admin.browser().post(f"/items/{item_id}/reveal")
    assert CANARY in page.text
    assert "no-store" in page["Cache-Control"]
    assert [each["action"] for each in admin.get(f"/items/{item_id}/history")["events"]] == ["item.revealed"] * 2
    assert "Sensitive values revealed" in admin.browser().get(f"/items/{item_id}").text


def test_a_mask_is_never_stored(cards, queue, admin):
    (item_id,) = cards.add({"data": DATA})
    masked = cards.item(item_id)["data"]
    cards.act(item_id, "correct", data=masked | {"Age": 1})
    cards.act(item_id, "correct", data=masked | {"lines": masked["lines"][1:]}, expect=400)
    browser, path = admin.browser(), f"/items/{item_id}/do/correct"
    form = browser.get(path).context["form"]
    entries = {field.name: field.value() or "" for field in form} | {"state": "pending", "attempts": 0}
    assert browser.post(path, entries | {"submission": "once"}).status_code == 302
    assert cards.take()["data"] == DATA | {"Age": 1}
    assert admin.post(f"{queue.path}/items", {"items": [{"data": masked}]}, expect=400)["code"] == "masked_value"


@pytest.mark.parametrize("marked_first", [True, False])
def test_an_import_quotes_no_value(make_queue, admin, marked_first):
    field = FIELDS[0] | {"type": "number"}
    cards = make_queue(fields=[field | {"sensitive": marked_first}])
    job = imported(admin, cards, f"Name,card no\nKen,{CANARY}\nAnn,12\n".encode(), "cards.csv")
    cards.change(fields=[field])
    assert CANARY not in str(admin.get(f"/imports/{job.id}"))
    for path in ("", "/preview", "/rejected.csv", "/results.csv"):
        content = shown(admin.browser().get(f"/imports/{job.id}{path}", follow=True))
        assert CANARY not in content
        assert MASK in content


def test_it_goes_to_no_less_protected_queue(cards, queue, make_queue):
    (item_id,) = cards.add({"data": DATA})
    assert cards.act(item_id, "copy", queue=queue.name, expect=409)["code"] == "less_protected"
    alike = make_queue("Alike", fields=FIELDS)
    cards.act(item_id, "copy", queue=alike.name)
    assert alike.take()["data"] == DATA
    held = cards.take()
    cards.finish(held, follow_ups=[{"queue": queue.name, "data": DATA}], expect=409)
    cards.finish(held, follow_ups=[{"queue": queue.name, "data": {"Name": "Ken"}}])
    assert queue.keys() == ["Ken"]


def test_an_encrypted_queue_is_masked_and_copied_only_to_another(make_queue, cards, settings, tmp_path):
    settings.KEY_FILE = tmp_path / "keys"
    add_key()
    encrypted = make_queue("Encrypted", fields=FIELDS, encrypted=True)
    (item_id,) = encrypted.add({"data": DATA})
    encrypted.act(item_id, "correct", data=encrypted.item(item_id)["data"])
    assert encrypted.fail(encrypted.take(), f"No {CANARY}")["reason"] == f"No {MASK}"
    assert encrypted.act(item_id, "reveal")["data"] == DATA
    encrypted.act(item_id, "copy", queue=cards.name, expect=409)


def test_a_robocorp_task_reads_its_input_and_passes_no_value_on(cards, queue, bot):
    cards.change(next_queue=queue.name)
    cards.add({"data": DATA})
    task = Task(bot, cards.name)
    held = task.reserve()
    assert task.on("GET", held, "data") == DATA
    task.call("POST", f"{task.process}/work-items/{held}/output", {"payload": DATA}, 409)
    task.on("PUT", task.output(held, {"Name": "Ken"}), "data", DATA, expect=409)
