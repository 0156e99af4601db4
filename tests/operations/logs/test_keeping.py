"""Encryption, retention, erasure and deletion."""

import pytest

from queues import tasks
from queues.models import Log, LogErasure, LogPart, LogQueue
from queues.operations.logs import masking
from queues.storage import keyring
from tests.operations.logs.helpers import attempt_log, of_item, run_log, start, work
from tests.operations.privacy.erasure.canaries import finish_erasing, places
from tests.operations.privacy.erasure.test_text_erasure import erase, find, listed
from tests.operations.privacy.test_encryption import keep_only_keys, keys, plain_copies, run_jobs


def meanwhile(monkeypatch, happen):
    """Between the next upload's masking and its commit."""
    masked = masking.masked

    def interrupted(*args, **kwargs):
        monkeypatch.setattr(masking, "masked", masked)
        found = masked(*args, **kwargs)
        happen()
        return found

    monkeypatch.setattr(masking, "masked", interrupted)


def test_logs_are_encrypted_with_their_queue_and_follow_its_key(run, queue, settings, monkeypatch):
    own = of_item(queue, item := queue.take())
    own.write("canary\nunfinished canary")
    run.out.write("canary 1\n")
    keys("add")
    meanwhile(monkeypatch, lambda: (queue.change(encrypted=True), run_jobs()))
    run.out.write("canary 2")
    assert plain_copies(settings) == []
    run.out.write(" and 3\n")
    assert plain_copies(settings) == []
    keys("add")
    keys("rotate")
    run_jobs()
    keep_only_keys(keyring.ids()[-1])
    assert run_log(run) == "canary 1\ncanary 2 and 3\n"
    assert attempt_log(queue, item["id"]) == "canary\nunfinished canary"


def test_a_run_that_turns_to_an_encrypted_queue_is_encrypted(run, clock, make_queue, settings):
    keys("add")
    closed = make_queue("Closed", encrypted=True)
    closed.add("a")
    work(run, clock, "canary\n", queue=closed)
    assert (plain_copies(settings), run_log(run)) == ([], "canary\n")


@pytest.mark.parametrize("encrypted", [False, True])
def test_erasing_an_item_takes_its_lines_and_values_also_those_that_come_late(clock, make_queue, encrypted):
    keys("add")
    queue = make_queue(encrypted=encrypted)
    queue.add({"data": {"Name": "canary-1", "Who": "Zoe Canary"}}, "other-1")
    run = start(queue)
    clock.shift(1)
    own = of_item(queue, item := run.queue.take())
    own.write("canary\n")
    run.out.write("born in Canary Wharf\n", "aged 40\n")
    run.queue.finish(item)
    other = work(run, clock, "other-1 went well\n")
    run.out.write("Done: canary-1 (ZOE CANARY), other-1\n")

    queue.act(item["id"], "erase")
    left = "[erased]\nother-1 went well\nDone: [erased] ([erased]), other-1\n"
    assert run_log(run) == left
    finish_erasing()
    assert (places(), run_log(run), attempt_log(queue, other)) == (set(), left, "other-1 went well\n")

    run.out.write("late canary\n", age=4)
    run.out.write("Zoe Canary again\n")
    assert own.refusal(404) == "lease_not_found"
    assert (places(), run_log(run)) == (set(), f"{left}[erased]\n[erased] again\n")
    clock.shift(3_601)
    tasks.housekeep()
    assert not LogErasure.objects.exists()


def test_an_upload_under_way_does_not_outlast_an_erasure(run, clock, queue, monkeypatch):
    def erasing(item_id):
        meanwhile(monkeypatch, lambda: (queue.act(item_id, "erase"), finish_erasing()))

    erasing(work(run, clock, "a\n"))
    run.out.write("canary\n", age=2)
    queue.finish(item := queue.take())
    erasing(item["id"])
    assert of_item(queue, item).refusal(404, "canary\n") == "lease_not_found"
    assert places() == set()


def test_a_text_is_found_and_erased_in_logs(run, queue):
    run.out.write("Calling Zoe ", "Canary\nand zoe canary")
    of_item(queue, item := queue.take()).write("for Zoe Canary\n")
    path = find(queue.owner, "Zoe Canary")
    assert [place["kind"] for place in listed(queue.owner, path)] == ["log", "log"]
    page = queue.owner.browser().get(path).text
    assert f'href="/runs/{run.id}"' in page and f'href="/items/{item["id"]}"' in page
    assert erase(queue.owner, path) == ("done", [])
    assert (places(), run_log(run)) == (set(), "Calling [erased]\nand [erased]")


def test_deleting_an_item_deletes_what_was_logged_during_it(run, clock, queue):
    own = of_item(queue, item := run.queue.take())
    own.write("canary\n")
    run.out.write("canary\n")
    run.queue.finish(item)
    work(run, clock, "other\n")
    queue.owner.delete(f"/items/{item['id']}")
    tasks.housekeep()
    assert (places(), run_log(run)) == (set(), "[erased]\nother\n")


def test_deleting_a_queue_deletes_every_log_that_may_quote_it(run, clock, queue, make_queue):
    payroll = make_queue("Payroll")
    payroll.add("a", "b")
    work(run, clock, "canary\n", queue=payroll)
    own = of_item(payroll, item := payroll.take())
    own.write("canary\n")
    payroll.finish(item)
    queue.owner.delete(payroll.path)
    tasks.housekeep()
    assert [model.objects.count() for model in (Log, LogPart, LogQueue)] == [0, 0, 0]
    run.out.write("on it goes\n")
    assert run_log(run) == "[… 7 characters left out …]\non it goes\n"


def test_retention_takes_old_lines_even_from_a_run_that_goes_on(run, clock, queue):
    queue.change(retention_days=2, confirm=["delete_data"])
    own = of_item(queue, item := run.queue.take())
    own.write("canary\n")
    run.out.write("canary\n")
    queue.finish(item)
    clock.shift(86_400)
    run.out.write("newer\n")
    clock.shift(86_401)
    tasks.housekeep()
    assert (places(), run_log(run)) == (set(), "[… 7 characters left out …]\nnewer\n")
    run.exit()
    clock.shift(3 * 86_400)
    tasks.housekeep()
    assert not Log.objects.exists()
