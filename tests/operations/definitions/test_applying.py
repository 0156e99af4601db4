from random import Random

import pytest
from django.db import transaction

from queues.common import codec
from queues.domain.masks.masking import MASK
from queues.models import AuditEvent, Queue, Role, SavedView, Subscription
from queues.operations.definitions import rehearsal
from queues.operations.definitions.shapes import QueueDefinition
from queues.operations.queues.queue_shapes import COLUMNS, LISTS
from tests.operations.definitions.sites import URL, apply, named, pointers, site, stored, summary


@pytest.fixture(autouse=True)
def ana(make_caller, bot):
    return make_caller("ana")


@pytest.mark.parametrize("seconds", [0, 60])
def test_a_dry_run_says_what_a_run_does_and_a_second_run_does_nothing(admin, monkeypatch, seconds):
    monkeypatch.setattr(rehearsal, "_SECONDS", seconds)
    empty = stored()
    promised = apply(admin, site(), dry_run=True)
    assert stored() == empty
    assert apply(admin, site()) == promised
    assert {kind for _action, kind, _name in summary(promised)} == {
        *("role", "calendar", "folder", "queue", "schedule", "alert", "webhook", "view", "secret")
    }
    assert "The secret “bank” of “Finance” has no value yet." in promised["notes"]
    assert "very-secret" not in codec.dumps(promised)
    full, exported = stored(), admin.get("/definitions")
    assert apply(admin, site())["changes"] == apply(admin, exported)["changes"] == []
    assert stored() == full
    assert [each["next_queue"] for each in exported["queues"]] == ["Payments", "Loop", "Invoices"]
    assert exported["folders"][0]["secrets"] == [{"name": "bank", "queues": ["Invoices"]}]
    assert {"queue.created", "role.created", "secret.named"} <= set(AuditEvent.objects.values_list("action", flat=True))


def test_an_export_applied_to_an_empty_installation_exports_the_same(admin):
    with transaction.atomic():
        apply(admin, site())
        admin.call("PUT", "/queues/Invoices/secrets/erp", {"value": "very-secret"})
        exported = admin.get("/definitions")
        transaction.set_rollback(True)
    assert "very-secret" not in codec.dumps(exported) and "admin" not in codec.dumps(exported)
    refused = apply(admin, exported, 400)
    assert pointers(refused) == ["folders/0/webhooks/0/url", "queues/0/alerts/0/url", "queues/0/webhooks/0/url"]
    assert "environment's file" in refused["detail"]
    given = codec.loads(codec.dumps(exported))
    for each in (*given["folders"][0]["webhooks"], *given["queues"][0]["alerts"], *given["queues"][0]["webhooks"]):
        each["url"] = URL
    apply(admin, given)
    assert admin.get("/definitions") == exported


def test_every_fault_is_named_and_nothing_is_changed(admin):
    given, empty = site(), stored()
    invoices, payments, loop = given["queues"]
    invoices |= {
        "max_retries": 11,
        "colour": "red",
        "lease_seconds": "long",
        "viewers": {"accounts": ["x", "ana", "y"]},
    }
    invoices["views"].append({"name": "Odd", "filter": {"data": "Amount >"}})
    payments["schedules"] += [{"name": "A", "cron": "never"}, {"name": "B", "cron": "0 6 * * *", "calendar": "Mars"}]
    loop |= {"next_queue": "Nowhere", "calendar": "Mars"}
    given["queues"] += [{"name": "INVOICES"}, {}]
    given["calendars"][0]["country"] = "XX"
    given["roles"][0]["permissions"].append("fly")
    given["folders"][0]["secrets"][0]["queues"].append("Payments")
    assert pointers(apply(admin, given, 400)) == [
        "calendars/0/country",
        "folders/0/secrets/0/queues/1",
        "queues/0/colour",
        "queues/0/lease_seconds",
        "queues/0/max_retries",
        "queues/0/viewers/accounts/0",
        "queues/0/viewers/accounts/2",
        "queues/0/views/1/filter/data",
        "queues/1/schedules/1/cron",
        "queues/1/schedules/2/calendar",
        "queues/2/calendar",
        "queues/2/next_queue",
        "queues/3/name",
        "queues/4/name",
        "roles/0/permissions/2",
    ]
    assert stored() == empty


