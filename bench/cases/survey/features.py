"""What a site has around its queues: people, folders, calendars, schedules, secrets, approvals, runs and the rest."""

from typing import Any

from bench.cases.survey.sample import RARE, WIDE, Site, at_once
from tests.live.installation import PASSWORD

# As all sizes, these are multiplied by the site's scale.
PEOPLE, ROLES, FOLDERS, CALENDARS, SECRETS, RUNS, AWAITING, OFFERED, LOG_LINES = 100, 10, 10, 5, 9, 15, 200, 10, 1_000
MEMBER, SECRET, APPROVALS = "member", "SAP", "Approvals"
# It is never due while the survey runs, but for one minute in a year.
RULE = "0 3 1 1 *"
_RARE_EVENT = "deadline.at_risk"


class Features:
    """`MEMBER` is no administrator, and has every right through a role in the folders."""

    def __init__(self, site: Site) -> None:
        self.site, scale = site, site.scale
        self.people: list[str] = at_once(lambda _number: self.person()["name"], PEOPLE * scale)
        site.post("/people", name=MEMBER, password=PASSWORD, email="member@example.com")
        self.member, self.member_token = site.signed_in(MEMBER), site.server.installation.token(MEMBER)
        self.member_api = site.server.api(self.member_token)
        self.everyone = self.role([*self.people, MEMBER])
        self.teams = [self.role([*self.people[each :: ROLES * scale], MEMBER]) for each in range(ROLES * scale)]
        self.calendars = [self.calendar() for _each in range(CALENDARS * scale)]
        self.folders = [self.folder(each) for each in range(FOLDERS * scale)]
        at_once(self._set_up, len(site.queues))
        self._fill_first_folder()
        self._fill_wide_queue()
        approval = {"approvers": self._team(0)}
        site.post("/queues", name=APPROVALS, folder=self.folders[0]["name"], approval=approval)
        site.add(APPROVALS, AWAITING * scale)
        for _each in range(scale):
            self.report_email()

    def _team(self, number: int) -> dict[str, list[str]]:
        return {"roles": [self.teams[number % len(self.teams)]["name"]]}

    def _set_up(self, number: int) -> None:
        """Each has a schedule, a secret, a deadline for its items, a next queue or none, and an item to approve."""
        site, name = self.site, self.site.queues[number]
        calendar = self.calendars[number % len(self.calendars)]["name"]
        settings = {
            "folder": self.folders[number % len(self.folders)]["name"],
            "calendar": calendar,
            "sla_seconds": 86_400,
            "manual_seconds": 300,
            "approval": {"when": "金額 < 0", "approvers": self._team(number)},
            "business_exceptions_to": self._team(number),
            "next_queue": None if number % 2 else site.queues[number + 1],
            "schedules": [self._schedule_settings(calendar)],
        }
        site.api.patch(f"/queues/{name}", json=settings).raise_for_status()
        site.post(f"/queues/{name}/items", items=[{"data": site.data() | {"金額": -1}}])
        self.secret(f"/queues/{name}")

    def _fill_first_folder(self) -> None:
        name = self.folders[0]["name"]
        for each in range(SECRETS * self.site.scale):
            self.secret(f"/folders/{name}", "" if each else SECRET, queues=self.queues_in(0))
            self.folder_bot = self.site.post("/bots", name=self.site.name(), folder=name)
        for _each in range(self.site.scale):
            self.site.post(f"/folders/{name}/subscriptions", **self.site.webhook_settings() | {"events": [_RARE_EVENT]})

    def _fill_wide_queue(self) -> None:
        site, scale = self.site, self.site.scale
        settings = {"folder": self.folders[0]["name"], "business_exceptions_to": self._team(0), "sla_seconds": 86_400}
        schedules = [self._schedule_settings(self.calendars[0]["name"]) for _each in range(3 * scale)]
        site.api.patch(f"/queues/{WIDE}", json=settings | {"schedules": schedules}).raise_for_status()
        for each in range(SECRETS * scale):
            self.secret(f"/queues/{WIDE}", "" if each else SECRET)
        for each in range(OFFERED * scale):
            item_id = self.offered()
            if each % 2:
                site.post(f"/items/{item_id}/assign", to=MEMBER)
        for each in range(RUNS * scale):
            self.long_run = self.run(WIDE, worker=f"vm-{each % (3 * scale)}")
            lines = LOG_LINES * scale if each == RUNS * scale - 1 else 5
            for offset in range(0, lines, 500):
                self._as_bot(f"/runs/{self.long_run}/log", **self.log(min(lines, 500), f"{offset}"))
            self._as_bot(f"/runs/{self.long_run}/finish", exit_code=int(each % 10 == 0))
        site.post(
            f"/queues/{site.queues[0]}/items", items=[{"data": site.data() | {"宛先": RARE + "商事"}}] * 5 * scale
        )

    def _as_bot(self, path: str, **body: Any) -> Any:
        reply = self.site.bot.post(path, json=body)
        assert reply.is_success, (path, reply.text)
        return reply.json() if reply.content else None

    def queues_in(self, folder: int) -> list[str]:
        return self.site.queues[folder :: len(self.folders)]

    def person(self) -> Any:
        return self.site.post("/people", name=self.site.name())

    def role(self, members: list[str]) -> Any:
        return self.site.post("/roles", name=self.site.name(), permissions=["use_queues"], members=members)

    def calendar(self) -> Any:
        return self.site.post("/calendars", name=self.site.name(), country="JP", days_off=["2031-12-30"])

    def folder(self, number: int = 0) -> Any:
        viewers = {"roles": [self.everyone["name"]]}
        lists = {"participants": self._team(number), "consumers": {"accounts": [self.site.bots[0]["name"]]}}
        return self.site.post("/folders", name=self.site.name(), viewers=viewers, **lists)

    def _schedule_settings(self, calendar: str) -> dict[str, Any]:
        name = self.site.name()
        return {"name": name, "cron": RULE, "calendar": calendar, "on_day_off": "next", "data": {"番号": name}}

    def schedule(self) -> int:
        settings = self._schedule_settings(self.calendars[0]["name"])
        return int(self.site.post(f"/queues/{self.site.new_queue()}/schedules", **settings)["id"])

    def secret(self, holder: str, name: str = "", **more: Any) -> str:
        name = name or f"S{self.site.name()[2:]}"
        body = {"value": {"username": "robot", "password": f"合言葉-{self.site.name()}"}, **more}
        self.site.api.put(f"{holder}/secrets/{name}", json=body).raise_for_status()
        return name

    def awaiting(self) -> int:
        return int(self.site.post(f"/queues/{APPROVALS}/items", items=[{"data": self.site.data()}])["items"][0]["id"])

    def offered(self) -> int:
        item = self.site.claimed()
        self._as_bot(f"/leases/{item['lease']}/exception", reason="取引先が停止中です", kind="business")
        return int(item["id"])

    def done_twice(self) -> int:
        """Its first bot reports after an operator has given it to another."""
        queue = self.site.new_queue(1)
        first = self._as_bot(f"/queues/{queue}/claim")["items"][0]
        self.site.post(f"/items/{first['id']}/unlock")
        self.site.post(f"/items/{first['id']}/retry")
        second = self._as_bot(f"/queues/{queue}/claim")["items"][0]
        for item in second, first:
            self.site.bot.post(f"/leases/{item['lease']}/complete", json={})
        return int(first["id"])

    def run(self, queue: str = "", worker: str = "") -> int:
        started = self._as_bot(f"/queues/{queue or self.site.new_queue(1)}/runs", worker=worker or self.site.name())
        return int(started["run"]["id"])

    def log(self, lines: int, stream: str = "out") -> dict[str, Any]:
        written = [{"text": f"INFO 伝票 {line} を東京都千代田区の倉庫に登録しました\n"} for line in range(lines)]
        return {"stream": stream, "offset": 0, "lines": written}

    def logged_item(self) -> int:
        item = self.site.claimed()
        for stream in range(self.site.scale):
            self._as_bot(f"/leases/{item['lease']}/log", **self.log(100, f"{stream}"))
        self._as_bot(f"/leases/{item['lease']}/complete")
        return int(item["id"])

    def report_email_settings(self) -> dict[str, Any]:
        return {"name": self.site.name(), "recipients": ["boss@example.com"], "cron": RULE, "by": "queue"}

    def report_email(self) -> int:
        """An account can have only 20, so the latest makes room."""
        kept = self.site.api.get("/report-emails").json()["results"]
        if len(kept) > 15:
            self.site.api.delete(f"/report-emails/{max(each['id'] for each in kept)}").raise_for_status()
        return int(self.site.post("/report-emails", **self.report_email_settings())["id"])

    def erasure(self) -> int:
        """It has found its places, and waits to be confirmed."""
        queue = self.site.new_queue()
        self.site.post(
            f"/queues/{queue}/items", items=[{"data": self.site.data() | {"宛先": "退会者"}}] * 5 * self.site.scale
        )
        return self.site.ended("erasures", self.site.post("/erasures", text="退会者", queues=[queue])["id"])

    def erasure_place(self) -> tuple[int, int]:
        job_id = self.erasure()
        return job_id, self.site.api.get(f"/erasures/{job_id}/places").json()["results"][0]["id"]
