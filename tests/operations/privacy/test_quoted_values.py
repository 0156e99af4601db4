"""A sensitive value is masked wherever it is quoted, and no filter finds it there."""

import base64
import json

import pytest

from queues import db
from queues.domain.masks import value_matching
from queues.domain.masks.masking import MASK, Masker
from queues.engine.privacy import reencryption
from queues.models import AuditEvent, BulkAction, Item, SavedView, ValueDigest
from queues.operations.privacy import retention
from tests.controlroom.backups.conftest import add_key
from tests.operations.privacy.test_encryption import run_jobs
from tests.operations.privacy.test_masking import shown
from tests.queries.items.export.helpers import imported
from tests.web.repair.helpers import open_form

IBAN, OTHER = "DE89370400440532013000", "GB29NWBK60161331926819"
SPACED = "de89 3704-0044 0532 0130 00"
FIELDS = [{"name": "IBAN", "sensitive": True}]


def has_value(found):
    return "370400440532" in value_matching.compact(str(found))


@pytest.fixture
def payments(make_queue):
    return make_queue("Payments", fields=FIELDS)


@pytest.fixture(params=["marked first", "marked later"])
def mark(request, queue):
    """Call it once the queue has its items."""
    if request.param == "marked first":
        queue.change(fields=FIELDS)
    return lambda: queue.change(fields=FIELDS)


@pytest.mark.parametrize(
    ("value", "words", "masked"),
    [
        (IBAN, f"No {SPACED}.", "No #."),
        (SPACED, f"x{IBAN}y", "x#y"),
        (IBAN, "ＤＥ８９\u200b3704\u00a00044\n0532013000!", "#!"),
        ("123.456.789-09", "CPF 12345678909", "CPF #"),
        ("João Conceição", "JOAO CONCEICAO's", "#'s"),
        ("João Conceição", json.dumps("João Conceição"), '"#"'),
        ("ヤマダ タロウ", "宛先はﾔﾏﾀﾞﾀﾛｳです", "宛先は#です"),
        ("Anna", "ANNA has a plan name", "# has a plan name"),
        ("4711", "004711 and 47-11, not 147 115", "00# and #, not 147 115"),
        ("1.25", "1.25 or 125", "# or 125"),
        ("a long secret, " * 9 + "end", "(" + "A LONG SECRET " * 9 + "END)", "(#)"),
    ],
)
@pytest.mark.parametrize("others", [0, 100])
def test_spellings(value, words, masked, others):
    masker = Masker(lambda _name: False, [value, *(f"other-{n}" for n in range(others))])
    assert masker.text(words) == masked.replace("#", MASK)


def test_a_large_item_of_many_values_and_many_quotes(payments):
    cards = [f"4000{n:012d}" for n in range(20_000)]
    data = {
        "Name": "A",
        "Lines": {"IBAN": cards},
        "Notes": [f"to {card}" for card in cards[:10_000]],
        "All": " x ".join(cards[10_000:]),
    }
    (item_id,) = payments.add({"data": data})
    masked = payments.item(item_id)["data"]
    assert (set(masked["Notes"]), masked["All"]) == ({f"to {MASK}"}, " x ".join([MASK] * 10_000))


def test_other_fields_names_and_tags(queue, admin, mark):
    data = {"Name": "A", "IBAN": IBAN, "Note": f"Pay {SPACED} now", "By": {IBAN: 1, SPACED: 2}}
    (item_id,) = queue.add({"data": data, "tags": [f"to:{IBAN}", "uk"]})
    queue.fail(queue.take(), f"No {SPACED}", output={IBAN: "paid"}, checkpoint={SPACED: 1})
    queue.act(item_id, "tag", add=[SPACED])
    mark()
    item = queue.item(item_id)
    assert item["data"] == {"Name": "A", "IBAN": MASK, "Note": f"Pay {MASK} now", "By": {MASK: 1, f"{MASK} 2": 2}}
    assert (item["tags"], item["reason"]) == ([f"to:{MASK}", "uk", MASK], f"No {MASK}")
    assert (item["output"], item["checkpoint"]) == ({MASK: "paid"}, {MASK: 1})
    for path in (f"/items/{item_id}/history", "/audit", f"{queue.path}/failures", f"{queue.path}/export.csv"):
        assert not has_value(shown(admin.http.get(f"/api/v1{path}"))), path
    for path in (f"/items/{item_id}", "/audit", "/search?q=pay&cursor="):
        assert not has_value(admin.browser().get(path).text), path

    queue.act(item_id, "correct", data=item["data"] | {"Age": 1})
    queue.act(item_id, "tag", remove=[MASK])
    assert queue.act(item_id, "tag", add=[f"{MASK}9"], expect=400)["code"] == "masked_value"
    held = queue.take(tag_filter=f"to:{IBAN}")
    assert (held["data"], held["tags"]) == (data | {"Age": 1}, [f"to:{IBAN}", "uk"])


