"""The real `uipath-platform`, against a real server."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.live.installation import Installation
from tests.live.server import Server

pytestmark = pytest.mark.any_database


@contextmanager
def bad_gateway(server):
    """Passes every request on, and answers 502 in place of the first reply to each. The SDK retries after that."""
    upstream, lost = server.client(), set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = upstream.post(self.path, content=body, headers=self.headers.items())
            is_repeat = (self.path, body) in lost
            lost.add((self.path, body))
            self.send_response(reply.status_code if is_repeat else 502)
            self.end_headers()
            self.wfile.write(reply.content if is_repeat else b"")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}", lost
        proxy.shutdown()


def test_the_sdk_makes_every_call_and_repeats_those_whose_reply_is_lost(tmp_path, template_installation):
    with Installation(tmp_path, template=template_installation) as site, Server(site, "--workers", "1") as server:
        api = server.api()
        token = api.post("/bots", json={"name": "robot"}).json()["token"]
        members = {kind: {"accounts": ["robot"]} for kind in ("consumers", "participants")}
        for name, unique in {"Faturas d'água": "ever", "Unique": "ever", "Any": "off", "Work": "off"}.items():
            settings = {"name": name, "key_field": "Reference", "unique_keys": unique}
            api.post("/queues", json=settings | members).raise_for_status()
        for name, secret in {
            "URL": {"value": "https://erp.example", "plain": True},
            "SAP": {"value": {"username": "rpa", "password": "a long password"}},
            "Key": {"value": "a long API key"},
        }.items():
            api.put(f"/queues/Work/secrets/{name}", json=secret).raise_for_status()

        env = {name: value for name, value in os.environ.items() if not name.startswith(("UIPATH_", "OTEL_"))}
        env |= {"UIPATH_TELEMETRY_ENABLED": "false", "UIPATH_TRACING_ENABLED": "false", "no_proxy": "*"}
        env |= {"UIPATH_ROBOT_KEY": "pc-7", "BOT_TOKEN": token}
        with bad_gateway(server) as (proxy_url, lost):
            command = [sys.executable, Path(__file__).with_name("sdk_bot.py"), server.url, proxy_url]
            done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert (done.returncode, len(lost)) == (0, 6), done.stderr

        def states(queue):
            return [item["state"] for item in api.get(f"/queues/{queue}/items").json()["results"]]

        assert states("Unique") == ["pending", "pending"]
        assert states("Any") == ["pending", "on_hold"]
        # No bot heard of the third. It stays locked until its lease ends.
        assert states("Work") == ["locked", "completed", "locked", "locked"]
    assert "Traceback" not in server.log, server.log
