"""No way in stores a secret's value, and none changes an item's data."""

import html
import json
from base64 import b64encode
from itertools import pairwise
from random import Random
from urllib.parse import quote, quote_plus

import pytest

from queues import tasks
from queues.common import limits, text
from queues.domain.masks.secret_masking import MASK, Masker, forms_of
from queues.models import Account, Secret
from tests.api.test_attachments import send
from tests.operations.robocorp.task import Task
from tests.operations.secrets.helpers import LOGIN, PASSWORD, database_text, put, read
from tests.statements import recorded_statements

SAID, STORED = f"Refused {PASSWORD}.", f"Refused {MASK}."


@pytest.fixture
def queue(make_queue):
    queue = make_queue()
    put(queue)
    queue.add("Ken")
    yield queue
    assert "4dor" not in database_text()


def masker_of(value):
    return Masker(dict.fromkeys(forms_of(value), "SAP"))


def status_after(queue, words):
    queue.add("Ken")
    return queue.finish(queue.take(), status=words)["status"]


@pytest.mark.parametrize(
    "escape",
    [
        lambda value: json.dumps(value)[1:-1],
        lambda value: json.dumps(json.dumps(value, ensure_ascii=False)[1:-1])[1:-1],
        lambda value: repr(value)[1:-1],
        lambda value: quote(value, safe=""),
        quote_plus,
        html.escape,
        lambda value: b64encode(f"rpa-user-01:{value}".encode()).decode().rstrip("="),
    ],
)
def test_escaped_forms_are_found(escape):
    assert masker_of(LOGIN).text(f"rpa-user-01 sent <{escape(PASSWORD)}>") == f"rpa-user-01 sent <{MASK}>"


def test_what_would_turn_up_by_chance_stays():
    assert masker_of("12345").text("12345") == "12345"
    assert masker_of("123456").text("PIN 123456, order 91234567") == f"PIN {MASK}, order 91234567"


def test_a_value_is_found_wherever_a_text_is_split_or_cut():
    masker, chance, words = masker_of(LOGIN), Random(1), f"a {PASSWORD} {PASSWORD} b {quote(PASSWORD)}"
    for _ in range(50):
        cuts = [0, *sorted(chance.sample(range(len(words)), 3)), len(words)]
        parts = [words[start:end] for start, end in pairwise(cuts)]
        assert "".join(masker.parts(parts)) == masker.text(words)
    cut = text.SHORTENED
    assert masker.message(f"a {PASSWORD[:9]}{cut}b{cut}{PASSWORD[2:]} c") == f"a {MASK}{cut}b{cut}{MASK} c"


@pytest.mark.parametrize("call", ["exception", "abandon"])
def test_a_lease_call_and_its_repeat(queue, call):
    item = queue.take()
    queue.finish(item, "heartbeat", status=SAID, checkpoint={"step": [SAID]})
    assert queue.item(item["id"])["checkpoint"] == {"step": [STORED]}
    for _ in range(2):
        done = queue.finish(item, call, reason=SAID, output={PASSWORD: 1, MASK: 2, "n": 1})
    assert (done["reason"], done["status"]) == (STORED, STORED)
    assert list(done["output"].values()) == [1, 2, 1]


def test_results_in_a_claim_and_late_ones(queue, clock):
    item = queue.take()
    clock.shift(24 * 3600)
    tasks.tick()
    result = {"lease": item["lease"], "outcome": "exception", "reason": SAID}
    queue.bot.post(f"{queue.path}/claim", {"results": [result]}, key="one")
    assert queue.item(item["id"])["reason"] == STORED


def test_a_reason_that_the_server_shortens_through_the_value(queue):
    half = (limits.REASON_LENGTH - len(text.SHORTENED)) // 2
    reason = queue.fail(queue.take(), "x" * (half - 12) + PASSWORD + "y" * limits.REASON_LENGTH)["reason"]
    assert f"x{MASK}" in reason


def test_data_and_tags_are_refused_and_not_altered(queue):
    item, leaky = queue.take(), {"Name": "Ken", "Login": [SAID]}
    follow_up = {"queue": queue.name, "data": {"Name": "Ana"}}
    refusals = [
        queue.finish(item, "heartbeat", 400, data=leaky),
        queue.finish(item, "complete", 400, follow_ups=[follow_up, follow_up | {"data": leaky}]),
        queue.finish(item, "complete", 400, follow_ups=[follow_up | {"tags": [PASSWORD]}]),
        queue.bot.post(f"{queue.path}/items", {"items": [{"data": leaky}]}, expect=400),
        queue.bot.post(f"/items/{item['id']}/tag", {"add": [PASSWORD]}, expect=400),
        queue.bot.post(
            f"{queue.path}/bulk-actions", {"do": {"action": "tag", "add": [PASSWORD]}, "ids": [1]}, expect=400
        ),
    ]
    assert [each["errors"][0]["pointer"] for each in refusals] == [
        *("/data/Login/0", "/follow_ups/1/data/Login/0", "/follow_ups/0/tags/0", "/items/0/data/Login/0"),
        *("/add/0", "/add/0"),
    ]
    assert {each["code"] for each in refusals} == {"secret_in_data"} and "4dor" not in str(refusals)
    assert queue.counts() == {"locked": 1}
    (added,) = queue.finish(item, follow_ups=[follow_up | {"status": SAID}])["follow_ups"]
    assert queue.item(added["id"])["status"] == STORED


