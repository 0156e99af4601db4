"""An installation with queues, bots and items, on data that nothing was tuned to. `scale` multiplies all of it."""

import csv
import io
import itertools
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx

from queues.common.chunks import in_parts
from tests.live.installation import ADMIN, PASSWORD
from tests.live.server import Server

ITEMS, ENCRYPTED_ITEMS, ROWS, QUEUES, BOTS = 3_000, 500, 500, 50, 100
WIDE, ENCRYPTED = "Wide", "Encrypted"
RARE = "鵜飼"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20_000)
_CSRF_TOKEN = re.compile(r'name="csrfmiddlewaretoken" value="(\w+)"')
FIELDS = [{"name": "金額", "type": "number"}, {"name": "カード", "sensitive": True}]


def at_once(make: Callable[[int], Any], count: int) -> list[Any]:
    """Setting up takes most of the survey's time, so it keeps every web process busy."""
    with ThreadPoolExecutor(4) as threads:
        return list(threads.map(make, range(count)))


def _submit(browser: httpx.Client, page: str, form: dict[str, str], **more: Any) -> str:
    """Returns the page that the form leads to."""
    token = _CSRF_TOKEN.findall(browser.get(page).text)[0]
    return str(browser.post(page, data=form | {"csrfmiddlewaretoken": token}, **more).headers["Location"])