def test_a_new_queue_in_memory_is_as_its_rehearsal(admin, monkeypatch):
    """Every setting of a queue belongs here, since one that the shortcut ignores would be wrong in dry runs."""
    hook = {"name": " ERP ", "events": ["item.failed", "item.completed"], "url": URL}
    people = [{"accounts": ["ANA"]}, {"roles": ["clerks"]}, {"accounts": ["bot-1"]}, {"roles": ["Basic"]}, {}]
    choices = {
        "description": ["Bills", "x" * 10_001],
        "key_field": [" No ", "IBAN"],
        "encrypted": [False, True],
        "time_zone": ["Asia/Tokyo", "Mars"],
        "fields": [[{"name": "IBAN", "type": "text", "sensitive": True}, {"name": "No", "type": "number"}]],
        "sort_fields": [[], [{"name": "No"}]],
        "working_hours": [[{"days": [day], "start": "09:00", "end": "17:00"}] for day in ("mon", "sun")],
        "pass_on": [["tags", "deadline"]],
        "folder": ["finance", None, "Nowhere"],
        "calendar": ["tokyo", "Mars"],
        "next_queue": ["invoices", "q0", "Nowhere"],
        "approval": [{"when": "IBAN=DE4450", "approvers": people[0]}, {"approvers": people[2]}, {}, None],
        "secrets": [["b", " A", "B"], ["a/b"]],
        "schedules": [
            [{"name": " D", "cron": "0  6 * * *", "data": {"No": 1, "IBAN": value}}] for value in ("DE1", MASK)
        ],
        "alerts": [[hook | {"kind": kind, "events": ["item.failed"]}] for kind in ("teams", "email")],
        "webhooks": [[hook], [hook | {"url": "nowhere"}]],
        "views": [
            [{"name": " V", "filter": each}]
            for each in ({"data": "No = 4", "key": None}, {"batch": 1}, {"data": "IBAN = DE44"})
        ],
        "draft": [True],
        **dict.fromkeys(LISTS, people[:2]),
        **dict.fromkeys(("owners", "business_exceptions_to"), people),
    }
    assert set(QueueDefinition.__struct_fields__) - set(COLUMNS) <= choices.keys()
    apply(admin, site())
    random = Random(0)
    sound = {name: values[0] for name, values in choices.items()}
    base = {name: sound[name] for name in ("fields", "calendar")}
    odd = [base | {name: value} for name, values in choices.items() for value in values[1:]]
    some = [sound, *(dict(random.sample(list(sound.items()), 8)) | base for _ in range(3))]

    def replies():
        bodies = ({"queues": [each | {"name": f"Q{n}"} for n, each in enumerate(listed)]} for listed in (some, odd))
        return [admin.send("POST", "/definitions/apply", {"definitions": b, "dry_run": True}).json() for b in bodies]

    quick = replies()
    monkeypatch.setattr(rehearsal.Rehearsal, "_if_new", lambda *_: None)
    assert replies() == quick and quick[0]["changes"] and quick[1]["errors"]


def test_changes_are_listed_and_what_operators_did_stays(admin):
    apply(admin, site())
    admin.post("/queues/Payments/pause")
    admin.post(f"/schedules/{admin.get('/queues/Payments/schedules')['results'][0]['id']}/pause")
    hook = Subscription.objects.get(name="ERP")
    admin.call("PATCH", f"/subscriptions/{hook.id}", {"enabled": False})
    queues = [
        {"name": "Payments", "max_retries": 3, "schedules": [{"name": "Daily", "cron": "0 7 * * *"}]},
        {"name": "Invoices", "alerts": [], "views": [], "webhooks": [{"name": "ERP", "url": f"{URL}2"}], "secrets": []},
    ]
    promised = apply(admin, {"queues": queues}, dry_run=True)
    assert apply(admin, {"queues": queues}) == promised
    assert summary(promised) == [
        ("change", "queue", "Payments"),
        ("change", "schedule", "Daily"),
        ("delete", "alert", "Team"),
        ("change", "webhook", "ERP"),
        ("delete", "view", "Failed"),
    ]
    assert promised["changes"][0]["settings"] == [{"setting": "max_retries", "before": 2, "after": 3}]
    assert "very-secret" not in codec.dumps(promised)
    hook.refresh_from_db()
    assert (hook.url, hook.stopped) == (f"{URL}2", "by_hand")
    assert admin.get("/queues/Payments/schedules")["results"][0]["paused"]
    assert Queue.objects.get(name="Payments").state == Queue.State.PAUSED and Queue.objects.count() == 3


