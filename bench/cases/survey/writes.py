"""Every write in the API's schema."""

import itertools
import re
import uuid
from collections.abc import Callable
from typing import Any

import httpx

from bench.cases.survey.coverage import filled
from bench.cases.survey.features import MEMBER, RULE, SECRET, Features
from bench.cases.survey.figures import Figure, Figures
from bench.cases.survey.reads import API
from bench.cases.survey.sample import ENCRYPTED, FIELDS, PNG, ROWS, WIDE
from tests.live.installation import PASSWORD

_TRIES = 2
_PARAMETER = re.compile(r"\{\w+\}")
_GROWING = (
    *("POST /queues/N/publish", "POST /queues/N/retry-pass", "DELETE /queues/N"),
    *("POST /imports/N/erase", "DELETE /imports/N"),
    *("POST /definitions/apply", "POST /approvals", "POST /roles", "PATCH /roles/N", "DELETE /roles/N"),
)
_BY_THE_BOT = ("/leases/", "/claim", "/robocorp-tasks/", "/queues/N/runs", "/runs/N/heartbeat", "/finish", "/log")
_BY_THE_MEMBER = ("/approv", "/reject", "/take", "/my-work")


class Writes:
    def __init__(self, features: Features) -> None:
        self.features, self.site = features, (site := features.site)
        self._turns = itertools.count()
        folder = features.folders[0]["name"]
        # What a call acts on: by the whole call, or else by the first word of its path.
        self._targets: dict[str, Callable[[], object]] = {
            "queues": lambda: WIDE,
            "items": site.pending,
            "leases": lambda: site.claimed()["lease"],
            "bulk-actions": site.bulk_action,
            "batches": site.open_batch,
            "attachments": site.attachment,
            "subscriptions": site.webhook,
            "deliveries": lambda: site.post(f"/subscriptions/{site.webhook()}/test")["id"],
            "views": site.view,
            "bots": lambda: site.bots[3]["id"],
            "robocorp-tasks": self._task,
            "imports": lambda: site.imported(site.new_queue(), site.sheet(ROWS // 10 * site.scale)),
            "POST /imports/N/resume": self._waiting_import,
            "DELETE /imports/N": self._waiting_import,
            "POST /robocorp-tasks/N/start": lambda: uuid.uuid4().hex,
            "POST /outbox/discard": lambda: site.post("/outbox/hold"),
            "POST /queues/N/publish": site.draft,
            "POST /queues/N/retry-pass": site.retrying_queue,
            "DELETE /queues/N": lambda: site.new_queue(ROWS * site.scale),
            "POST /queues/N/subscriptions": site.new_queue,
            "POST /items/N/resume": lambda: site.post(f"/items/{site.pending()}/hold")["id"],
            "POST /items/N/unlock": lambda: site.claimed()["id"],
            "POST /items/N/reveal": lambda: site.add(ENCRYPTED, 1)["items"][0]["id"],
            **dict.fromkeys(("POST /items/N/retry", "POST /items/N/correct"), site.failed),
            **dict.fromkeys(("POST /items/N/assign", "POST /items/N/take", "POST /items/N/done"), features.offered),
            **dict.fromkeys(("POST /items/N/approve", "POST /items/N/reject"), features.awaiting),
            "POST /items/N/checked": features.done_twice,
            "calendars": lambda: features.calendar()["name"],
            "PATCH /calendars/N": lambda: features.calendars[0]["name"],
            "folders": lambda: features.folders[1]["name"],
            "DELETE /folders/N": lambda: features.folder()["name"],
            "people": lambda: features.person()["name"],
            "roles": lambda: features.role(features.people)["name"],
            "schedules": features.schedule,
            "report-emails": features.report_email,
            "runs": features.run,
            "erasures": features.erasure,
            "DELETE /bots/N": lambda: site.post("/bots", name=site.name())["id"],
            "DELETE /bots/N/tokens/N": self._bot_token,
            "DELETE /people/N/tokens/N": self._own_token,
            "PATCH /erasures/N/places/N": features.erasure_place,
            "POST /bots/N/expect": lambda: site.bots[0]["id"],
            "POST /queues/N/runs": lambda: site.new_queue(1),
            "POST /queues/N/unmark": lambda: site.new_queue(5, fields=FIELDS),
            "POST /runs/N/resume": lambda: site.post(f"/runs/{features.run()}/stop")["id"],
            "PUT /queues/N/secrets/N": lambda: (WIDE, SECRET),
            "DELETE /queues/N/secrets/N": lambda: (WIDE, features.secret(f"/queues/{WIDE}")),
            **dict.fromkeys(("PUT /folders/N/secrets/N", "PATCH /folders/N/secrets/N"), lambda: (folder, SECRET)),
            "DELETE /folders/N/secrets/N": lambda: (folder, features.secret(f"/folders/{folder}")),
        }

    def _task(self) -> str:
        activity = uuid.uuid4().hex
        self.site.bot.post(f"/robocorp-tasks/{activity}/start", json={"lease": self.site.claimed()["lease"]})
        return activity

    def _bot_token(self) -> tuple[int, int]:
        bot = self.site.bots[3]["id"]
        return bot, self.site.post(f"/bots/{bot}/tokens")["id"]

    def _own_token(self) -> tuple[str, int]:
        self.site.server.installation.token(MEMBER)
        return MEMBER, max(token["id"] for token in self.site.api.get(f"/people/{MEMBER}/tokens").json()["results"])

    def _waiting_import(self) -> int:
        queue, sheet = self.site.new_queue(), self.site.sheet(5)
        self.site.imported(queue, sheet)
        return self.site.imported(queue, sheet)

    def _request(self, call: str, target: object) -> dict[str, Any]:
        site, features, word = self.site, self.features, call.rpartition("/")[2]
        if word in ("attachments", "imports"):
            return {"files": {"file": ("図.png", PNG) if word == "attachments" else ("請求.csv", site.sheet(5))}}
        if call == "POST /robocorp-tasks/N/start":
            return {"json": {"lease": site.claimed()["lease"]}}
        if word == "correct":
            return {"json": {"data": site.api.get(f"/items/{target}").json()["data"] | {"金額": 1}}}
        if word == "approvals":
            waiting = features.member_api.get("/my-work", params={"kind": "approval", "limit": 10 * site.scale}).json()
            return {"json": {"do": {"action": "approve"}, "items": [{"id": each["id"]} for each in waiting["results"]]}}
        if word == "apply":
            return {"json": {"definitions": site.api.get("/definitions").raise_for_status().json()}}
        named = ("queues", "bots", "views", "people", "folders", "calendars", "POST /queues/N/copy")
        renamed = (f"PATCH /{each}/N" for each in ("views", "bots", "people", "schedules", "report-emails"))
        bodies: dict[str, Any] = {
            **{word: {"name": site.name()} for word in (*named, *renamed)},
            **{word: {"reason": "失敗"} for word in ("exception", "abandon", "reject")},
            **{f"PUT /{each}/N/secrets/N": {"value": site.name() * 3} for each in ("queues", "folders")},
            "PATCH /folders/N/secrets/N": {"queues": features.queues_in(0)[next(self._turns) % 2 :]},
            "PATCH /folders/N": {"viewers": {"accounts": features.people[next(self._turns) % 2 :][:20]}},
            "PATCH /calendars/N": {"days_off": [f"2031-05-{next(self._turns) % 28 + 1:02d}"]},
            "PATCH /roles/N": {"remove_members": features.people},
            "PATCH /erasures/N/places/N": {"keep": True},
            "roles": {"name": site.name(), "members": features.people},
            "schedules": {"name": site.name(), "cron": RULE, "data": {"番号": "定期"}},
            "report-emails": features.report_email_settings(),
            "erasures": {"text": "該当のない言葉", "queues": [site.queues[0]]},
            "assign": {"to": MEMBER},
            "password": {"password": PASSWORD},
            "expect": {"works": "occasional", "queues": [WIDE]},
            "email": {"digest": "daily"},
            "runs": {"worker": site.name()},
            "finish": {"exit_code": 0},
            "log": features.log(100),
            "unmark": {"field": "カード"},
            "items": {"items": [{"data": site.data()} for _item in range(100)]},
            "end": {"outcome": "completed"},
            "defer": {"until": "2099-01-01"},
            "outbox": {"private_hosts": [site.receiver]},
            "priority": {"priority": 5},
            "tag": {"add": ["済"]},
            "copy": {"queue": ENCRYPTED},
            "comment": {"comment": "確認しました"},
            "bulk-actions": {"do": {"action": "retry"}, "filter": {"key": "none"}},
            "subscriptions": site.webhook_settings(),
            "PATCH /queues/N": {"description": site.name()},
            "POST /imports/N/resume": {"duplicates": "skip"},
        }
        return {} if call.startswith("DELETE") else {"json": bodies.get(call, bodies.get(word, {}))}

    def measure(self) -> Figures:
        schema = self.site.api.get("/schema", headers={"Accept": "application/json"}).raise_for_status().json()
        figures: Figures = {}
        for path, methods in schema["paths"].items():
            for method in sorted(methods.keys() & {"post", "put", "patch", "delete"}):
                figures |= self._time(method.upper(), _PARAMETER.sub("N", path.removeprefix(API)))
        return figures

    def _time(self, method: str, path: str) -> Figures:
        call = f"{method} {path}"
        make = self._targets.get(call) or self._targets.get(path.split("/")[1], str)
        client = self.site.bot if any(part in path for part in _BY_THE_BOT) else self.site.api
        if any(part in path for part in _BY_THE_MEMBER):
            client = self.features.member_api
        times = []
        for _try in range(1 if call in _GROWING or "/imports/" in call or "/erasures" in call else _TRIES):
            target = make()
            reply: httpx.Response = client.request(method, filled(path, target), **self._request(call, target))
            if not reply.is_success:
                assert reply.is_client_error, (call, reply.text)
                self.site.refused.append(f"{call} ({reply.status_code} {reply.json()['code']})")
                return {}
            times.append(reply.elapsed.total_seconds())
        return {f"{method} {API}{path}": Figure(min(times), grows=call in _GROWING)}
