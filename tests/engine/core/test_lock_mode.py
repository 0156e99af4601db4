"""Bots on a queue with a limit and the outage guard go one at a time only when that is needed."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import DataError, OperationalError, connection, connections
from django.db.transaction import atomic

from queues import db
from queues.db import lock_waits
from queues.db.postgresql_backend import pipeline
from queues.engine.claim import allocation
from queues.engine.claim.next_items import Wanted
from queues.engine.core import transaction
from queues.models import Queue
from tests.live.processes import wait_for

on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer, and no server")


def is_exclusive(queue):
    return transaction.run(lambda txn: txn.enter(queue.id).is_exclusive)


def test_the_lock_is_shared_until_a_failure_and_again_after_a_success(make_queue, clock):
    queue = make_queue(pause_after_failures=5)
    queue.add("a", "b", "c", "d")
    queue.finish(queue.take())
    assert not is_exclusive(queue)
    queue.fail(queue.take())
    assert is_exclusive(queue)
    clock.shift(1)
    queue.finish(queue.take())
    assert [is_exclusive(queue) for _each in range(2)][1] is False


def test_the_lock_is_shared_until_half_of_the_limit_is_used(make_queue):
    queue = make_queue(max_locked=100)
    queue.add(*map(str, range(200)))
    queue.claim(count=50)
    assert not is_exclusive(queue)
    queue.take()
    assert is_exclusive(queue)


@on_postgresql
def test_two_claims_that_each_saw_room_do_not_pass_the_limit_together(transactional_db, make_queue):
    queue = make_queue(max_locked=100)
    queue.add(*map(str, range(200)))
    queue.finish(queue.take())
    tries = []

    def other_claim():
        try:
            return len(queue.claim(count=70)["items"])
        finally:
            connections.close_all()

    def slow_claim(txn):
        unit = txn.enter(queue.id)
        (picked,) = allocation.allocate(unit, [allocation.Claimant(queue.bot.account.id, None, 70, Wanted())])
        if not tries:
            other = threads.submit(other_claim)
            wait_for(other.done)
            assert other.result() == 70
        tries.append((unit.is_exclusive, len(picked)))

    with ThreadPoolExecutor(1) as threads:
        transaction.run(slow_claim)
    assert tries == [(False, 70), (True, 30)]
    assert queue.counts() == {"locked": 100, "pending": 99, "completed": 1}


@on_postgresql
def test_a_call_with_every_rule_makes_two_round_trips(transactional_db, make_queue, monkeypatch, clock):
    queue = make_queue(max_locked=1000, pause_after_failures=5, max_retries=2, unique_keys="ever")
    queue.add(*"abcde")
    first, second = queue.take(), queue.take()
    trips, run, run_alone = [], pipeline.run, connection.statements.run
    monkeypatch.setattr(pipeline, "run", lambda *given: trips.append("pipeline") or run(*given))
    monkeypatch.setitem(vars(connection.statements), "run", lambda *given: trips.append(given[0]) or run_alone(*given))
    body = {"count": 2, "results": [{"lease": first["lease"], "outcome": "completed"}]}
    assert len(queue.bot.post(f"{queue.path}/claim", body, key="once")["items"]) == 2
    assert queue.finish(second)["state"] == "completed"
    assert trips == ["pipeline", "COMMIT", "pipeline"] * 2


def test_an_item_that_was_read_ahead_is_not_handed_out_past_its_deadline(make_queue, clock, monkeypatch):
    queue = make_queue(on_deadline="cancel")
    queue.add("a", "late", deadline={"seconds": 5})
    queue.add("b")
    queue.take()
    enter = transaction.Transaction.enter
    monkeypatch.setattr(transaction.Transaction, "enter", lambda *given: clock.shift(10) or enter(*given))
    assert queue.take()["key"] == "b"


def test_keys_have_locks_of_their_own_only_while_the_whole_transaction_has_few(make_queue, monkeypatch):
    """A lock for each follow-up of a large claim would fill PostgreSQL's lock table."""
    queue = make_queue(unique_keys="ever")
    queue.add(*"abcd")
    held = queue.claim(count=3)["items"]
    numbers, defer_locks = set(), db.defer_locks
    monkeypatch.setattr(db, "defer_locks", lambda locks, *now: numbers.update(locks) or defer_locks(locks, *now))
    results = [
        {
            "lease": item["lease"],
            "outcome": "completed",
            "follow_ups": [{"queue": item["queue"], "data": {"Name": f"{item['key']}{n}"}} for n in range(15)],
        }
        for item in held
    ]
    assert all(each["ok"] for each in queue.claim(count=0, results=results)["results"])
    assert len(numbers - {queue.id}) == 15
    assert queue.counts() == {"pending": 46, "completed": 3}


@on_postgresql
def test_another_division_by_zero_is_not_taken_for_a_full_limit(transactional_db, make_queue):
    queue, tries = make_queue(max_locked=100), []

    def faulty(txn):
        tries.append(txn.enter(queue.id).is_exclusive)
        assert len(tries) < 5
        db.defer("SELECT 1 / $1::integer", 0)

    with pytest.raises(DataError):
        transaction.run(faulty)


@on_postgresql
def test_a_savepoint_that_is_rolled_back_drops_only_its_own_deferred_statements(transactional_db, make_queue):
    queue = make_queue()
    with atomic():
        db.defer("UPDATE queues_queue SET lease_seconds = 77")
        with pytest.raises(KeyError), atomic():
            db.defer("SELECT 1 / $1::integer", 0)
            raise KeyError
    assert Queue.objects.get(id=queue.id).lease_seconds == 77


@on_postgresql
def test_a_lock_timeout_in_the_last_writes_is_noted(transactional_db, make_queue, monkeypatch):
    queue, noted = make_queue(), []
    monkeypatch.setattr(lock_waits, "note_timeout", noted.extend)

    def work(txn):
        txn.enter(queue.id).audit(None, "outage.began")
        db.defer("SET LOCAL lock_timeout = '1ms'")

    with closing(connections.create_connection("default")) as other, other.cursor() as cursor:
        # Prepared now, so that only the commit waits.
        transaction.run(work)
        cursor.execute("BEGIN; LOCK queues_auditevent")
        with pytest.raises(OperationalError):
            transaction.run(work)
    assert noted == [queue.id]
