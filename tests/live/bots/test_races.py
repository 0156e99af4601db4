"""Calls that meet on two real servers. Either may win, and each test holds whoever does."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise

import psycopg
import pytest

from tests.live.concurrency import at_once, numbered, post, running_site
from tests.live.processes import wait_for

ROUNDS = 12


@pytest.fixture(scope="module")
def site(tmp_path_factory, template_installation):
    with running_site(tmp_path_factory.mktemp("races"), template_installation) as site:
        yield site


def test_a_late_result_or_a_new_lease_wins_but_never_both(site):
    silent, next_bot = site.bots[:2]
    queue = site.queue(numbered(40), lease_seconds=1, on_lease_expiry="retry", max_retries=1)
    items = post(silent, f"{queue}/claim", count=40)["items"]
    with site.beating():
        wait_for(lambda: site.counts(queue) == {"pending": 40})
    site.admin.patch(queue, json={"lease_seconds": 900}).raise_for_status()
    lost = 0
    for item in items:
        late = partial(silent.post, f"/leases/{item['lease']}/complete")
        result, claim = at_once(late, partial(post, next_bot, f"{queue}/claim", key=item["key"]), spread=0.015)
        assert (result.json().get("code"), len(claim["items"])) in [(None, 0), ("lease_lost", 1)]
        lost += len(claim["items"])
    assert site.counts(queue) == site.recount(queue) == +Counter(locked=lost, completed=40 - lost)
    assert site.attempts(queue) == Counter({(1, "expired", "completed"): lost, (1, "completed", None): 40 - lost})


def test_a_queue_is_not_empty_while_another_claim_may_leave_its_last_item(site):
    if not site.installation.postgresql:
        pytest.skip("On SQLite, claims take turns")
    queue = site.queue(numbered(1))
    queue_id = site.admin.get(queue).json()["id"]
    with psycopg.connect(site.installation.env["CONTROLROOM_DATABASE_URL"]) as other, ThreadPoolExecutor(1) as pool:
        # As a claim that has read ahead, and turns out to be a repeat.
        other.execute("SELECT pg_advisory_xact_lock_shared(%s::bigint)", [queue_id])
        other.execute("SELECT 1 FROM queues_openitem WHERE queue_id = %s FOR UPDATE", [queue_id])
        claim = pool.submit(post, site.bots[0], f"{queue}/claim")
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        wait_for(lambda: claim.done() or other.execute(waiting).fetchone())
        other.rollback()
        assert len(claim.result()["items"]) == 1


def test_two_beats_and_two_editors_add_one_item_for_each_due_time(site):
    queue = site.queue()
    rule = {"name": "Load", "cron": "* * * * *", "missed": "all", "overlap": "allow"}
    schedule = post(site.admin, f"{queue}/schedules", **rule)["id"]
    site.sql(f"UPDATE queues_schedule SET next_due_at = next_due_at - {400 * 60_000_000} WHERE id = {schedule}")

    def edit(cron):
        for _ in range(ROUNDS):
            site.admin.patch(f"/schedules/{schedule}", json={"cron": cron}).raise_for_status()

    with site.beating():
        at_once(partial(edit, "*/1 * * * *"), partial(edit, "0-59 * * * *"))
        wait_for(lambda: site.counts(queue).get("pending", 0) >= 400)
        post(site.admin, f"/schedules/{schedule}/pause")
    keys = [key for (key,) in site.rows(queue, "SELECT key FROM queues_item")]
    due = sorted(datetime.fromisoformat(key.removeprefix("Load ")) for key in keys)
    assert {later - earlier for earlier, later in pairwise(due)} == {timedelta(minutes=1)}


def test_a_completion_stands_whether_it_comes_before_during_or_after_expiry(site):
    queue = site.queue(numbered(160), lease_seconds=1, on_lease_expiry="retry", unique_keys="open")

    def work(bot):
        held = [(post(bot, f"{queue}/claim")["items"][0], time.monotonic()) for _ in range(20)]
        for item, claimed_at in held:
            time.sleep(max(0, claimed_at + random.uniform(0.95, 1) - time.monotonic()))
            assert post(bot, f"/leases/{item['lease']}/complete")["state"] == "completed"

    with site.beating():
        at_once(*(partial(work, bot) for bot in site.bots))
    assert site.counts(queue) == site.recount(queue) == {"completed": 160}
    assert site.attempts(queue) == {(1, "completed", None): 160}
    assert post(site.admin, f"{queue}/items", items=numbered(160))["added"] == 160


def test_two_beats_apply_each_timer_once(site):
    silent = site.queue(numbered(2000), lease_seconds=1, on_lease_expiry="retry", max_retries=1)
    for bot in site.bots[:2]:
        post(bot, f"{silent}/claim", count=1000)
    overdue = site.queue(on_deadline="cancel")
    post(site.admin, f"{overdue}/items", items=numbered(2500, deadline="2020-01-01"), batch={})
    with site.beating():
        wait_for(lambda: site.counts(silent) == {"pending": 2000} and site.events(overdue, "batch.finished"))
    assert site.recount(silent) == {"pending": 2000}
    assert site.attempts(silent) == {(1, "expired", None): 2000}
    assert site.counts(overdue) == site.recount(overdue) == {"cancelled": 2500}
    assert len(site.events(overdue, "batch.finished")) == 1


def test_the_last_two_items_of_a_batch_finish_it_once(site):
    queue, batches = site.queue(), []

    def finish(bot, item):
        post(bot, f"/leases/{item['lease']}/complete")
        return bot.get(f"/batches/{item['batch']}").json()["state"]

    with site.beating():
        for _ in range(ROUNDS):
            batches.append(post(site.admin, f"{queue}/items", items=numbered(2), batch={})["batch"])
            held = [(bot, post(bot, f"{queue}/claim")["items"][0]) for bot in site.bots[:2]]
            assert "finished" in at_once(*(partial(finish, *each) for each in held))
    assert sorted(json.loads(after)["batch"] for after in site.events(queue, "batch.finished")) == batches


def test_stages_that_end_together_settle_their_batch_once_each_time(site):
    first, *later = (site.queue() for _ in range(3))
    follow_ups = [{"queue": queue.removeprefix("/queues/"), "data": {"n": 1}} for queue in later]

    def finish(bot, item, call="complete", **body):
        post(bot, f"/leases/{item['lease']}/{call}", **body)
        return site.get(f"/batches/{item['batch']}")["settled"]

    def take(bot, queue):
        return post(bot, f"{queue}/claim")["items"][0]

    def settlings(batch):
        return [json.loads(after)["batch"] for after in site.events(first, "batch.settled")].count(batch)

    with site.beating():
        for _ in range(ROUNDS // 2):
            batch = post(site.admin, f"{first}/items", items=numbered(1), batch={})["batch"]
            assert not finish(site.bots[0], take(site.bots[0], first), follow_ups=follow_ups)
            held = [(bot, take(bot, queue)) for bot, queue in zip(site.bots, later, strict=False)]
            assert any(at_once(*(partial(finish, *each, "exception", reason="No") for each in held)))
            assert settlings(batch) == 1

            # One stage's retry meets the end of the other's. The batch may settle between them, but not with it open.
            (bot, one), (_bot, other) = held
            post(site.admin, f"/items/{one['id']}/retry")
            retry = partial(post, site.admin, f"/items/{other['id']}/retry")
            at_once(partial(finish, bot, take(bot, later[0])), retry, spread=0.02)
            assert not site.get(f"/batches/{batch}")["settled"]
            before = settlings(batch)
            assert finish(bot, take(bot, later[1])) and settlings(batch) == before + 1 <= 3


@pytest.mark.parametrize("limit", ["max_locked", "max_starts_per_minute"])
def test_a_limit_holds_across_servers(site, limit):
    for _ in range(ROUNDS):
        queue = site.queue(numbered(20))
        # Both servers get to know the queue without its limit.
        at_once(*(partial(post, bot, f"{queue}/claim", count=0) for bot in site.bots[:2]))
        site.admin.patch(queue, json={limit: 5}).raise_for_status()
        claims = at_once(*(partial(post, bot, f"{queue}/claim", count=2) for bot in site.bots))
        # Claims that share a transaction also share the five, so the split depends on which came together.
        sizes = [len(claim["items"]) for claim in claims]
        assert (sum(sizes), max(sizes) <= 2) == (5, True)
        assert {claim["reason"] for claim in claims} == {None, "limit_reached"}


@pytest.mark.parametrize("unique", ["open", "ever"])
def test_concurrent_loaders_add_each_key_once(site, unique):
    queue = site.queue(unique_keys=unique)

    def load(bot):
        rows = {}
        # Small adds lock their keys, and large ones the queue.
        for first, end in pairwise([0, 30, *range(35, 100, 5), *range(100, 240, 20), 240, 270, 300]):
            numbers = random.sample(range(first, end), end - first)
            added = post(bot, f"{queue}/items", items=[{"data": {"n": number}} for number in numbers])
            rows |= zip(numbers, added["items"], strict=True)
        return rows

    loads = at_once(*(partial(load, bot) for bot in site.bots))
    for number in range(300):
        assert len({rows[number]["id"] for rows in loads}) == 1
        assert [rows[number]["outcome"] for rows in loads].count("added") == 1
    assert site.counts(queue) == site.recount(queue) == {"pending": 300}


def test_concurrent_repeats_of_one_key_get_one_reply(site):
    queue, results = site.queue(), []
    headers = {"Authorization": site.bots[0].headers["Authorization"]}

    def repeated(call, **body):
        options = {"json": body, "headers": {**headers, "Idempotency-Key": str(random.random())}}
        replies = at_once(*(partial(bot.post, f"{queue}/{call}", **options) for bot in site.bots[:4]))
        assert len({reply.raise_for_status().content for reply in replies}) == 1
        return replies[0].json()

    for _ in range(ROUNDS):
        repeated("items", items=numbered(3))
        claim = repeated("claim", count=2, results=results)
        results = [{"lease": item["lease"], "outcome": "completed"} for item in claim["items"]]
    assert site.counts(queue) == site.recount(queue) == {"pending": ROUNDS, "locked": 2, "completed": 2 * ROUNDS - 2}


@pytest.mark.parametrize("settings", [{}, {"pause_after_failures": 10}])
def test_two_queues_feed_each_other(site, settings):
    queues = [site.queue(numbered(40), **settings) for _ in range(2)]

    def work(bot, source, target):
        for item in post(bot, f"{source}/claim", count=10)["items"]:
            follow_up = {"queue": target.removeprefix("/queues/"), "data": item["data"], "priority": 1}
            post(bot, f"/leases/{item['lease']}/complete", follow_ups=[follow_up])

    at_once(*(partial(work, bot, *(queues if n < 4 else queues[::-1])) for n, bot in enumerate(site.bots)))
    for queue in queues:
        assert site.counts(queue) == site.recount(queue) == {"completed": 40, "pending": 40}
    if site.installation.postgresql:
        assert site.sql("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()") == [(0,)]


def test_a_queue_is_deleted_or_claimed_from_but_never_both(site):
    for _ in range(2 * ROUNDS):
        queue = site.queue(numbered(3, tags=["uk"]))
        deletion, claim, *adds = at_once(
            partial(site.admin.delete, queue),
            partial(site.bots[1].post, f"{queue}/claim"),
            *(partial(bot.post, f"{queue}/items", json={"items": numbered(3)}) for bot in site.bots[2:5]),
            spread=0.015,
        )
        assert (deletion.status_code, claim.status_code) in [(204, 404), (409, 200)]
        assert {add.status_code for add in adds} <= ({201, 404} if deletion.is_success else {201})
    for table in ("item", "openitem", "tag", "tally"):
        assert not site.sql(f"SELECT 1 FROM queues_{table} WHERE queue_id NOT IN (SELECT id FROM queues_queue)")


def test_watchers_that_ask_at_once_start_no_more_runs_than_are_needed(site):
    for _round in range(4):
        queue = site.queue(numbered(25))
        asked = at_once(*(partial(post, bot, f"{queue}/runs", worker="vm", items_per_run=10) for bot in site.bots))
        assert Counter(each["reason"] for each in asked) == {None: 3, "enough_runs": 5}


def test_a_claim_that_meets_its_runs_end_leaves_nothing_locked(site):
    watcher, on_other_server = site.bots[:2]
    queue = site.queue(numbered(50))
    claimed = 0
    for _round in range(40):
        started = post(watcher, f"{queue}/runs", worker="vm")
        claim = partial(on_other_server.post, f"{queue}/claim", headers={"Authorization": f"Bearer {started['token']}"})
        reply, run = at_once(claim, partial(post, watcher, f"/runs/{started['run']['id']}/finish"), spread=0.015)
        assert (reply.status_code, run["attempts"]["abandoned"]) in [(200, 1), (401, 0)]
        claimed += run["attempts"]["abandoned"]
    assert site.counts(queue) == site.recount(queue) == +Counter(unknown=claimed, pending=50 - claimed)
