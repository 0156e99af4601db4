"""A retry pass opens with no bot calling, wherever the background work runs."""

import subprocess
import sys

import pytest

from tests.live.installation import ADMIN
from tests.live.processes import Process, wait_for
from tests.live.server import Server

CELERY = [sys.executable, "-m", "celery", "-A", "controlroom"]


def fail_one_item(api):
    """Returns a function that reads the item's state."""
    queue = {"name": "Q", "max_retries": 1, "consumers": {"accounts": [ADMIN]}}
    api.post("/queues", json=queue).raise_for_status()
    api.post("/queues/Q/items", json={"items": [{"data": {"n": 1}}]}).raise_for_status()
    [item] = api.post("/queues/Q/claim").json()["items"]
    failed = api.post(f"/leases/{item['lease']}/exception", json={"reason": "No answer"}).json()
    assert failed["state"] == "retrying"
    return lambda: api.get(f"/items/{item['id']}").json()["state"]


def test_inside_serve_with_no_broker(server):
    state = fail_one_item(server.api())
    wait_for(lambda: state() == "pending")


def test_inside_serve_with_a_broker(installation, broker):
    with Server(installation, "--workers", "1", CONTROLROOM_BROKER_URL=broker.url) as server:
        state = fail_one_item(server.api())
        wait_for(lambda: state() == "pending")
    assert "Traceback" not in server.log


@pytest.mark.skipif(sys.platform == "win32", reason="Celery's ordinary pool needs fork")
def test_on_an_ordinary_worker_and_beat(installation, broker):
    installation.env["CONTROLROOM_BROKER_URL"] = broker.url

    def celery(command, *options):
        log = installation.folder / f"{command}.log"
        return Process([*CELERY, command, *options], log, env=installation.env, cwd=installation.folder)

    with Server(installation, "--workers", "1", "--no-background") as server:
        state = fail_one_item(server.api())
        with celery("worker", "--concurrency=1", "--loglevel=info") as worker:
            wait_for(lambda: "ready." in worker.log)
            assert state() == "retrying"
            with celery("beat") as beat:
                wait_for(lambda: state() == "pending")
    assert "Traceback" not in server.log + worker.log + beat.log


def test_an_ordinary_worker_refuses_to_idle_without_a_broker(installation):
    done = subprocess.run([*CELERY, "worker"], env=installation.env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "CONTROLROOM_BROKER_URL" in done.stderr