def test_data_that_had_the_value_first_keeps_it(make_queue):
    queue, data = make_queue(), {"Name": "Ken", "Supplier": "Acme Holdings"}
    put(queue, value={"company": "Acme Holdings", "password": PASSWORD})
    queue.add({"data": data})
    follow_up = {"queue": queue.name, "data": data | {"Name": "Ana"}}
    assert queue.finish(queue.take(), data=data | {"Paid": 1}, follow_ups=[follow_up])["data"] == data | {"Paid": 1}
    assert queue.take()["data"] == follow_up["data"]


def test_comments_and_batch_names(queue):
    item = queue.take()
    queue.bot.post(f"/items/{item['id']}/comment", {"comment": SAID})
    queue.bot.post(f"/items/{item['id']}/priority", {"priority": 1, "comment": SAID})
    queue.bot.post(f"/items/{item['id']}/copy", {"queue": queue.name, "comment": SAID})
    queue.bot.post(f"{queue.path}/items", {"items": [{"data": {"Name": "Ana"}}], "batch": {"name": SAID}})
    assert database_text().count(STORED) == 4


def test_an_attempts_log_is_masked_and_a_document_is_not(queue, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    path, start = f"/leases/{queue.take()['lease']}", b"\xff" * (256 * 1024 - 22)
    for name, expected in (("trace.LOG", STORED), ("invoice.csv", SAID)):
        sent = send(queue.bot, path, start + SAID.encode(), name)
        assert queue.owner.send("GET", f"/attachments/{sent['id']}/content").getvalue() == start + expected.encode()
    sent = send(queue.bot, path, f"\ufeff{SAID}".encode("utf-16-le"), "transcript.txt")
    assert queue.owner.send("GET", f"/attachments/{sent['id']}/content").getvalue().decode("utf-16") == STORED


def test_a_robocorp_task(queue, make_queue, bot):
    queue.change(next_queue=make_queue("Next").name)
    task = Task(bot, queue.name)
    item = task.reserve()
    output = task.output(item, {})
    for refused in (
        task.on("PUT", item, "data", {"Name": "Ken", "Login": SAID}, expect=400),
        task.on("PUT", output, "data", {"Name": SAID}, expect=400),
        task.call("POST", f"{task.process}/work-items/{item}/output", {"payload": SAID}, expect=400),
    ):
        assert refused["code"] == "secret_in_data"
    task.release(item, "FAILED", exception={"code": "LOGIN", "message": SAID})
    assert queue.owner.get(f"{queue.path}/items")["results"][0]["reason"] == f"LOGIN: {STORED}"


def test_what_a_bot_has_read_is_masked_in_its_other_queues_at_once(queue, make_queue, admin):
    other = make_queue("Other")
    other.add("a", "b")
    first, second = other.take(), other.take()
    read(queue)
    assert other.fail(first, SAID)["reason"] == STORED
    admin.delete(queue.path)
    assert other.fail(second, SAID)["reason"] == STORED


def test_one_who_cannot_read_it_cannot_try_guesses(make_queue, make_caller):
    loader = make_caller("loader", kind=Account.Kind.BOT)
    queue = make_queue(participants={"accounts": ["loader"]})
    put(queue)
    loader.post(f"{queue.path}/items", {"items": [{"data": {"Name": SAID}, "status": SAID}]})
    assert queue.take()["status"] == SAID


def test_previous_values_stay_masked_for_a_while(make_queue, clock):
    queue = make_queue()
    for value in ("first-value", *["second-value"] * (limits.RETIRED_VALUES + 2)):
        put(queue, value=value)
    assert status_after(queue, "first-value second-value") == f"{MASK} {MASK}"
    clock.shift(limits.RETIRED_SECRET_DAYS * 24 * 3600 + 1)
    tasks.housekeep()
    assert status_after(queue, "first-value second-value") == f"first-value {MASK}"
    put(queue, value="second-value", plain=True, confirm=["unmask_data"])
    assert status_after(queue, "second-value") == "second-value"


def test_a_damaged_value_does_not_stop_results(make_queue):
    queue = make_queue()
    put(queue)
    Secret.objects.update(value=Secret.objects.get().value[:-8] + "AAAAAAAA")
    assert status_after(queue, "Posted") == "Posted"
    put(queue)
    assert status_after(queue, SAID) == STORED


def test_masking_runs_no_statement_of_its_own(make_queue, clock):
    queue = make_queue()
    queue.add("a", "b")
    queue.fail(queue.take())
    with recorded_statements() as statements:
        queue.fail(queue.take())
        queue.add("c")
    assert statements and not [each for each in statements if 'queues_secret"' in each]
