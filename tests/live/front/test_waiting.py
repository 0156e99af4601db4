"""What the server waits for takes nothing from other requests."""

import os
import socket
import sys
from contextlib import ExitStack

import psutil
import pytest

from controlroom.server.rsgi import threads
from queues.common import limits
from tests.live.front.steered import reply_on, steered_server
from tests.live.processes import wait_for

pytestmark = pytest.mark.any_database

SHARED_THREADS = threads.THREADS - threads.KEPT_FOR_BOTS


@pytest.fixture(scope="module")
def server(tmp_path_factory, template_installation):
    with steered_server(tmp_path_factory.mktemp("front"), template_installation) as server:
        yield server


@pytest.fixture(autouse=True)
def _reset(server):
    server.steering.post("/reset")


@pytest.mark.parametrize(("query", "runs"), [("?again", 2), ("", 1)])
def test_a_held_request_runs_again_with_its_body_or_sends_its_reply(server, query, runs):
    with server.begin("POST", "/test/hold", "Content-Length: 4", b"body") as caller:
        wait_for(lambda: server.count("held"))
        server.steering.post(f"/wake{query}")
        assert reply_on(caller) == (200, {"runs": runs, "bytes": 4})
    assert server.count("held") == 0


@pytest.mark.skipif(sys.platform != "linux", reason="It raises its own limit on open files as Linux does")
def test_a_thousand_held_requests_take_no_thread_and_end_when_their_callers_go(server):
    this = psutil.Process()
    this.rlimit(psutil.RLIMIT_NOFILE, [this.rlimit(psutil.RLIMIT_NOFILE)[1]] * 2)
    thread_count = server.worker.num_threads()
    with ExitStack() as callers:
        for _ in range(1100):
            callers.enter_context(server.begin("POST", "/test/hold"))
        wait_for(lambda: server.count("held") == 1100)
        assert server.worker.num_threads() < thread_count + 50
        assert server.api().get("/queues").status_code == 200
    wait_for(lambda: server.count("held") == 0)
    assert server.count("runs") == 1100


def test_a_woken_request_does_not_run_if_its_caller_goes_before_it_has_a_thread(server):
    with ExitStack() as stack:
        with server.begin("POST", "/test/hold") as caller:
            wait_for(lambda: server.count("held"))
            others = [stack.enter_context(server.begin("GET", "/test/block")) for _ in range(SHARED_THREADS)]
            wait_for(lambda: server.count("blocked") == SHARED_THREADS)
            server.steering.post("/wake?again")
            wait_for(lambda: not server.count("held"))
            caller.shutdown(socket.SHUT_WR)
            assert caller.recv(1) == b""
        server.steering.post("/unblock")
        assert {reply_on(each)[0] for each in others} == {200}
    server.api().get("/queues").raise_for_status()
    assert server.count("runs") == 1
    assert "ERROR" not in server.log


def test_bots_and_health_checks_have_threads_of_their_own(server):
    server.new_item("Busy")
    with ExitStack() as stack:
        others = [stack.enter_context(server.begin("GET", "/test/block")) for _ in range(2 * threads.THREADS)]
        wait_for(lambda: server.count("blocked") == SHARED_THREADS)
        assert len(server.api().post("/queues/Busy/claim").json()["items"]) == 1
        assert server.client().get("/healthz").status_code == 200
        assert server.count("blocked") == SHARED_THREADS
        server.steering.post("/unblock")
        assert {reply_on(each)[0] for each in others} == {200}


def test_a_busy_bots_claim_and_result_need_no_view(server):
    api = server.api()
    server.new_item("Fast")

    def count_views(**asked):
        before = server.count("viewed")
        lease = api.post("/queues/Fast/claim", json=asked).json()["items"][0]["lease"]
        assert api.post(f"/leases/{lease}/release").json()["state"] == "pending"
        return server.count("viewed") - before

    assert count_views(tag_filter="-vip")
    # The token leaves the cache every two seconds, and a view puts it back.
    wait_for(lambda: not count_views())


def test_stalled_transfers_of_every_kind_leave_the_server_to_others(server):
    api, content = server.api(), os.urandom(6 * limits.MB)
    item = server.new_item("Slow")
    upload = f"/items/{item}/attachments?name=a"
    download = f"/attachments/{api.post(upload, content=content).json()['id']}/content"
    api.post("/queues/Slow/items", json={"items": [{"data": {"A": "x" * 900_000}}] * 7}).raise_for_status()
    with ExitStack() as stack:
        for _ in range(threads.THREADS + 2):
            for path in (download, "/queues/Slow/items"):
                assert stack.enter_context(server.begin("GET", path)).recv(12) == b"HTTP/1.1 200"
        for _ in range(60):
            stack.enter_context(server.begin("POST", "/queues/Slow/claim", "Content-Length: 2", b"{"))
            stack.enter_context(server.begin("POST", upload, "Transfer-Encoding: chunked", b"1\r\na\r\n"))
            slow = stack.enter_context(server.begin("POST", upload, "Content-Length: 100000", b"a"))
        assert len(api.post("/queues/Slow/claim").json()["items"]) == 1
        assert server.client().get("/healthz").status_code == 200
        assert api.get(download).content == content
        slow.sendall(b"a" * 99_999)
        assert reply_on(slow)[1]["size"] == 100_000
    wait_for(lambda: server.count("spooled") == 0)
    assert len(api.get(f"/items/{item}/attachments").json()["results"]) == 2
    assert api.get("/queues/Slow").json()["counts"]["locked"] == 1


def test_a_chunked_file_is_stored_whole(server):
    api, parts = server.api(), [os.urandom(200_000) for _ in range(3)]
    stored = api.post(f"/items/{server.new_item('Parts')}/attachments?name=a", content=iter(parts)).json()
    assert api.get(f"/attachments/{stored['id']}/content").content == b"".join(parts)


def test_an_idempotency_key_that_the_server_cannot_read_is_refused(server):
    api = server.api()
    server.new_item("Keys")
    for key, status in [("nº1".encode(), 400), (b"", 201)]:
        reply = api.post("/queues/Keys/items", json={"items": [{"data": {}}]}, headers={"Idempotency-Key": key})
        assert reply.status_code == status
    assert api.get("/queues/Keys").json()["counts"]["pending"] == 2


def test_a_sender_that_reads_only_after_sending_gets_its_refusal(server):
    too_much = b" " * (limits.REQUEST_BYTES + 1)
    with server.begin("POST", "/queues", f"Content-Length: {len(too_much)}", too_much) as sender:
        status, problem = reply_on(sender)
    assert (status, problem["code"]) == (413, "too_large")


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems count a process's memory differently")
def test_memory_returns_to_its_level_after_large_requests(server):
    api, items = server.api(), [{"data": {"A": "x" * 3000}}] * 4000
    server.new_item("Large")
    level = server.worker.memory_info().rss
    for _ in range(threads.THREADS):
        api.post("/queues/Large/items", json={"items": items}, headers={"Idempotency-Key": "a"}).raise_for_status()
        api.get("/queues/Large/items?limit=1000").raise_for_status()
    assert server.worker.memory_info().rss - level < 80 * limits.MB


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
def test_a_shutdown_answers_held_requests(server):
    with server.begin("POST", "/test/hold") as caller:
        wait_for(lambda: server.count("held"))
        server.restart()
        assert reply_on(caller) == (200, {"runs": 1, "bytes": 0})
