"""A bot cannot renew its lease while the server is down, and must not lose its item for that."""

import time

from tests.live.installation import ADMIN
from tests.live.processes import wait_for
from tests.live.server import Server

LEASE_SECONDS = 6


def test_a_lease_outlasts_the_servers_absence(installation):
    queue = {"lease_seconds": LEASE_SECONDS, "on_lease_expiry": "retry", "max_retries": 1, "retry_wait_seconds": 0}
    with Server(installation, "--workers", "1") as server:
        api = server.api()
        api.post("/queues", json={"name": "Q", "consumers": {"accounts": [ADMIN]}, **queue}).raise_for_status()
        api.post("/queues/Q/items", json={"items": [{"data": {"n": 1}}, {"data": {"n": 2}}]}).raise_for_status()
        alive, dead = api.post("/queues/Q/claim", json={"count": 2}).json()["items"]
    time.sleep(LEASE_SECONDS)

    with Server(installation, "--workers", "1") as server:
        api = server.api()
        assert api.post("/queues/Q/claim", json={"count": 2}).json()["items"] == []
        assert api.post(f"/leases/{alive['lease']}/complete").json()["attempts"] == 1
        wait_for(lambda: api.get(f"/items/{dead['id']}").json()["state"] == "pending")
