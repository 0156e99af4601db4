"""A bot's calls after its first are answered with no view. They must get what a view would give."""

import time

import psycopg
import pytest


@pytest.fixture
def site(server):
    admin = server.api()
    made = admin.post("/bots", json={"name": "bot"}).json()
    for name in ("Later", "請求書"):
        admin.post("/queues", json={"name": name, "consumers": {"accounts": ["bot"]}}).raise_for_status()
    admin.patch("/queues/Later", json={"participants": {"accounts": ["bot"]}}).raise_for_status()
    admin.post("/queues/請求書/items", json={"items": [{"data": {"n": n}} for n in range(50)]}).raise_for_status()
    return admin, server.api(made["token"])


def test_replies_refusals_and_rights_are_those_of_the_views(site):
    admin, bot = site

    def claim(body="{}", path="/queues/請求書/claim", **headers):
        return bot.post(path, content=body, headers={"Content-Type": "application/json", **headers})

    def take():
        return claim().json()["items"][0]

    by_view, fast = claim(), claim()
    assert fast.json()["items"][0].keys() == by_view.json()["items"][0].keys()
    assert dict(fast.headers, date="", **{"content-length": ""}) == dict(
        by_view.headers, date="", **{"content-length": ""}
    )

    once = {"Idempotency-Key": "once"}
    assert claim(**once).json()["items"] == claim(**once).json()["items"]
    assert claim('{"count": 2}', **once).json()["code"] == "key_reused"
    assert [claim(body).status_code for body in ("{", '{"cuont": 1}', b"\xff", "\ufeff{}")] == [400, 400, 400, 200]
    assert claim(path="/queues/請求書/claim?count=2").status_code == 400
    assert claim(Host="other.example").status_code == 400

    lease = take()["lease"]
    assert [bot.post(f"/leases/{lease}/complete").json()["state"] for _each in range(2)] == ["completed"] * 2
    assert bot.post(f"/leases/{lease}/release").json()["code"] == "result_conflict"

    admin.patch("/queues/請求書", json={"next_queue": "Later"}).raise_for_status()
    parent = take()
    follow_ups = [{"data": {"n": n}} for n in range(4)]
    bot.post(f"/leases/{parent['lease']}/complete", json={"follow_ups": follow_ups}).raise_for_status()
    assert [claim(path="/queues/Later/claim").json()["items"][0]["parent"] for _each in range(2)] == [parent["id"]] * 2

    held = take()
    admin.patch("/queues/請求書", json={"consumers": {"accounts": []}}).raise_for_status()
    assert (claim().status_code, bot.post(f"/leases/{held['lease']}/complete").status_code) == (404, 404)
    assert claim(path="/queues/Later/claim").json()["items"][0]["parent"] is None
    counts = admin.get("/queues/請求書").json()["counts"]
    assert (counts["locked"], counts["completed"], counts["pending"]) == (5, 2, 43)


def test_follow_ups_are_handed_out_after_the_database_has_ended_its_connections(site, installation):
    """Their parents are looked up on a request thread, after the claim's commit."""
    if not installation.postgresql:
        pytest.skip("SQLite has no server")
    _admin, bot = site
    parent = bot.post("/queues/請求書/claim").json()["items"][0]
    follow_ups = [{"queue": "Later", "data": {"n": n}} for n in range(24)]
    bot.post(f"/leases/{parent['lease']}/complete", json={"follow_ups": follow_ups}).raise_for_status()

    def claims():
        return {bot.post("/queues/Later/claim").status_code for _each in range(12)}

    assert claims() == {200}
    with psycopg.connect(installation.env["CONTROLROOM_DATABASE_URL"]) as psql:
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        psql.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
    # A connection is trusted for a second after its last use.
    time.sleep(1.1)
    assert claims() == {200}