def test_deleting_or_unmasking_data_needs_confirming(admin):
    apply(admin, site())
    admin.post("/queues/Invoices/items", {"items": [{"data": {"Number": "1", "IBAN": "DE4450010517"}}]})
    fields = [{"name": "Number", "type": "text"}, {"name": "IBAN", "type": "text"}]
    kept = apply(admin, {"queues": [{"name": "Invoices", "fields": fields}]})
    assert not kept["changes"] and any("stays sensitive" in note for note in kept["notes"])
    fields[1]["sensitive"] = False
    given = {"calendars": [{"name": "Rio"}], "queues": [{"name": "Invoices", "fields": fields, "retention_days": 5}]}
    before, promised = stored(), apply(admin, given, dry_run=True)
    assert [each["kind"] for each in promised["confirmations"]] == ["delete_data", "unmask_data"]
    refused = apply(admin, given, 409, confirm=["delete_data"])
    assert (refused["code"], pointers(refused)) == ("confirmation_needed", ["queues/0/fields"])
    assert stored() == before
    assert apply(admin, given, confirm=["delete_data", "unmask_data"]) == promised
    assert not Queue.objects.get(name="Invoices").sensitive_fields


def test_sensitive_values_are_masked_and_a_mask_keeps_its_value(admin):
    def given(iban):
        rule = {"when": f"IBAN = {iban}", "approvers": {"accounts": ["ana"]}}
        schedules = [{"name": "Daily", "cron": "0 6 * * *", "data": {"IBAN": iban}}]
        fields = [{"name": "IBAN", "type": "text", "sensitive": True}]
        return {"queues": [{"name": "Pay", "fields": fields, "approval": rule, "schedules": schedules}]}

    replies = [apply(admin, given("DE4450010517")), exported := admin.get("/definitions")]
    assert apply(admin, exported)["changes"] == apply(admin, given("DE4450010517"))["changes"] == []
    exported["queues"][0]["approval"]["approvers"]["accounts"].append("admin")
    exported["queues"][0]["schedules"][0]["cron"] = "0 7 * * *"
    replies += [apply(admin, exported), apply(admin, given("FR7630006000"))]
    assert summary(replies[-1]) == [("change", "queue", "Pay"), ("change", "schedule", "Daily")]
    written = codec.dumps(replies)
    assert MASK in written and "DE44" not in written and "FR76" not in written


def test_a_mask_never_becomes_a_views_filter(admin):
    def given(name, sensitive=True, **view):
        fields = [{"name": "IBAN", "type": "text", "sensitive": sensitive}]
        return {"queues": [{"name": name, "fields": fields, "views": [{"name": "V", **view}]}]}

    apply(admin, given("Pay", False, filter={"q": "DE4450010517"}))
    admin.post("/queues/Pay/items", {"items": [{"data": {"IBAN": "DE4450010517"}}]})
    apply(admin, given("Pay"))
    assert apply(admin, given("Pay", filter={"q": MASK}))["changes"] == []
    for name in ("Pay", "New"):
        refusal = apply(admin, given(name, filter={"q": MASK, "state": ["exception"]}), 400)
        assert pointers(refusal) == ["queues/0/views/0/filter/q"]
    assert summary(apply(admin, given("Pay", filter={"q": MASK}, columns=["key"]))) == [("change", "view", "V")]


def test_who_can_choose_no_members_does_not_learn_which_names_exist(ana):
    def refusal(name):
        owners = {"accounts": [name], "roles": [name]}
        entry = {"name": "New", "owners": owners}
        return apply(ana, {"queues": [entry], "folders": [entry], "roles": [{"name": "R", "members": [name]}]}, 403)

    assert refusal("nobody") == refusal("bot-1") == refusal(Role.BASIC)