class Site:
    def __init__(self, server: Server, scale: int, receiver: str) -> None:
        """`receiver` is the host and port of every webhook."""
        self.server, self.scale, self.receiver = server, scale, receiver
        self.api, self._numbers = server.api(), itertools.count()
        self.browser = self.signed_in(ADMIN)
        self.api.patch("/outbox", json={"private_hosts": [receiver]}).raise_for_status()
        self.bots = at_once(lambda number: self.post("/bots", name=f"ロボット{number}"), BOTS * scale)
        self.bot = server.api(self.bots[0]["token"])
        self.queues: list[str] = at_once(self._small_queue, QUEUES * scale)
        self.queue_id = self.post("/queues", **self._settings(WIDE, self.bots[:2]))["id"]
        self.post("/queues", **self._settings(ENCRYPTED, self.bots[:2]), encrypted=True, fields=FIELDS)
        outputs = self.new_queue(participants={"accounts": [self.bots[0]["name"]]})
        self.api.patch(f"/queues/{WIDE}", json={"next_queue": outputs}).raise_for_status()
        for name, count in (WIDE, ITEMS * scale), (ENCRYPTED, ENCRYPTED_ITEMS * scale):
            self.add(name, count)
            self._work(name, count // 2, self.bots[0])
        self.routes: list[str] = self._inside(self.queue_id, *(bot["id"] for bot in self.bots[:scale]))
        self.refused: list[str] = []

    def _small_queue(self, number: int) -> str:
        name = self.new_queue(6, self.bots[2 * number : 2 * number + 2])
        self._work(name, 4, self.bots[2 * number])
        return name

    def _inside(self, *arguments: int) -> Any:
        command = [sys.executable, str(Path(__file__).with_name("inside.py")), *map(str, arguments)]
        env = self.server.installation.env | {"DJANGO_SETTINGS_MODULE": "controlroom.settings"}
        return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)

    def _settings(self, name: str, bots: list[Any]) -> dict[str, Any]:
        return {"name": name, "key_field": "番号", "consumers": {"accounts": [bot["name"] for bot in bots]}}

    def post(self, path: str, **body: Any) -> Any:
        reply = self.api.post(path, json=body)
        assert reply.is_success, (path, reply.text)
        return reply.json()

    def signed_in(self, name: str) -> httpx.Client:
        browser: httpx.Client = self.server.client()
        _submit(browser, "/sign-in", {"name": name, "password": PASSWORD})
        return browser

    def id_of(self, path: str) -> int:
        return int(self.api.get(path).raise_for_status().json()["id"])

    def name(self) -> str:
        return f"名前{next(self._numbers)}"

    def data(self) -> dict[str, Any]:
        """30 fields, and about 1.5 KB."""
        number = next(self._numbers)
        lines = {f"明細{line}": f"東京都千代田区の倉庫へ納品 {number * line % 9973}" for line in range(27)}
        return {"番号": f"請求-{number}", "金額": number * 37 % 100_000, "カード": f"4111{number:012d}", **lines}

    def add(self, queue: str, count: int) -> Any:
        for part in in_parts(range(count), 2_000):
            items = [{"data": self.data(), "tags": [f"札{tag}-{each % 97}" for tag in range(8)]} for each in part]
            added = self.post(f"/queues/{queue}/items", items=items, batch={"name": self.name()})
        return added

    def _work(self, queue: str, count: int, bot: Any, fail_every: int = 5) -> None:
        headers = {"Authorization": f"Bearer {bot['token']}"}
        results: list[dict[str, str]] = []
        for size in [*map(len, in_parts(range(count), 500)), 0]:
            reply = self.api.post(f"/queues/{queue}/claim", json={"count": size, "results": results}, headers=headers)
            results = [
                {"lease": item["lease"], "outcome": "completed"}
                if item["id"] % fail_every
                else {"lease": item["lease"], "outcome": "exception", "reason": f"伝票 {item['id']} が見つかりません"}
                for item in reply.raise_for_status().json()["items"]
            ]

    def new_queue(self, items: int = 0, bots: list[Any] | None = None, **settings: Any) -> str:
        name: str = self.post("/queues", **self._settings(self.name(), bots or self.bots[:1]), **settings)["name"]
        if items:
            self.add(name, items)
        return name

    def retrying_queue(self) -> str:
        name = self.new_queue(ROWS * self.scale + 1, max_retries=1, retry_delay_seconds=3_600)
        self._work(name, ROWS * self.scale, self.bots[0], fail_every=1)
        return name

    def draft(self) -> str:
        name = self.new_queue(draft=True)
        page, file = f"/queues/{self.id_of(f'/queues/{name}')}/imports/new", ("請求.csv", self.sheet(ROWS * self.scale))
        preview = _submit(self.browser, page, {"submission": "1"}, files={"file": file})
        job_id = self.ended("imports", int(preview.split("/")[2]))
        self.post(f"/imports/{job_id}/resume")
        self.ended("imports", job_id)
        return name

    def sheet(self, rows: int) -> bytes:
        records, written = [self.data() for _row in range(rows)], io.StringIO()
        csv.writer(written).writerows([records[0], *(record.values() for record in records)])
        return written.getvalue().encode()

    def imported(self, queue: str = WIDE, content: bytes | None = None, **options: object) -> int:
        file = ("請求.csv", content or self.sheet(ROWS * self.scale))
        sent = self.api.post(f"/queues/{queue}/imports", data=options, files={"file": file}).raise_for_status()
        return self.ended("imports", sent.json()["id"])

    def ended(self, collection: str, job_id: int) -> int:
        while (job := self.api.get(f"/{collection}/{job_id}").json())["state"] == "running":
            time.sleep(0.05)
        assert job["state"] != "failed", job
        return job_id

    def pending(self) -> int:
        return int(self.add(WIDE, 1)["items"][0]["id"])

    def claimed(self) -> Any:
        return self.bot.post(f"/queues/{WIDE}/claim", json={}).raise_for_status().json()["items"][0]

    def failed(self) -> int:
        item = self.claimed()
        self.bot.post(f"/leases/{item['lease']}/exception", json={"reason": "失敗"}).raise_for_status()
        return int(item["id"])

    def attachment(self) -> int:
        return int(self.api.post(f"/items/{self.pending()}/attachments", files={"file": ("図.png", PNG)}).json()["id"])

    def open_batch(self) -> int:
        return int(
            self.post(f"/queues/{WIDE}/items", items=[{"data": self.data()}], batch={}, close_batch=False)["batch"]
        )

    def bulk_action(self) -> int:
        chosen = {"do": {"action": "priority", "priority": 1}, "ids": [self.pending()], "confirm": False}
        return int(self.post(f"/queues/{WIDE}/bulk-actions", **chosen)["id"])

    def view(self) -> int:
        return int(self.post(f"/queues/{self.new_queue()}/views", name=self.name(), shared=True)["id"])

    def webhook_settings(self) -> dict[str, Any]:
        return {"kind": "webhook", "name": self.name(), "events": ["item.failed"], "url": f"http://{self.receiver}/"}

    def webhook(self) -> int:
        return int(self.post(f"/queues/{self.new_queue()}/subscriptions", **self.webhook_settings())["id"])
