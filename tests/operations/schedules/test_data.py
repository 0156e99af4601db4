"""A schedule's data, under the queue's privacy rules and in its definition."""

import io

from django.core.management import call_command

from queues import db
from queues.domain.masks.masking import MASK
from queues.models import Schedule
from queues.operations.privacy.text_erasure.search_text import SearchText
from queues.operations.privacy.text_erasure.steps import PLACES
from queues.storage import keyring
from tests.operations.schedules.helpers import add_schedule, after
from tests.operations.secrets.helpers import put
from tests.web.forms import FormPage
from tests.web.pages import visit
from tests.web.repair.test_definitions import upload

IBAN = "DE89370400440532013000"
SENSITIVE = [{"name": "IBAN", "sensitive": True}]


def test_sensitive_values_reach_the_bot_and_nobody_else(queue, admin, clock):
    path = add_schedule(queue, data={"IBAN": IBAN, "Note": f"Pay {IBAN}"})
    queue.change(fields=SENSITIVE)
    assert admin.get(path)["data"] == {"IBAN": MASK, "Note": f"Pay {MASK}"}
    admin.patch(path, {"data": admin.get(path)["data"] | {"More": 1}})
    form = FormPage.open(admin, f"{path}/edit")
    form.fill(item_data=form.values("item_data")[0].replace('"More": 1', '"More": 2')).press("Save")
    after(clock, 3600)
    read = [admin.get(each) for each in ("/schedules", "/audit", f"{queue.path}/definition", f"{queue.path}/items")]
    assert IBAN not in f"{read}{form.html}{visit(admin, path).html}"
    assert queue.take()["data"].items() >= {"IBAN": IBAN, "Note": f"Pay {IBAN}", "More": 2}.items()
    assert add_schedule(queue, name="Copy", data={"IBAN": MASK}, expect=400)["code"] == "masked_value"


def test_a_secrets_value_is_refused(queue, admin):
    path, data = add_schedule(queue), {"Login": "use hunter2-2027"}
    put(queue, value="hunter2-2027")
    for refused, place in (
        (add_schedule(queue, name="New", data=data, expect=400), ""),
        (admin.patch(path, {"data": data}, expect=400), ""),
        (queue.change(schedules=[{"name": "Load", "cron": "0 1 * * *", "data": data}], expect=400), "/schedules/0"),
    ):
        assert (refused["code"], refused["errors"][0]["pointer"]) == ("secret_in_data", f"{place}/data/Login")
    form = FormPage.open(admin, f"{path}/edit").fill(item_data='{"Login": "hunter2-2027"}').press("Save")
    assert "cannot hold the value of the secret" in form.html
    assert [each.values for each in Schedule.objects.all()] == [{}]


def test_data_follows_the_queues_encryption_key(queue, clock, settings, tmp_path, monkeypatch):
    settings.KEY_FILE = tmp_path / "keys"
    monkeypatch.setattr(keyring, "_known", {})
    add_schedule(queue, data={"IBAN": IBAN})
    call_command("keys", "add", stdout=io.StringIO())
    queue.change(encrypted=True)
    assert IBAN not in str(db.query("SELECT data FROM queues_schedule"))
    call_command("keys", "rotate", stdout=io.StringIO())
    keyring.path().write_text(keyring.key(keyring.ids_for_queues()[-1]).hex())
    keyring._known.clear()
    after(clock, 3600)
    assert queue.take()["data"]["IBAN"] == IBAN


def test_find_and_erase_lists_a_schedule(queue):
    add_schedule(queue, data={"Payee": 'Jo "Q" Example'})
    schedule = Schedule.objects.get()
    assert PLACES["schedule"].found(SearchText('Jo "Q" Example', near_matches=False), schedule.queue, [schedule.id])


def test_changes_are_audited(queue, admin):
    path = add_schedule(queue)
    for _twice in range(2):
        admin.patch(path, {"cron": "0 7 * * *", "data": {"A": 1}})
        admin.post(f"{path}/pause")
    admin.post(f"{path}/resume")
    admin.delete(path)
    events = sorted(admin.get("/audit")["results"], key=lambda each: each["id"])[-5:]
    assert [each["action"].split(".")[1] for each in events] == ["created", "changed", "paused", "resumed", "deleted"]
    assert events[1]["after"] == {"name": "Load", "cron": "0 7 * * *", "data_changed": True}


def test_a_definition_carries_schedules(queue, admin):
    admin.post("/calendars", {"name": "Office"})
    kept = add_schedule(queue, calendar="Office", data={"Rate": 1.5})
    definition = admin.get(f"{queue.path}/definition")
    upload(admin, definition | {"name": "Copy"}).press("Create draft")
    assert admin.get("/queues/Copy/definition") == definition | {"name": "Copy"}

    add_schedule(queue, name="Old")
    wanted = [{"name": "New", "cron": "0 1 * * *"}, {"name": "Load", "cron": "0 2 * * *"}]
    refused = queue.change(schedules=[*wanted, {"name": "Bad", "cron": "x"}], max_retries=7, expect=400)
    assert refused["errors"][0]["pointer"] == "/schedules/2/cron" and queue.read()["max_retries"] != 7
    page = upload(admin, {"schedules": wanted}, f"/queues/{queue.id}/import")
    assert "Old" in page.texts(".comparison td")[0] and "Old" not in page.texts(".comparison td")[1]
    page.press("Apply these changes")
    assert [each["name"] for each in admin.get(f"{queue.path}/schedules")["results"]] == ["Load", "New"]
    assert admin.get(kept).items() >= {"cron": "0 2 * * *", "data": {"Rate": 1.5}}.items()
