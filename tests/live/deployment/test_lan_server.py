"""One server with a certificate and a log file. Its faults are those of faulty.py."""

import os
import socket
import ssl
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import trustme

from tests.live.installation import ADMIN, PASSWORD, Installation
from tests.live.processes import is_running, wait_for
from tests.live.tls import TlsServer, send_sign_in, trusting

pytestmark = pytest.mark.any_database

AUTHORITY = trustme.CA()
CANARY = "CANARY0532013000"
BOT = """
from controlroom_client import ControlRoom

queue = ControlRoom(patience=0).queue("Paid")
queue.add({"Name": "Ken"})
for item in queue.work():
    with item:
        print(item.data["Name"])
    break
"""


@pytest.fixture(scope="module")
def lan(tmp_path_factory, template_installation):
    folder = tmp_path_factory.mktemp("lan")
    issued = AUTHORITY.create_child_ca().issue_cert("rpa.example.test", "127.0.0.1", key_type=trustme.KeyType.RSA)
    # As `openssl pkcs12` writes it on Windows: the certificates and the key, with remarks between them.
    parts = [part.bytes() for part in (*issued.cert_chain_pems, issued.private_key_pem)]
    (folder / "server.pem").write_bytes(b"Bag Attributes\n".join([b"", *parts]).replace(b"\n", b"\r\n"))
    AUTHORITY.cert_pem.write_to_path(folder / "ca.pem")
    env = {
        "CONTROLROOM_LOG_FILE": str(folder / "logs" / "controlroom.log"),
        "CONTROLROOM_LOG_MEGABYTES": "0.008",
        "CONTROLROOM_LOG_DETAILS": "false",
        "HOOK": f"https://hooks.example.test/{CANARY}",
    }
    command = [sys.executable, str(Path(__file__).with_name("faulty.py"))]
    with (
        Installation(folder, template=template_installation, command=command) as installation,
        TlsServer(installation, "--workers", "2", "--certificate", "server.pem", **env) as server,
    ):
        yield server


def log_files(server):
    return list((server.installation.folder / "logs").glob("controlroom.log*"))


def logged(server):
    with suppress(FileNotFoundError):  # It was rotated just now.
        return "".join(file.read_text("utf-8") for file in log_files(server))
    return logged(server)


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_it_speaks_tls_while_another_peer_says_nothing(lan, version):
    context = trusting(AUTHORITY)
    context.minimum_version = context.maximum_version = version
    with socket.create_connection(("127.0.0.1", lan.port)), httpx.Client(verify=context, trust_env=False) as client:
        assert client.get(f"{lan.url}/readyz", timeout=60).text == "ready\n"


def test_it_answers_to_the_certificates_name_with_secure_cookies(lan):
    host = f"rpa.example.test:{lan.port}"
    browser = lan.client(headers={"Host": host})
    assert send_sign_in(browser, f"https://{host}", ADMIN, PASSWORD).status_code == 302
    assert {cookie.secure for cookie in browser.cookies.jar} == {True}


def test_no_secret_reaches_the_rotating_logs_from_failing_requests_or_tasks(lan):
    api, calls = lan.api(), 24
    api.post("/queues", json={"name": "Claims", "consumers": {"accounts": [ADMIN]}}).raise_for_status()
    api.post("/queues/Claims/items", json={"items": [{"data": {"IBAN": CANARY}}]}).raise_for_status()
    lease = api.post("/queues/Claims/claim").json()["items"][0]["lease"]
    for _ in range(calls):  # New connections, so that both workers write.
        headers = {"X-Fail": "yes", "Connection": "close"}
        reply = api.post(f"/leases/{lease}/complete?link={CANARY}", json={"output": CANARY}, headers=headers)
        assert (reply.status_code, CANARY in reply.text) == (500, False)
    assert send_sign_in(lan.client(), lan.url, "fail", CANARY, f"/sign-in?next=/{CANARY}").status_code == 500
    with pytest.raises(httpx.TransportError):  # A reply that fails half-way must not pass for a whole one.
        api.get("/metrics")

    signs = ["Task queues.tasks.tick failed", "ArithmeticError", "POST /sign-in answered 500", "LookupError"]
    wait_for(lambda: all(sign in logged(lan) for sign in signs), 20)
    everything = logged(lan) + lan.log
    for secret in (CANARY, lease, lan.installation.admin_token, PASSWORD):
        assert secret not in everything
    assert len(log_files(lan)) > 1
    wait_for(lambda: logged(lan).count("An API call failed") == calls, 5)


def test_the_python_client_trusts_it_by_the_ca_file_alone(lan):
    lan.api().post("/queues", json={"name": "Paid", "consumers": {"accounts": [ADMIN]}}).raise_for_status()
    env = os.environ | {"CONTROLROOM_URL": lan.url, "CONTROLROOM_TOKEN": lan.installation.admin_token}

    def bot(**more):
        return subprocess.run([sys.executable, "-c", BOT], env=env | more, capture_output=True, text=True, timeout=60)

    assert "certificate" in bot().stderr.lower()
    assert bot(CONTROLROOM_CA_FILE=str(lan.installation.folder / "ca.pem")).stdout == "Ken\n"
    counts = lan.api().get("/queues/Paid").json()["counts"]
    assert (counts["completed"], counts["pending"]) == (1, 0)


def test_dead_workers_are_replaced_and_logged(lan):
    killed = [child for child in lan.process.children() if "spawn_main" in " ".join(child.cmdline())]
    assert len(killed) == 3
    for child in killed:
        child.kill()
    wait_for(lambda: not any(map(is_running, killed)))
    wait_for(lan.is_ready)
    wait_for(lambda: "Unexpected exit" in logged(lan) and "The background work ended" in logged(lan))
