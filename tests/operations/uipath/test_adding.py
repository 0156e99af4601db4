import pytest

from queues.common import codec, held_requests, limits
from queues.domain import reasons
from tests.operations.secrets.helpers import PASSWORD, put
from tests.operations.uipath.orchestrator import Orchestrator

NUMBERS = '{"Amount":12.50,"Long":123456789012345678901234567890,"Nested":{"é":[1E+2,null]}}'


def test_an_item_comes_back_as_it_was_sent(make_queue, uipath, clock):
    queue = make_queue(time_zone="Asia/Tokyo")
    times = {"DeferDate": "2027-03-01T12:30:00", "DueDate": "2027-03-02T09:00:00.1234567+02:00"}
    added = uipath.add("A-1", codec.loads(NUMBERS), 201, Priority="High", Progress="Read", **times)
    assert (added["DeferDate"], added["DueDate"]) == ("2027-03-01T12:30:00Z", "2027-03-02T07:00:00.123456Z")
    item = queue.item(added["Id"])
    assert (item["key"], item["state"], item["priority"], item["status"]) == ("A-1", "deferred", -1, "Read")
    clock.shift(1800)
    claimed = uipath.claim()
    assert codec.dumps(claimed["SpecificContent"]) == NUMBERS
    assert claimed["SpecificData"] == f'{{"DynamicProperties":{NUMBERS}}}'
    assert (claimed["Key"], claimed["Reference"], claimed["Priority"]) == (added["Key"], "A-1", "High")


@pytest.mark.parametrize(
    ("settings", "content", "data"),
    [
        ({"key_field": ""}, {"A": 1}, {"A": 1, "Reference": "7"}),
        ({"key_field": ""}, {"Reference": "7"}, {"Reference": "7"}),
        ({"key_field": "Reference"}, {}, {"Reference": "7"}),
        ({}, {"Name": 7}, {"Name": 7}),
        ({}, {"Name": "Ken"}, {"Name": "Ken", "Reference": "7"}),
        ({}, {"Reference": "Rent"}, {"Reference": "Rent", "Name": "7"}),
        ({"fields": [{"name": "Name", "type": "number"}]}, {}, {"Name": 7}),
    ],
)
def test_the_reference_is_kept_in_the_data_and_given_back_beside_it(make_queue, uipath, settings, content, data):
    queue = make_queue(**settings)
    assert queue.item(uipath.add("7", content)["Id"])["data"] == data
    claimed = uipath.claim()
    assert (claimed["Reference"], claimed["SpecificContent"]) == ("7", content)


def test_a_refused_add_names_the_cause_and_adds_nothing(queue, uipath):
    put(queue)
    for item, cause in [
        ({"content": {}}, "SpecificContent/Name: The key field"),
        ({"reference": "A", "content": {"Name": "B", "Reference": "C"}}, "The Reference differs"),
        ({"reference": "A", "Priority": "Urgent"}, "Priority: "),
        ({"reference": "A", "DueDate": "soon"}, "DueDate: "),
        ({"reference": "A", "Specific_Content": {"A": 1}}, "Specific_Content"),
        ({"reference": "A", "content": {"Note": PASSWORD}}, "SAP"),
    ]:
        assert cause in uipath.add(**item, expect=400)["message"]
    uipath.add_many("AllOrNothing", *[{}] * (limits.REQUEST_ITEMS + 1), expect=413)
    uipath.add_many("Some", "A", expect=400)
    assert queue.counts() == {}


@pytest.mark.parametrize(
    ("commit", "keys", "ordinals"),
    [
        ("AllOrNothing", [], [2, 3, 5, 6]),
        ("StopOnFirstFailure", ["A"], [2]),
        ("ProcessAllIndependently", ["A", "B"], [2, 3, 5, 6]),
    ],
)
def test_commit_types_and_their_repeats(make_queue, uipath, clock, commit, keys, ordinals):
    queue = make_queue(unique_keys="ever")
    queue.add("Old")
    items = "A", "Old", {"SpecificContent": {}}, "B", "A", {"Reference": "C", "Name": "Other"}
    first = uipath.add_many(commit, *items)
    assert (first["Success"], [each["Ordinal"] for each in first["FailedItems"]]) == (False, ordinals)
    assert (first["FailedItems"][0]["Reference"], first["FailedItems"][0]["ErrorCode"]) == ("Old", "1016")
    assert first["Message"] == f"Items added: {len(keys)} of 6."
    clock.shift(2)
    assert uipath.add_many(commit, *items) == first
    assert queue.keys() == ["Old", *keys]
    assert uipath.add_many(commit, "Y", "Z") == {"Success": True, "Message": "Items added: 2 of 2.", "FailedItems": []}


def test_with_unique_keys_a_repeat_gets_the_first_item_and_any_other_duplicate_is_refused(make_queue, uipath, clock):
    queue = make_queue(unique_keys="ever")
    first = uipath.add("A", {"Amount": 1})
    assert uipath.add("A", {"Amount": 1}, expect=409)["errorCode"] == 1016
    clock.shift(32)
    uipath.add("A", {"Amount": 2}, expect=409)
    Orchestrator(queue.owner).add("A", {"Amount": 1}, expect=409)
    assert uipath.add("A", {"Amount": 1}) == first
    clock.shift(limits.UIPATH_REPEAT_SECONDS + 1)
    uipath.add("A", {"Amount": 1}, expect=409)
    assert queue.counts() == {"pending": 1}


def test_without_unique_keys_what_may_be_a_repeat_waits_for_a_person(queue, uipath, clock):
    uipath.add("A")
    uipath.add("A")
    clock.shift(limits.UIPATH_REPEAT_SECONDS + 1)
    uipath.add("A")
    assert queue.counts() == {"pending": 3}
    clock.shift(2)
    held = uipath.add("A")["Id"]
    assert (queue.item(held)["state"], queue.item(held)["reason"]) == ("on_hold", reasons.ADD_MAY_BE_REPEAT)
    queue.act(held, "resume")
    assert queue.counts() == {"pending": 4}


def test_a_repeat_is_known_though_it_runs_just_after_a_first_request_that_waited(queue, bot, uipath):
    waiting = held_requests.Hold()
    waiting.arrived_at -= 31
    bot.http.defaults[held_requests.ENVIRON_KEY] = waiting
    uipath.add("A")
    del bot.http.defaults[held_requests.ENVIRON_KEY]
    uipath.add("A")
    assert queue.counts() == {"pending": 1, "on_hold": 1}


def test_the_sdks_last_try_is_a_repeat_and_an_add_with_another_source_is_not(queue, uipath, clock):
    uipath.add("A", Source="1")
    clock.shift(4 * 30 + 19)
    assert [uipath.add("A", Source=each)["ControlRoomState"] for each in "12"] == ["on_hold", "pending"]


def test_a_repeat_is_held_if_the_first_item_has_already_given_up_its_key(make_queue, uipath, clock):
    queue = make_queue(unique_keys="open")
    uipath.add("A")
    uipath.finish(uipath.claim())
    clock.shift(31)
    uipath.add("A")
    assert queue.counts() == {"completed": 1, "on_hold": 1}


def test_an_idempotency_key_leaves_no_doubt(queue, bot, clock):
    one, other = (Orchestrator(bot, **{"Idempotency-Key": key}) for key in "12")
    first = one.add("A")
    clock.shift(2)
    assert one.add("A") == first != other.add("A")
    assert one.claim()["Id"] == one.claim()["Id"]
    assert queue.counts() == {"pending": 1, "locked": 1}