def test_the_caller_has_only_their_own_rights(admin, ana, make_caller):
    apply(admin, site())
    viewer = make_caller("vic")
    admin.call("PATCH", "/queues/Invoices", {"viewers": {"accounts": ["vic"]}})
    seen = viewer.get("/definitions")
    assert len(seen["left_out"]) == 4 and not seen["roles"] and "webhooks" not in seen["queues"][0]
    assert apply(viewer, seen)["changes"] == []
    # Even a right guess at the URL is refused.
    guess = {"name": "Invoices", "webhooks": site()["queues"][0]["webhooks"]}
    given = {"queues": [guess, {"name": "New"}], "roles": site()["roles"], "calendars": [{"name": "Rio"}]}
    assert pointers(apply(viewer, given, 403, dry_run=True)) == [
        "calendars/0",
        "queues/0",
        "queues/1/folder",
        "roles/0",
    ]
    assert pointers(apply(ana, {"queues": [{"name": "New", "folder": "Typo"}]}, 400)) == ["queues/0/folder"]
    assert summary(apply(ana, {"queues": [{"name": "New", "folder": "Finance"}]})) == [("create", "queue", "New")]


def test_the_caller_gives_up_rights_only_at_the_end(admin, make_caller):
    permissions = ["use_queues", "create_queues", "manage_accounts"]
    roles = [{"name": "Deployers", "permissions": permissions, "members": ["dev"]}]
    dev = make_caller("dev")
    apply(admin, {"roles": roles, "folders": [{"name": "Finance", "owners": {"accounts": ["dev"]}}]})
    given = site()
    given["roles"].insert(0, {"name": "Deployers", "members": []})
    given["folders"][0]["owners"]["accounts"] = []
    promised = apply(dev, given, dry_run=True)
    assert apply(dev, given) == promised
    assert dev.get("/definitions")["queues"] == []
    assert '"dev"' not in codec.dumps(admin.get("/definitions"))
    assert apply(admin, given)["changes"] == []


def test_someone_is_left_to_manage_accounts(admin, ana):
    keepers = {"name": "Keepers", "permissions": ["manage_accounts"], "members": ["ana"]}
    apply(admin, {"roles": [keepers]})
    refused = apply(admin, {"roles": [keepers | {"members": []}, {"name": Role.ADMIN, "members": []}]}, 400)
    assert pointers(refused) == ["roles/1"] and Role.objects.get(name="Keepers").accounts.count() == 1


def test_things_that_share_a_name_are_numbered(admin, ana, queue):
    admin.call("PATCH", "/queues/Invoices", {"owners": {"accounts": ["admin", "ana"]}})
    for caller, event in ((admin, "item.failed"), (ana, "item.completed")):
        caller.post("/queues/Invoices/subscriptions", {"kind": "webhook", "name": "ERP", "events": [event], "url": URL})
        caller.post("/queues/Invoices/views", {"name": "Mine", "shared": True})
    admin.post("/queues/Invoices/views", {"name": "One batch", "shared": True, "filter": {"batch": 1}})
    exported = admin.get("/definitions")
    entry = named(exported["queues"], "Invoices")
    assert [each["name"] for each in entry["webhooks"] + entry["views"]] == ["ERP", "ERP (2)", "Mine", "Mine (2)"]
    assert "batch" in exported["left_out"][0] and apply(admin, exported)["changes"] == []
    del entry["webhooks"][0], entry["views"][0]
    assert summary(apply(admin, exported)) == [("delete", "webhook", "ERP"), ("delete", "view", "Mine")]
    assert apply(admin, exported)["changes"] == []
    assert Subscription.objects.exclude(queue=None).get().events == ["item.completed"]
    assert SavedView.objects.count() == 2


def test_what_happens_between_the_rehearsal_and_the_run(admin, monkeypatch):
    def meanwhile(do):
        def run(self):
            monkeypatch.undo()
            self.run()
            do()

        monkeypatch.setattr(rehearsal.Rehearsal, "run", run)

    meanwhile(lambda: apply(admin, site()))
    assert apply(admin, site())["changes"] == []
    assert Subscription.objects.count() == 3
    meanwhile(lambda: admin.post("/queues/Payments/items", {"items": [{"data": {"Run": "all"}}]}))
    refused = apply(admin, {"queues": [{"name": "Payments", "retention_days": 1}]}, 409)
    assert (refused["code"], pointers(refused)) == ("changed_meanwhile", ["queues/0/retention_days"])
    assert Queue.objects.get(name="Payments").retention_days is None
