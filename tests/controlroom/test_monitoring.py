import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from prometheus_client.parser import text_string_to_metric_families

from queues.api.reports import monitoring
from queues.operations import worker_heartbeat
from queues.operations.accounts import roles
from queues.queries.health import probes
from tests.live.conftest import broker  # noqa: F401
from tests.live.processes import free_port, wait_for
from tests.statements import recorded_statements


def scraped(caller):
    families = text_string_to_metric_families(caller.send("GET", "/metrics").text)
    return {
        (
            sample.name.removeprefix("controlroom_"),
            *(value for _name, value in sorted(sample.labels.items())),
        ): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_count_the_work_of_visible_queues_alone(clock, make_queue, admin, bot):
    name = 'Say "ü"'
    queue = make_queue(name)
    admin.post("/queues", {"name": "Hidden"})
    queue.add("a", "b", "c", deadline="2027-03-02T00:00:00Z")
    queue.finish(queue.take())
    queue.fail(queue.take())
    worker_heartbeat.record()
    clock.shift(60)

    noon, seen = 1803902400, scraped(bot)
    assert [seen["queue_items", name, state] for state in ("pending", "completed", "locked")] == [1, 1, 0]
    assert [seen[f"queue_recent_{figure}", name] for figure in ("attempts", "failed_attempts", "bots")] == [2, 1, 1]
    assert seen["queue_oldest_pending_timestamp_seconds", name] == seen["last_tick_timestamp_seconds",] == noon
    assert seen["queue_first_deadline_timestamp_seconds", name] == noon + 12 * 3600
    assert "Hidden" not in str(seen)
    assert scraped(admin)["queue_waiting", "Hidden", "empty"] == 1
    clock.shift(300)
    assert scraped(bot)["queue_recent_attempts", name] == 0


def test_a_monitor_reads_every_queue_s_totals_and_nothing_else(queue, admin, bot, make_caller):
    queue.add("a")
    role = roles.create(admin.actor, "Monitors", ["monitor"])
    monitor = make_caller("prometheus", role.name)

    assert scraped(monitor)["queue_items", queue.name, "pending"] == 1
    assert monitor.http.get("/readyz").json() == monitor.get("/status")
    assert monitor.get("/queues")["results"] == monitor.get("/items")["results"] == []
    refused = [monitor.http.get(f"/api/v1/{path}") for path in (f"queues/{queue.name}/items", "audit")]
    assert [reply.status_code for reply in refused] == [404, 403]
    assert monitor.browser().get("/status").status_code == bot.http.get("/readyz").status_code == 403


def test_scrapes_beyond_a_few_at_once_are_refused(admin, monkeypatch):
    monkeypatch.setattr(monitoring, "_places", places := threading.BoundedSemaphore(1))
    with places:
        replies = [admin.http.get(path) for path in ("/api/v1/metrics", "/api/v1/status")]
    assert {(reply.status_code, reply["Retry-After"]) for reply in replies} == {(503, "2")}
    assert scraped(admin) and scraped(admin)


def test_a_scrape_makes_as_many_queries_for_many_queues_as_for_one(make_queue, admin):
    counts = []
    for names in ("A", "BCD"):
        for name in names:
            make_queue(name).add("item")
        with recorded_statements() as queries:
            scraped(admin)
        counts.append(len(queries))
    assert counts[0] == counts[1] > 0


def test_the_status_follows_the_background_tick(clock, admin):
    assert admin.get("/status")["background"] == "never_ran"
    worker_heartbeat.record()
    assert admin.get("/status")["background"] == "running"
    clock.shift(61)
    assert admin.get("/status")["background"] == "stalled"
    assert "Not running" in admin.browser().get("/status").text


def test_the_status_warns_of_plain_text_to_a_database_on_another_machine(admin, monkeypatch):
    if connection.vendor == "sqlite":
        assert admin.get("/status")["database_encrypted"] is None
        return
    is_tls = connection.connection.pgconn.ssl_in_use
    for address, is_remote in (("", False), ("::1", False), ("192.0.2.1", True)):
        monkeypatch.setattr("psycopg.ConnectionInfo.hostaddr", address)
        assert admin.get("/status")["database_encrypted"] is (True if is_tls else False if is_remote else None)
        assert ("No TLS" in admin.browser().get("/status").text) is (is_remote and not is_tls)


def test_a_broker_that_goes_away_is_shown_but_leaves_the_server_ready(settings, client, admin, broker):  # noqa: F811
    settings.BROKER_URL = broker.url
    assert (admin.get("/status")["broker"], scraped(admin)["broker_up",]) == ("up", 1)
    broker.stop()
    assert scraped(admin)["broker_up",] == 0
    assert "Not answering" in admin.browser().get("/status").text
    assert client.get("/readyz").text == "ready\n"
    detailed = admin.http.get("/readyz")
    assert (detailed.status_code, detailed.json()["broker"]) == (200, "down")


@pytest.mark.parametrize("scheme", ["redis", "amqp"])
def test_a_broker_that_hangs_is_down(settings, monkeypatch, admin, scheme):
    monkeypatch.setattr(probes, "TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(probes, "_broker", probes.Probe("broker", probes._ask_broker))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.BROKER_URL = f"{scheme}://127.0.0.1:{silent.getsockname()[1]}"
        assert admin.get("/status")["broker"] == "down"


def test_without_its_database_a_server_is_not_ready_and_says_no_more(db, client, monkeypatch, caplog):
    away = {"PORT": free_port()} if connection.vendor == "postgresql" else {"NAME": "/no/such/folder/database"}
    with monkeypatch.context() as patch:
        for name, value in away.items():
            patch.setitem(connection.settings_dict, name, value)
        replies = [client.get("/readyz") for _ in range(3)]
    assert {(reply.status_code, reply.text) for reply in replies} == {(503, "not ready\n")}
    assert len(caplog.records) == 1
    assert client.get("/readyz").status_code == 200


def test_checks_of_a_service_that_hangs_share_one_attempt(monkeypatch):
    monkeypatch.setattr(probes, "TIMEOUT_SECONDS", 0.05)
    asked, back = [], threading.Event()
    probe = probes.Probe("database", lambda: (asked.append(1), back.wait()))
    assert [probe.answers() for _ in range(5)] == [False] * 5
    assert len(asked) == 1
    back.set()


def test_attempts_that_never_end_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(probes, "TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(probes, "_ABANDON_SECONDS", 0)
    asked, back = [], threading.Event()
    probe = probes.Probe("database", lambda: (asked.append(1), back.wait()))
    assert [probe.answers() for _ in range(6)] == [False] * 6
    assert len(asked) == 2
    back.set()
    wait_for(probe.answers)


def test_only_the_check_that_began_an_attempt_waits_for_it(monkeypatch):
    monkeypatch.setattr(probes, "TIMEOUT_SECONDS", 30)
    asked, back = threading.Event(), threading.Event()
    probe = probes.Probe("broker", lambda: (asked.set(), back.wait()))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(probe.answers)
        asked.wait()
        assert probe.answers() and not first.done()
        back.set()
