"""A mock of the two calls, for what the command does with files. tests/live/commands has the real ones."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from controlroom_client import json_codec
from controlroom_client.config.command import main

KINDS = ["roles", "calendars", "folders", "queues"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(200, self.server.exported)

    def do_POST(self):
        self.server.sent = json_codec.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._reply(*self.server.answer)

    def _reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json_codec.encode(body))

    def log_message(self, *_):
        pass


class MockServer(HTTPServer):
    sent = None

    def has(self, **parts):
        self.exported = {"format": 1, **dict.fromkeys(KINDS, ()), "left_out": [], "complete": KINDS, **parts}

    def answers(self, **parts):
        self.answer = 200, {"changes": [], "confirmations": [], "notes": [], **parts}

    def refuses(self, *pointers, detail="No."):
        errors = [{"pointer": pointer, "detail": detail} for pointer in pointers]
        self.answer = 400, {"code": "invalid", "detail": detail, "errors": errors}


@pytest.fixture
def mock():
    with MockServer(("127.0.0.1", 0), _Handler) as server:
        server.has()
        server.answers()
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def config(mock, tmp_path, monkeypatch, capsys):
    """Runs the command in an empty directory. Paths in what it prints have forward slashes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CONTROLROOM_URL", f"http://127.0.0.1:{mock.server_port}")
    monkeypatch.setenv("CONTROLROOM_TOKEN", "token")

    def run(*arguments):
        try:
            code = main(arguments)
        except SystemExit as stop:
            code = stop.code
        out, err = (text.replace("site\\", "site/").replace("s\\", "s/") for text in capsys.readouterr())
        return SimpleNamespace(code=code, out=out, err=err)

    return run