def test_no_filter_or_sort_reads_a_quote(queue, admin, mark):
    data = {"Name": "A", "IBAN": "4111111111111111", "Copy": 4111111111111111, "Note": "Pay 4111 1111 1111 1111"}
    queue.add({"data": data, "tags": ["4111111111111111", "uk"]}, {"data": {"Name": "B", "Copy": 5}, "tags": ["x"]})
    mark()

    def found(query):
        return [item["key"] for item in admin.get(f"{queue.path}/items?{query}")["results"]]

    for query in ("q=4111", "data=Note~4111", "data=Copy>4000", "data=Copy=4111111111111111", "tag_filter=4111*"):
        assert found(query) == [], query
    assert found("q=pay") == found("data=Note~pay") == found("tag_filter=uk") == ["A"]
    assert found("tag_filter=-4111*") == ["A", "B"]
    for order in ("tags", "-tags", "data.Copy", "-data.Copy"):
        cursor = admin.get(f"{queue.path}/items?order={order}&limit=1")["next"].partition("cursor=")[2].split("&")[0]
        assert b"4111" not in base64.urlsafe_b64decode(f"{cursor}==")
    admin.post(f"{queue.path}/unmark", {"field": "IBAN"})
    assert found("q=4111") == found("data=Copy>4000") == found("tag_filter=4111*") == ["A"]


@pytest.mark.parametrize("part", ["data", "checkpoint"])
def test_a_value_that_a_bot_replaced(payments, admin, make_queue, part):
    data = {"Name": "A", "Note": f"Was {IBAN}"}
    (item_id,) = payments.add({"data": data})
    payments.act(item_id, "comment", comment=f"Is {IBAN} right?")
    held = payments.take()
    payments.finish(held, "heartbeat", **{part: data | {"IBAN": IBAN}})
    payments.finish(held, "heartbeat", **{part: data | {"IBAN": OTHER}})
    assert not has_value(payments.fail(held, f"Not {SPACED}"))
    assert not has_value(admin.get(f"/items/{item_id}/history"))
    assert admin.get(f"{payments.path}/items?q=370400")["results"] == []
    alike = make_queue("Alike", fields=FIELDS)
    assert not has_value(alike.item(payments.act(item_id, "copy", queue=alike.name)["items"][0]["id"]))


@pytest.mark.parametrize("sent", [{"IBAN": f"{MASK}9"}, {"Note": f"Paid {MASK}"}, {"New": MASK}, {f"{MASK}!": 1}])
def test_a_changed_mask_is_refused(payments, admin, sent):
    data = {"Name": "A", "IBAN": IBAN, "Note": f"Pay {IBAN}"}
    (item_id,) = payments.add({"data": data})
    masked = payments.item(item_id)["data"]
    assert payments.act(item_id, "correct", data=masked | sent, expect=400)["code"] == "masked_value"
    assert (
        admin.post(f"{payments.path}/items", {"items": [{"data": data | sent}]}, expect=400)["code"] == "masked_value"
    )
    held = payments.take()
    for part in ("data", "output"):
        assert payments.finish(held, expect=400, **{part: masked | sent})["code"] == "masked_value"
    payments.finish(held, data=masked)
    assert json.loads(Item.objects.get().data) == data


