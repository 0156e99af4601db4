"""Calls that meet in one transaction end as if they had come one after the other."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection, connections

from queues.common.errors import Problem, Unauthorized
from queues.engine.core import grouped_calls, transaction
from tests.live.processes import wait_for
from tests.statements import recorded_statements


@pytest.fixture
def together(monkeypatch):
    """Catches each call on its way to the engine, and then runs them as one group."""

    def run_group(*calls, cached=False):
        caught = []

        def catch(_key, call):
            if not cached:
                call.actor = call.actor._replace(is_cached=False)
            caught.append(call)
            raise Problem("Caught.")

        group = []
        with monkeypatch.context() as patch:
            patch.setattr(grouped_calls._group_commit, "submit", catch)
            for call in calls:
                caught.clear()
                call()
                group.append(caught[0])
        return grouped_calls._run_transaction(None, group)

    return run_group


@pytest.mark.parametrize(
    ("outcome", "word", "code", "counts"),
    [
        ("completed", "complete", None, {"completed": 1}),
        ("completed", "release", "result_conflict", {"completed": 1}),
        ("completed", "heartbeat", "lease_lost", {"completed": 1}),
        ("released", "complete", "result_conflict", {"locked": 1}),
    ],
)
def test_the_result_on_the_claim_stands(queue, together, outcome, word, code, counts):
    queue.add("a")
    held = queue.take()
    body = {"results": [{"lease": held["lease"], "outcome": outcome}]}
    claimed, called = together(
        lambda: queue.bot.post(f"{queue.path}/claim", body, expect=500),
        lambda: queue.finish(held, word, expect=500),
    )
    assert claimed.reply.results[0].ok
    assert getattr(called, "code", None) == code
    assert queue.counts() == counts


def claiming(queue, key=None, **body):
    return partial(queue.bot.send, "POST", f"{queue.path}/claim", body, key)


def completion(item, **more):
    return {"lease": item["lease"], "outcome": "completed", **more}


def keys_in(outcome):
    return [contents[0] for _row, contents in outcome.picked]


def test_a_lease_call_that_comes_first_stands(queue, together):
    queue.add("a")
    held = queue.take()
    _called, claimed = together(
        lambda: queue.finish(held, "release", expect=500), claiming(queue, count=0, results=[completion(held)])
    )
    assert (claimed.reply.results[0].code, queue.counts()) == ("result_conflict", {"pending": 1})


def test_each_queue_keeps_its_own_items_rules_and_counts(make_queue, together, clock):
    fed, limited = make_queue("Fed", unique_keys="open"), make_queue("Limited", max_locked=1)
    overdue, plain = make_queue("Overdue", lease_seconds=5), make_queue("Plain")
    for queue in (limited, overdue, plain):
        queue.add(f"{queue.name} 1", f"{queue.name} 2", tags=["urgent"])
    overdue.take()
    held = plain.take()
    clock.shift(6)
    outcomes = together(
        claiming(plain, "once", results=[completion(held, follow_ups=[{"queue": "Fed", "data": {"Name": "new"}}])]),
        claiming(limited),
        claiming(overdue, tag_filter="urgent"),
        claiming(limited),
        claiming(fed),
    )
    assert [keys_in(each) for each in outcomes] == [["Plain 2"], ["Limited 1"], ["Overdue 2"], [], ["new"]]
    assert [queue.counts() for queue in (fed, limited, overdue, plain)] == [
        {"locked": 1},
        {"locked": 1, "pending": 1},
        {"locked": 1, "unknown": 1},
        {"locked": 1, "completed": 1},
    ]


def test_a_lease_that_names_the_wrong_queue_settles_nothing(make_queue, together):
    one, other = make_queue("One"), make_queue("Other")
    other.add("a")
    held = other.take()
    misnamed = {"lease": held["lease"].replace(str(other.id), str(one.id), 1)}
    wrong, _empty = together(claiming(one, results=[completion(misnamed)]), claiming(other))
    assert (wrong.reply.results[0].code, other.counts()) == ("lease_not_found", {"locked": 1})


def test_a_grant_on_one_queue_does_not_vouch_for_another(make_queue, together, clock):
    kept, taken = make_queue("Kept"), make_queue("Taken")
    for queue in (kept, taken):
        queue.add("a", "b", "c")
        queue.take()
    assert [keys_in(each) for each in together(claiming(kept), claiming(taken), cached=True)] == [["b"], ["b"]]
    taken.change(consumers={"accounts": []})
    with pytest.raises(Unauthorized):
        together(claiming(kept), claiming(taken), cached=True)
    assert taken.counts() == {"locked": 2, "pending": 1}


def test_a_further_queue_in_a_group_adds_one_statement(make_queue, together, monkeypatch):
    queues = [make_queue(f"Q{number}") for number in range(4)]
    for queue in queues:
        queue.add("a", "b")
    calls = [claiming(queue, results=[completion(queue.take())]) for queue in queues]
    run_group, counts = grouped_calls._run_transaction, []

    def counting(*group):
        with recorded_statements() as statements:
            outcomes = run_group(*group)
        counts.append(sum("SELECT" in each and "INSERT" not in each for each in statements))
        return outcomes

    monkeypatch.setattr(grouped_calls, "_run_transaction", counting)
    together(calls[0])
    together(*calls[1:])
    assert counts[1] == counts[0] + 2


def test_a_result_with_many_follow_ups_goes_with_its_own_queue(queue, monkeypatch):
    queue.add("a", "b", "c")
    few, *many = (queue.take() for _each in range(3))
    new = [{"queue": queue.name, "data": {"Name": str(number)}} for number in range(20)]
    submit, keys = grouped_calls._group_commit.submit, []
    monkeypatch.setattr(grouped_calls._group_commit, "submit", lambda key, call: keys.append(key) or submit(key, call))
    queue.finish(few, "complete", follow_ups=new[:19])
    queue.finish(many[0], "complete", follow_ups=new)
    claiming(queue, count=0, results=[completion(many[1], follow_ups=new)])()
    assert keys == [None, queue.id, queue.id]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer")
def test_a_queue_that_is_held_keeps_only_its_own_bots_waiting(transactional_db, make_queue):
    held, free = make_queue("Held"), make_queue("Free")
    held.add("a")
    free.add("b")

    def take(queue):
        try:
            return queue.take()["key"]
        finally:
            connections.close_all()

    with ThreadPoolExecutor(2) as threads:
        with transaction.exclusive(held.id):
            waiting = threads.submit(take, held)
            wait_for(lambda: held.id in grouped_calls._group_commit._waiting)
            assert (threads.submit(take, free).result(30), waiting.done()) == ("b", False)
        assert waiting.result() == "a"


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer")
def test_a_call_that_timed_out_with_no_thread_is_run_again_in_its_own_queue(transactional_db, queue, monkeypatch):
    queue.add("a", "b")
    run_group, calls, keys = grouped_calls._run_transaction, [], []

    def recording(key, group):
        keys.append(key)
        calls.extend(group)
        try:
            return run_group(key, group)
        finally:
            # Nothing else would close that of the leader's thread.
            connection.close()

    monkeypatch.setattr(grouped_calls, "_run_transaction", recording)
    queue.take()
    with transaction.exclusive(queue.id):
        assert asyncio.run(grouped_calls.run_async(calls[0])) is None
    assert queue.take()["key"] == "b"
    claiming(queue)()
    assert keys == [None, None, queue.id, None]
