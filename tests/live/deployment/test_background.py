"""A retry pass opens with no bot calling, wherever the background work runs."""

import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from redis import Redis

from controlroom.background import celery_app, scheduler
from tests.live.deployment import wrong_clock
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
def test_on_an_ordinary_worker_and_beat_whose_clocks_are_wrong(installation, broker):
    installation.env["CONTROLROOM_BROKER_URL"] = broker.url

    def celery(seconds_ahead, command, *options):
        log = installation.folder / f"{command}.log"
        arguments = [*wrong_clock.CELERY, seconds_ahead, command, *options]
        return Process(arguments, log, env=installation.env, cwd=installation.folder)

    with Server(installation, "--workers", "1", "--no-background") as server:
        api = server.api()
        state = fail_one_item(api)
        api.post("/queues", json={"name": "Held", "consumers": {"accounts": [ADMIN]}}).raise_for_status()
        api.post("/queues/Held/items", json={"items": [{"data": {"n": 1}}]}).raise_for_status()
        [held] = api.post("/queues/Held/claim").json()["items"]
        # SQLite is for one machine, which has one clock.
        ahead = 7_200 if installation.postgresql else 0
        with celery(ahead, "worker", "--concurrency=1", "--loglevel=info") as worker:
            wait_for(lambda: "ready." in worker.log)
            assert state() == "retrying"
            with celery(-15, "beat") as beat:
                wait_for(lambda: state() == "pending")
                beat.process.send_signal(signal.SIGUSR2)
                wait_for(lambda: wrong_clock.SET_BACK in beat.log)
                ticks = worker.log.count("succeeded")
                wait_for(lambda: worker.log.count("succeeded") > ticks + 2)
        assert api.get(f"/items/{held['id']}").json()["state"] == "locked"
        status = api.get("/status").json()
    assert status["background"] == "running"
    assert abs(datetime.fromisoformat(status["last_tick_at"]) - datetime.now(UTC)) < timedelta(hours=1)
    assert "Traceback" not in server.log + worker.log + beat.log


def test_ticks_wait_in_beat_while_no_worker_takes_them(broker, monkeypatch):
    seconds = iter(range(100_000))
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    with celery_app.build(broker.url) as app, Redis.from_url(broker.url) as redis:
        beat = scheduler.Scheduler(app)
        for _ in range(2):
            for _ in range(100):
                beat.tick()
            assert [redis.llen(queue.name) for queue in app.conf.task_queues] == [scheduler.BACKLOG] * 3
            broker.stop()
            beat.tick()
            broker.start()


def test_an_ordinary_worker_refuses_to_idle_without_a_broker(installation):
    done = subprocess.run([*CELERY, "worker"], env=installation.env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "CONTROLROOM_BROKER_URL" in done.stderr