def test_the_correct_form_keeps_what_it_showed_masked(payments, admin):
    data = {"Name": "A", "IBAN": IBAN, "Note": f"Pay {SPACED}", "By": {IBAN: 1}, IBAN: "x", "Town": "Oslo"}
    (item_id,) = payments.add({"data": data})
    payments.fail(payments.take(), kind="business")
    form = open_form(admin, f"/items/{item_id}/do/correct")
    rest = {name: value for name, value in payments.item(item_id)["data"].items() if name not in ("Name", "IBAN")}
    assert not form.press("Correct and retry", {"Other fields, as JSON": json.dumps(rest | {"Town": "Rome"})}).errors
    assert payments.take()["data"] == data | {"Town": "Rome"}


def test_the_queues_own_field_names_stay(make_queue):
    queue = make_queue(fields=[{"name": "Surname", "sensitive": True}, {"name": "Price", "type": "number"}])
    (item_id,) = queue.add({"data": {"Name": "A", "Surname": "Price", "Price": 5}})
    assert queue.item(item_id)["data"] == {"Name": "A", "Surname": MASK, "Price": 5}


def test_views_and_bulk_actions(queue, admin, mark):
    _first, second = queue.add({"data": {"Name": "A", "IBAN": IBAN}}, {"data": {"Name": "B"}})
    wanted = {"q": SPACED, "data": f"Note ~ {IBAN}; Sum > 5", "tag_filter": f"-{IBAN}; uk"}
    view = admin.post(f"{queue.path}/views", {"name": f"For {IBAN}", "shared": True, "filter": wanted})
    do = {"action": "exception", "reason": f"Like {SPACED}", "comment": f"See {IBAN}"}
    jobs = [
        admin.post(f"{queue.path}/bulk-actions", {"do": do} | choice)
        for choice in ({"filter": wanted}, {"keys": ["B", IBAN]})
    ]
    mark()
    view = admin.get(f"/views/{view['id']}")
    assert view["name"] == f"For {MASK}"
    assert view["filter"] == {"q": MASK, "tag_filter": f"-{MASK}; uk", "data": f'Note ~ "{MASK}"; Sum > 5'}
    assert queue.item(second)["reason"] == f"Like {MASK}"
    for path in ("/audit", f"{queue.path}/views", f"{queue.path}/bulk-actions", f"/items/{second}/history"):
        assert not has_value(admin.get(path)), path
    queue_id = admin.get(queue.path)["id"]
    pages = ["/audit", f"/queues/{queue_id}", f"/queues/{queue_id}/bulk-actions", f"/items/{second}"]
    for path in pages + [f"/bulk-actions/{job['id']}" for job in jobs]:
        page = admin.browser().get(path)
        assert page.status_code == 200 and not has_value(page.text), path


def test_what_was_typed_outlasts_its_item_masked(payments, admin):
    first, second = payments.add({"data": {"Name": "A", "IBAN": IBAN}}, {"data": {"Name": "B"}})
    admin.post(f"{payments.path}/views", {"name": "V", "shared": True, "filter": {"q": SPACED}})
    admin.post(f"{payments.path}/bulk-actions", {"do": {"action": "hold", "comment": IBAN}, "filter": {"q": SPACED}})
    payments.act(second, "comment", comment=f"As {SPACED}")
    payments.act(second, "tag", add=[IBAN])
    for model in (SavedView, BulkAction, AuditEvent, ValueDigest):
        assert not has_value(list(model.objects.values())), model
    assert payments.item(second)["tags"] == [MASK]
    payments.act(first, "erase")
    assert not ValueDigest.objects.exists()


