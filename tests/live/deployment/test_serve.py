import signal
import socket
import sys

import pytest

from queues.common import limits
from tests.live.installation import ADMIN
from tests.live.processes import is_running, wait_for
from tests.live.server import Server

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")


def test_servers_that_start_together_offer_one_set_up_link_until_there_is_an_admin(empty_installation):
    first, second = (Server(empty_installation, "--workers", "1", "--no-background") for _ in range(2))
    first.launch()
    with second, first:
        path = first.setup_link.removeprefix(first.url)
        assert second.setup_link == second.url + path
        assert second.client().get(path).status_code == 200

        empty_installation.createadmin()
        first.restart()
        assert first.log.count(path) == 1


@posix_only
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 0), ("SIGTERM", 0), ("SIGKILL", -9)])
@pytest.mark.any_database
def test_no_process_outlives_serve(installation, name, status):
    with Server(installation) as server:
        assert server.client().get("/healthz").status_code == 200  # Its connection stays open.
        children = server.process.children(recursive=True)
        assert len(children) >= 2
        for process in [*children, server.process] if name == "SIGINT" else [server.process]:  # As Ctrl+C does.
            process.send_signal(signal.Signals[name])
        assert server.process.wait(30) == status
        wait_for(lambda: not any(map(is_running, children)))
    assert "Traceback" not in server.log
    assert "ERROR" not in server.log


@posix_only
@pytest.mark.any_database
def test_dead_children_are_replaced_even_twice_in_a_row(server):
    def workers():
        return [child for child in server.process.children() if "spawn_main" in " ".join(child.cmdline())]

    for _ in range(2):
        killed = wait_for(lambda: len(found := list(filter(is_running, workers()))) == 2 and found)
        for child in killed:
            child.kill()
        wait_for(lambda: not any(map(is_running, killed)))  # noqa: B023 - called before the loop goes on
        wait_for(server.is_ready)
    wait_for(lambda: len(workers()) == 2)


@pytest.mark.any_database
def test_what_a_default_server_refuses(server):
    client, api = server.client(), server.api()
    reply = client.get("/", headers={"Host": "stranger.example"})
    assert (reply.status_code, "CONTROLROOM_ALLOWED_HOSTS" in reply.text) == (400, True)
    assert client.get("/no-such-page").status_code == 404

    too_much = b" " * (limits.REQUEST_BYTES + 1)
    for reply in (api.post("/queues", content=too_much), api.post("/queues", content=iter([too_much]))):
        assert (reply.status_code, reply.json()["code"]) == (413, "too_large")
    assert client.post("/", files={"file": too_much}).status_code == 413

    second = server.installation.run("serve", "--port", str(server.port), check=False)
    assert second.returncode == 1
    assert f"Cannot listen on 127.0.0.1 port {server.port}" in second.stderr

    assert len(server.log.splitlines()) == 2, "A refusal was logged"


@pytest.mark.any_database
def test_a_chunked_body_is_read(server):
    chunks = iter([b'{"name": ', b'"Sent in parts"}'])
    reply = server.api().post("/queues", content=chunks, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["name"]) == (201, "Sent in parts")


def test_a_claim_that_is_cut_off_before_its_body_locks_nothing(server):
    api = server.api()
    api.post("/queues", json={"name": "Q", "consumers": {"accounts": [ADMIN]}}).raise_for_status()
    api.post("/queues/Q/items", json={"items": [{"data": {}}]}).raise_for_status()
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        headers = f"Host: localhost\r\nAuthorization: {api.headers['Authorization']}\r\nContent-Length: 12"
        request = f"POST /api/v1/queues/Q/claim HTTP/1.1\r\n{headers}\r\nExpect: 100-continue\r\n\r\n"
        connection.sendall(request.encode())
        assert b"100 Continue" in connection.recv(1000)
    server.restart()  # It finishes its requests first.
    assert server.api().get("/queues/Q").json()["counts"]["pending"] == 1


@pytest.mark.any_database
def test_an_open_server_answers_to_its_own_names_only(installation):
    options = ("--host", "0.0.0.0", "--workers", "1", "--no-background")
    with Server(installation, *options, CONTROLROOM_ALLOWED_HOSTS="queues.example") as server:
        client = server.client()
        for host, status in [(socket.gethostname(), 200), ("queues.example", 200), ("stranger.example", 400)]:
            assert client.get("/healthz", headers={"Host": host}).status_code == status


@pytest.mark.any_database
def test_a_content_type_that_django_cannot_parse_is_refused(server):
    refused = server.api().post("/queues", headers={"Content-Type": "application/json; charset*=bad''%41"})
    assert (refused.status_code, refused.json()["code"]) == (400, "invalid")
