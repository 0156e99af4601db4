"""Several machines as plain processes, on a PostgreSQL and a Redis of their own that are taken away."""

import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.live.conftest import require
from tests.live.deployment import machines as topology
from tests.live.deployment.machines import celery, frozen, kill, machine
from tests.live.installation import ADMIN, PASSWORD
from tests.live.processes import wait_for
from tests.live.server import Server
from tests.live.services import PostgreSQL, Redis, postgresql_programs

# They bring their own database, so once is enough.
__test__ = bool(os.environ.get("TEST_DATABASE_URL"))


@pytest.fixture
def machines(tmp_path):
    require(postgresql_programs() and shutil.which("redis-server"), "This test starts PostgreSQL and Redis")
    shared = {"CONTROLROOM_FILES_DIR": str(tmp_path / "share")}
    with (
        PostgreSQL(fsync="off") as database,
        Redis() as broker,
        topology.running(tmp_path, database, broker, **shared) as machines,
    ):
        yield machines


def test_six_machines_work_as_one_and_outlast_their_services(machines):
    """One test, since starting them takes longer than any step."""
    files_cross_machines_and_nothing_is_done_twice(machines)
    browser = a_session_crosses_machines(machines)
    machines_that_disagree_are_refused(machines)
    no_connection_is_stale_after_a_restart(machines)
    the_database_is_killed(machines, browser)
    the_database_hangs(machines, browser)
    the_broker_is_away(machines)
    for process in machines.everyone:
        assert process.process.poll() is None and "Traceback" not in process.log, process.log
        assert len(re.findall("WARNING |ERROR ", process.log)) <= 10, process.log


def at_once(call, count=16):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: call(), range(count)))


def files_cross_machines_and_nothing_is_done_twice(machines):
    one, two = machines.one, machines.two
    machines.new_queue("Invoices", max_retries=1, retry_delay_seconds=1)
    job = machines.finished_import(machines.send_file("Invoices", 20))
    assert (job["state"], job["added"]) == ("done", 20)

    def work(api):
        done = []
        while (reply := api.post("/queues/Invoices/claim").raise_for_status().json())["items"]:
            [item] = reply["items"]
            done.append((item["data"]["Invoice"], item["attempts"]))
            ending, body = ("exception", {"reason": "No answer"}) if item["attempts"] == 1 else ("complete", {})
            (two if api is one else one).post(f"/leases/{item['lease']}/{ending}", json=body).raise_for_status()
        return done

    done = []
    with ThreadPoolExecutor() as pool:
        wait_for(lambda: [done.extend(part) for part in pool.map(work, (one, two))] and len(done) >= 40)
    assert sorted(done) == sorted((f"R-{n}", attempt) for n in range(20) for attempt in (1, 2))
    items = two.get("/queues/Invoices/items").json()["results"]
    assert [item["state"] for item in items] == ["completed"] * 20

    sent = one.post(f"/items/{items[0]['id']}/attachments?name=scan.bin", content=b"\x00scan").raise_for_status().json()
    assert two.get(f"/attachments/{sent['id']}/content").content == b"\x00scan"


def a_session_crosses_machines(machines):
    first, second = (server.client() for server in machines.servers)
    form = first.get("/", follow_redirects=True)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
    first.post(form.url, data={"csrfmiddlewaretoken": token, "name": ADMIN, "password": PASSWORD})
    second.cookies = first.cookies
    assert "Invoices" in second.get("/queues", follow_redirects=True).text
    return second


def machines_that_disagree_are_refused(machines):
    own_key = Server(machine(machines.installation, "own-key", CONTROLROOM_SECRET_KEY=""))
    own_files = celery(machine(machines.installation, "own-files", CONTROLROOM_FILES_DIR=""), "worker")
    try:
        own_key.launch()
        own_files.launch()
        assert own_key.process.wait(60) == 1 and "Set CONTROLROOM_SECRET_KEY" in own_key.log
        assert own_files.process.wait(60) == 1 and "the same CONTROLROOM_FILES_DIR" in own_files.log
    finally:
        own_key.stop()
        own_files.stop()


def no_connection_is_stale_after_a_restart(machines):
    at_once(lambda: machines.one.get("/queues").raise_for_status())
    machines.database.restart()
    time.sleep(1)  # A connection that was used more lately is trusted.
    assert set(at_once(lambda: machines.one.get("/queues").status_code)) == {200}


def is_refused_for_now(machines, browser):
    with ThreadPoolExecutor() as pool:
        page = pool.submit(browser.get, "/queues")
        replies = at_once(lambda: machines.one.post("/queues/Invoices/claim"), 40)
    assert {(reply.status_code, reply.headers["Retry-After"]) for reply in [*replies, page.result()]} == {(503, "2")}
    assert replies[0].json()["code"] == "unavailable"
    assert "cannot use its database" in page.result().text


def has_recovered(machines, browser):
    for api in (machines.one, machines.two):
        wait_for(lambda api=api: set(at_once(lambda: api.get("/queues").status_code)) == {200})
    wait_for(lambda: "Invoices" in browser.get("/queues", follow_redirects=True).text)
    assert machines.finished_import(machines.send_file("Invoices", 1))["state"] == "done"


def the_database_is_killed(machines, browser):
    kill(machines.database)
    is_refused_for_now(machines, browser)
    wait_for(lambda: any("database is not available" in worker.log for worker in machines.workers))
    late = Server(machine(machines.installation, "late"), "--workers", "1", "--no-background")
    try:
        late.launch()
        wait_for(lambda: "Waiting for the database" in late.log)
        machines.database.start()
        late.wait_until_ready()
    finally:
        late.stop()
    has_recovered(machines, browser)


def the_database_hangs(machines, browser):
    with frozen(machines.database):
        assert browser.get("/healthz").status_code == 200
        is_refused_for_now(machines, browser)
    has_recovered(machines, browser)


def the_broker_is_away(machines):
    machines.new_queue("Claims")
    machines.broker.stop()
    machines.one.post("/queues/Claims/items", json={"items": [{"data": {"Invoice": "A"}}]}).raise_for_status()
    [item] = machines.two.post("/queues/Claims/claim").json()["items"]
    assert machines.one.post(f"/leases/{item['lease']}/complete").json()["state"] == "completed"
    job = machines.send_file("Claims", 5)
    for worker in machines.workers:
        wait_for(lambda worker=worker: "broker is not available" in worker.log)
    machines.broker.start()
    assert machines.finished_import(job)["added"] == 5
    assert len(machines.two.get("/queues/Claims/items").json()["results"]) == 6