@pytest.mark.parametrize("step_rows", [1, 1_000])
def test_what_was_typed_before_the_mark_stays_masked_after_retention(queue, admin, clock, monkeypatch, step_rows):
    monkeypatch.setattr(reencryption, "_STEP_ROWS", step_rows)
    *_others, first, second = queue.add(
        *({"data": {"Name": name}} for name in "YZ"), {"data": {"Name": "A", "IBAN": IBAN}}, {"data": {"Name": "B"}}
    )
    queue.act(first, "cancel")
    clock.shift(3 * 86_400)
    admin.post(f"{queue.path}/views", {"name": f"For {IBAN}", "shared": True, "filter": {"q": SPACED}})
    for choice in ({"filter": {"q": SPACED}}, {"keys": ["B", IBAN]}):
        admin.post(f"{queue.path}/bulk-actions", {"do": {"action": "hold", "comment": IBAN}} | choice)
    queue.act(second, "comment", comment=f"As {SPACED}")
    queue.change(fields=FIELDS, retention_days=2, confirm=["delete_data"])
    retention.apply_everywhere()
    run_jobs()
    retention.apply_everywhere()
    assert not Item.objects.filter(id=first).exists()
    assert AuditEvent.objects.filter(comment=f"As {MASK}").exists()
    for model in (SavedView, BulkAction, AuditEvent):
        assert not has_value(list(model.objects.values())), model


def test_encrypting_leaves_no_digest_that_was_made_without_the_key(payments, settings, tmp_path):
    settings.KEY_FILE = tmp_path / "keys"
    add_key()
    deleted, _kept = payments.add({"data": {"Name": "A", "IBAN": IBAN}}, {"data": {"Name": "B", "IBAN": OTHER}})
    payments.owner.delete(f"/items/{deleted}")
    before = set(ValueDigest.objects.values_list("digest", flat=True))
    payments.change(encrypted=True)
    run_jobs()
    (after,) = ValueDigest.objects.values_list("digest", flat=True)
    assert len(before) == 2 and after not in before


def test_a_private_view_is_as_its_author_typed_it(payments, admin):
    payments.add({"data": {"Name": "A", "IBAN": IBAN}})
    view = admin.post(f"{payments.path}/views", {"name": "V", "filter": {"q": IBAN}})
    assert view["filter"] == {"q": IBAN}
    assert admin.patch(f"/views/{view['id']}", {"shared": True})["filter"] == {"q": MASK}


def test_views_are_hidden_until_every_item_has_been_read(queue, admin, monkeypatch):
    monkeypatch.setattr(reencryption, "_STEP_ROWS", 2)
    queue.add(*({"data": {"Name": name}} for name in "ABC"), {"data": {"Name": "D", "IBAN": IBAN}})
    path = f"/views/{admin.post(f'{queue.path}/views', {'name': f'For {IBAN}', 'shared': True})['id']}"
    queue.change(fields=FIELDS)
    assert admin.patch(path, {"name": admin.get(path)["name"]})["name"] == MASK
    run_jobs()
    assert admin.get(path)["name"] == f"For {MASK}"


def test_an_encrypted_queue_stores_no_value_plain(make_queue, admin, settings, tmp_path):
    settings.KEY_FILE = tmp_path / "keys"
    add_key()
    encrypted = make_queue("Encrypted", fields=FIELDS, encrypted=True)
    (item_id,) = encrypted.add({"data": {"Name": "A", "IBAN": IBAN, "Note": IBAN}})
    encrypted.finish(encrypted.take(), data={"Name": "A", "IBAN": OTHER, "Note": IBAN})
    encrypted.act(item_id, "comment", comment=SPACED)
    assert not has_value([encrypted.item(item_id), admin.get(f"/items/{item_id}/history")])
    assert not has_value(db.query("SELECT * FROM queues_item") + db.query("SELECT * FROM queues_auditevent"))


def test_a_queue_without_sensitive_fields_keeps_no_digests(queue):
    queue.add({"data": {"Name": "A", "IBAN": IBAN}})
    queue.finish(queue.take(), data={"Name": "A", "IBAN": OTHER})
    assert not ValueDigest.objects.exists()
    assert list(Item.objects.values_list("former_values", "masked_data")) == [(None, None)]


def test_an_import_masks_a_quote_in_another_column(payments, admin):
    rows = f"Name,IBAN,Note\nA,{IBAN},Pay {SPACED}\n,{IBAN},Pay {SPACED}\n"
    job = imported(admin, payments, rows.encode(), "payments.csv")
    for path in ("/rejected.csv", "/results.csv"):
        content = shown(admin.browser().get(f"/imports/{job.id}{path}", follow=True))
        assert f"Pay {MASK}" in content and not has_value(content)
