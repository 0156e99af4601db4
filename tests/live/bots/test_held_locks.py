"""A transaction that someone leaves open in psql or sqlite3, while real servers have many bots."""

import re
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest

from tests.live.installation import ADMIN, PASSWORD
from tests.live.processes import wait_for
from tests.live.server import Server

BOTS = 24
LEASE_SECONDS = 5
ITEMS = {"items": [{"data": {"n": n}} for n in range(2)]}
REFUSED = (503, "database_locked", "2")


def new_queue(api, name, lease_seconds=600):
    settings = {"name": name, "consumers": {"accounts": [ADMIN]}, "lease_seconds": lease_seconds}
    queue_id = api.post("/queues", json=settings).raise_for_status().json()["id"]
    api.post(f"/queues/{name}/items", json=ITEMS).raise_for_status()
    return queue_id


def claim(api, name):
    return api.post(f"/queues/{name}/claim").raise_for_status().json()["items"][0]


def signed_in(server):
    browser = server.client(follow_redirects=True)
    form = browser.get("/")
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
    browser.post(form.url, data={"csrfmiddlewaretoken": token, "name": ADMIN, "password": PASSWORD})
    return browser


def outcome(reply):
    return (
        reply.status_code
        if reply.is_success
        else (reply.status_code, reply.json()["code"], reply.headers["Retry-After"])
    )


@contextmanager
def calling(servers, path, body=None):
    """More callers than each server has threads. Yields how often each outcome has come so far."""
    outcomes, done = Counter(), threading.Event()

    def call(api):
        while not done.is_set():
            outcomes.update([outcome(api.post(path, json=body))])
            done.wait(0.5)

    with ThreadPoolExecutor(BOTS) as pool:
        callers = [pool.submit(call, servers[n % len(servers)].api()) for n in range(BOTS)]
        try:
            yield outcomes
        finally:
            done.set()
    for caller in callers:
        caller.result()


def test_a_lock_on_postgresql_blocks_only_its_queue(installation):
    if not installation.postgresql:
        pytest.skip("SQLite has no row locks")
    with (
        Server(installation, "--workers", "1") as one,
        one.another("--workers", "1", "--no-background") as two,
        psycopg.connect(installation.env["CONTROLROOM_DATABASE_URL"], application_name="psql") as psql,
    ):
        a_row_is_locked(one, two, psql)
        a_table_is_locked(two, psql)
        a_long_step_of_our_own_is_waited_for(one, installation)
    assert "Traceback" not in one.log + two.log, one.log + two.log
    assert re.search(r"Queue 1 is blocked by a lock\. Database process \d+ holds it \(program 'psql'", two.log)
    assert len(re.findall("WARNING |ERROR ", one.log)) < 20, one.log


def a_row_is_locked(one, two, psql):
    api, browser = two.api(), signed_in(two)
    new_queue(api, "Blocked", LEASE_SECONDS)
    new_queue(api, "Free", LEASE_SECONDS)
    live, dead = claim(api, "Blocked"), claim(api, "Free")
    psql.execute("SELECT FROM queues_openitem WHERE item_id = %s FOR UPDATE", [live["id"]])
    with (
        calling([one, two], f"/leases/{live['lease']}/heartbeat") as heartbeats,
        calling([one, two], "/queues/Blocked/items", ITEMS) as adds,
    ):
        wait_for(lambda: min(heartbeats.total(), adds.total()) >= BOTS)
        api.post(f"/leases/{claim(one.api(), 'Free')['lease']}/complete").raise_for_status()
        assert one.is_ready() and two.is_ready()
        [lock] = api.get("/status").json()["locks"]
        assert (lock["queue"], lock["program"], lock["pid"]) == ("Blocked", "psql", psql.info.backend_pid)
        assert f"pg_terminate_backend({lock['pid']})" in browser.get("/status").text
        assert "A database lock blocks work" in browser.get("/overview").text
        # Only the tick ends this lease, which is younger than the blocked one.
        wait_for(lambda: api.get(f"/items/{dead['id']}").json()["state"] == "unknown")
    # An add is refused only while the tick, which has the queue's lock, waits for the row.
    assert set(heartbeats) == {REFUSED} and set(adds) <= {201, REFUSED}

    psql.rollback()
    assert claim(api, "Blocked")["id"] != live["id"]
    counts = api.get("/queues/Blocked").json()["counts"]
    assert (counts["locked"], counts["pending"]) == (2, 2 * adds[201])
    wait_for(lambda: api.get("/status").json()["locks"] == [])


def a_table_is_locked(server, psql):
    api = server.api()
    psql.execute("LOCK TABLE queues_calendar")
    assert outcome(api.get("/calendars")) == REFUSED
    assert "queues_calendar" in [lock["table"] for lock in api.get("/status").json()["locks"]]
    psql.rollback()
    wait_for(lambda: api.get("/status").json()["locks"] == [])


def a_long_step_of_our_own_is_waited_for(server, installation):
    api = server.api()
    queue_id = new_queue(api, "Busy")
    new_queue(api, "Other")
    with psycopg.connect(installation.env["CONTROLROOM_DATABASE_URL"], application_name="controlroom") as step:
        step.execute("SELECT pg_advisory_xact_lock(%s)", [queue_id])
        with calling([server], "/queues/Busy/claim") as claims:
            # Longer than another program's lock is waited for.
            time.sleep(4)
            assert claim(api, "Other") and api.get("/status").json()["locks"] == []
            assert not claims
            step.commit()
    assert set(claims) == {200}


def test_a_write_lock_on_sqlite_leaves_reading_and_leases_alone(installation):
    if installation.postgresql:
        pytest.skip("PostgreSQL has no lock on a whole database")
    with (
        Server(installation, "--workers", "1") as server,
        closing(sqlite3.connect(installation.data_dir / "controlroom.sqlite3", timeout=60)) as shell,
    ):
        api, browser = server.api(), signed_in(server)
        new_queue(api, "Blocked", LEASE_SECONDS)
        live = claim(api, "Blocked")
        shell.execute("BEGIN IMMEDIATE")
        with (
            calling([server], f"/leases/{live['lease']}/heartbeat") as heartbeats,
            calling([server], "/queues/Blocked/items", ITEMS) as adds,
        ):
            time.sleep(LEASE_SECONDS)
            wait_for(lambda: min(heartbeats.total(), adds.total()) >= BOTS)
            assert server.is_ready() and len(api.get("/status").json()["locks"]) == 1
            assert "holds the write lock" in browser.get("/status").text
        assert set(heartbeats) == set(adds) == {REFUSED}

        shell.rollback()
        wait_for(lambda: api.get("/status").json()["locks"] == [])
        assert claim(api, "Blocked")["id"] != live["id"]
        counts = api.get("/queues/Blocked").json()["counts"]
        assert {state: count for state, count in counts.items() if count} == {"locked": 2}
    assert "Traceback" not in server.log and "Another program holds" in server.log, server.log
