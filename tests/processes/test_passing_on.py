import pytest

from tests.web.repair.helpers import open_form

PARENT = {"priority": 5, "tags": ["uk"], "deadline": "2099-01-01T00:00:00Z"}
IBAN = "DE89370400440532013000"


def parts(item):
    return item["priority"], item["tags"], item["deadline"] and item["deadline"][:4]


@pytest.mark.parametrize(
    ("pass_on", "own", "expected"),
    [
        ([], {}, (0, [], None)),
        (["deadline"], {}, (0, [], "2099")),
        (["tags", "priority"], {}, (5, ["uk"], None)),
        (
            ["deadline", "priority", "tags"],
            {"priority": 0, "tags": ["vip"], "deadline": "2098-01-01"},
            (0, ["vip", "uk"], "2098"),
        ),
    ],
)
def test_follow_ups_inherit_what_their_parents_queue_lists(process, pass_on, own, expected):
    process.load.change(pass_on=pass_on)
    process.begin("a", **PARENT)
    assert parts(process.post.item(process.hand_on(process.load, **own))) == expected


def test_the_setting_is_checked_and_kept_in_one_order(queue):
    assert queue.change(pass_on=["status"], expect=400)["errors"][0]["pointer"] == "/pass_on/0"
    assert queue.change(pass_on=["tags", "deadline", "tags"])["pass_on"] == ["deadline", "tags"]


def test_a_tag_that_quotes_a_sensitive_value_is_not_passed_on(process):
    process.load.change(pass_on=["tags"], fields=[{"name": "IBAN", "type": "text", "sensitive": True}])
    process.load.add({"data": {"Name": "a", "IBAN": IBAN}, "tags": ["uk", f"to {IBAN}"]})
    assert process.post.item(process.hand_on(process.load, data={"Name": "a"}))["tags"] == ["uk"]


@pytest.fixture
def failed(process):
    process.load.change(pass_on=["priority"])
    process.post.change(fields=[{"name": "Voucher", "type": "number", "required": True}])
    process.begin("a", priority=5)
    return process.load.fail(process.load.take())["id"]


def test_an_item_that_is_done_by_hand_goes_on_once(process, failed):
    assert process.settlings() == 1
    refusal = process.load.act(failed, "done", pass_on=True, expect=400)
    assert (refusal["errors"][0]["pointer"], process.load.counts()) == ("/data/Voucher", {"exception": 1})
    assert process.load.act(failed, "done", data={"Voucher": 7}, expect=400)["errors"][0]["pointer"] == "/data"
    for _repeat in range(2):
        process.admin.post(f"/items/{failed}/done", {"pass_on": True, "data": {"Voucher": 7}}, key="once")
    assert not process.read()["settled"]
    item = process.post.take()
    assert (item["data"], item["parent"], item["priority"]) == ({"Name": "a", "Voucher": 7}, failed, 5)
    process.post.finish(item)
    assert (process.stages(), process.settlings()) == ([("Load", {"completed": 1}), ("Post", {"completed": 1})], 2)


@pytest.mark.parametrize(
    ("obstacle", "code"),
    [
        ("no right", "forbidden"),
        ("no next queue", "invalid"),
        ("key", "already_passed_on"),
        ("sensitive", "less_protected"),
    ],
)
def test_a_refusal_to_pass_it_on_leaves_it_undone(process, failed, obstacle, code):
    caller = process.clerk if obstacle == "no right" else process.admin
    process.load.change(owners={"accounts": ["admin", "clerk"]})
    if obstacle == "no next queue":
        process.load.change(next_queue=None)
    elif obstacle == "key":
        process.post.change(unique_keys="ever")
        process.post.add({"data": {"Name": "a", "Voucher": 1}})
    elif obstacle == "sensitive":
        process.load.change(fields=[{"name": "Voucher", "type": "number", "sensitive": True}])
    refusal = caller.send("POST", f"/items/{failed}/done", {"pass_on": True, "data": {"Voucher": 7}}).json()
    assert (refusal["code"], process.load.counts(), process.stages()[1:]) == (code, {"exception": 1}, [])


def test_the_dialog_passes_nothing_on_unless_asked(process, failed):
    open_form(process.admin, f"/items/{failed}/do/done").press("Mark done by hand")
    assert process.stages() == [("Load", {"completed": 1})]


def test_the_dialog_asks_for_what_the_next_queue_needs(process, failed):
    process.load.change(owners={"accounts": ["admin", "clerk"]})
    url = f"/items/{failed}/do/done"
    assert "will not be passed on" in process.clerk.browser().get(url).text
    dialog = open_form(process.admin, url).press("Mark done by hand", {"Pass it on to “Post”": True})
    assert dialog.errors == ["This field is required."]
    assert "must be a number" in dialog.press("Mark done by hand", {"Voucher": "seven"}).errors[0]
    dialog.press("Mark done by hand", {"Voucher": "7"})
    assert process.post.take()["data"] == {"Name": "a", "Voucher": 7}


def test_a_deadline_from_an_sla_does_not_cancel_what_is_passed_on_by_hand(process, clock):
    process.load.change(sla_seconds=60, pass_on=["deadline"])
    process.post.change(on_deadline="cancel")
    process.begin("a")
    failed = process.load.fail(process.load.take())
    clock.shift(3600)
    process.load.act(failed["id"], "done", pass_on=True)
    item = process.post.take()
    assert (item["parent"], item["deadline"]) == (failed["id"], failed["deadline"])
