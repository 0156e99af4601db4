"""A GET of every URL pattern, and of variants that read in another way. Some are in `other_apis`."""

import re
from datetime import UTC, datetime, timedelta

import httpx

from bench.cases.survey.coverage import PARAMETER, shape
from bench.cases.survey.features import MEMBER, SECRET, Features
from bench.cases.survey.figures import Figure, Figures, quickest
from bench.cases.survey.sample import ENCRYPTED, RARE, WIDE

API = "/api/v1"
# The first few bots have an invented past, and how many depends on the size.
_IDLE_BOT = "bot=ロボット11"
_FILTERS = (
    *("", "state=completed", "state=pending&order=claim", "order=newest", "order=key"),
    # Only finished items can be sorted by this column in any number.
    "state=completed&order=-updated",
    *("key=none", f"q={RARE}", "q=倉庫", "tag_filter=札1-5", "tag_filter=札*", _IDLE_BOT, "data=金額 > 500"),
    *("updated_after=2000-01-01", "updated_after={year_ago}", "late=true", f"assignee={MEMBER}"),
)
_QUEUE, _API_QUEUE = "/queues/<int:queue_id>", f"{API}/queues/<str:name>"
_PERIODS = ("", "period=month")
_REPORTS = (
    *("", "period=last_30_days&by=bot", "period=last_30_days&by=queue"),
    *(f"from={{year_ago}}&by={by}" for by in ("day", "month", "queue", "folder")),
)
_AUDIT = ("", "account=admin", "action=item.assigned", "folder={folder}", f"subject={WIDE}", "key=請求-600")
_QUERIES = {
    _QUEUE: _FILTERS,
    f"{_API_QUEUE}/items": _FILTERS,
    f"{API}/items": ("", "state=exception", "key=none", f"q={RARE}", "tag_filter=札1-5", _IDLE_BOT),
    f"{_API_QUEUE}/report": ("", "work_seconds=false", "tag_filter=札1-5"),
    f"{API}/attempts": ("", "updated_after={year_ago}&limit=1000"),
    f"{_API_QUEUE}/contains": ("key=none",),
    f"{_API_QUEUE}/retention": ("days=30",),
    f"{_QUEUE}/do/<slug:word>": ("rows=all",),
    "/search": (f"q={RARE}", f"q={RARE}&cursor=", "q=倉庫&cursor="),
    "/bot-status": ("", "period=week"),
    **dict.fromkeys(("/overview", f"{_QUEUE}/forecast", f"{API}/throughput", f"{_API_QUEUE}/throughput"), _PERIODS),
    **dict.fromkeys(("/reports", f"{API}/reports"), _REPORTS),
    **dict.fromkeys(("/audit", f"{API}/audit"), _AUDIT),
    **dict.fromkeys(("/my-work", f"{API}/my-work"), ("", "kind=approval", "kind=assigned", "kind=offered")),
    **dict.fromkeys(("/runs", f"{API}/runs"), ("", "state=failed", _IDLE_BOT)),
    **dict.fromkeys(("/queues", f"{API}/queues"), ("", "folder={folder}")),
    f"{_QUEUE}/move": ("", "folder=none"),
    "/my-work/approvals": ("rows={awaiting}",),
    "/search/export.<slug:format>": (f"q={RARE}",),
    f"{_QUEUE}/schedules/preview": ("pattern=cron&cron=0 6 * * 1-5",),
    **{f"{API}/items/export.{format}": ("tag_filter=札1-5",) for format in ("csv", "xlsx")},
    **dict.fromkeys((f"{_API_QUEUE}/export.xlsx", f"{_QUEUE}/export.<slug:format>"), ("state=exception",)),
}
_ALSO_ENCRYPTED = (_QUEUE, f"{_QUEUE}/failures", f"{_API_QUEUE}/items", f"{_API_QUEUE}/export.csv")
# An administrator sees everything without a look at any list of members.
_ALSO_AS_MEMBER = (
    *("/overview", "/queues", _QUEUE, "/folders", "/search", "/reports", "/runs", "/schedules", "/bot-status"),
    *("/activity", "/calendars", "/account", f"{API}/queues", f"{API}/items", f"{API}/attempts", f"{API}/runs"),
)
_ONLY_AS_MEMBER = re.compile("/my-work")
_ONLY_AS_BOT = re.compile("/v1/.*/secrets/")
_DOWNLOAD = re.compile(r"\.(csv|xlsx|<slug:format>)$|/v1/(definitions|schema)$")
# These sum up every queue, bot or item, or search for what is not there.
_GROWS = re.compile(
    rf"overview|bot-status|/v1/bots|metrics|/reports?\b|/throughput|/retention|/do/<slug:word>\?rows|{RARE}|/log$"
)


class Reads:
    def __init__(self, features: Features) -> None:
        self.features, self.site = features, (site := features.site)
        self.words = {
            "year_ago": f"{datetime.now(UTC).date() - timedelta(days=360)}",
            "folder": features.folders[0]["name"],
            "awaiting": ",".join(str(features.awaiting()) for _item in range(20)),
        }
        folder, calendar, logged = features.folders[0], features.calendars[0], features.logged_item()
        # What stands for a parameter: by the first word of the route and its name, by its name, or by that word.
        self.values: dict[str, object] = {
            **{"format": "csv", "part": "data", "word": "cancel", "kind": "webhook", "step": "general", "number": 1},
            **{"queues": site.queue_id, "items": site.pending(), "imports": site.imported(), "views": site.view()},
            **{"bots": site.bots[0]["id"], "bot-status": site.bots[0]["id"], "subscriptions": site.webhook()},
            **{"attachments": site.attachment(), "bulk-actions": site.bulk_action(), "batches": site.open_batch()},
            **{"people": site.id_of(f"/people/{MEMBER}"), "roles": features.everyone["id"], "folders": folder["id"]},
            **{"calendars": calendar["id"], "schedules": features.schedule(), "runs": features.long_run},
            **dict.fromkeys(("reports", "report-emails"), features.report_email()),
            **{"erasures": features.erasure(), "my-work": features.awaiting(), "bot_id": features.folder_bot["id"]},
            **{"name": SECRET, "secret": SECRET},
        }
        self.api_names = {
            **{"queues": WIDE, "folders": folder["name"], "calendars": calendar["name"], "people": MEMBER},
            "roles": features.everyone["name"],
        }
        self.special: dict[str, dict[str, object]] = {
            "/attempts/": {"items": logged},
            "/members/<slug:kind>": {"kind": "viewers"},
        }
        self.encrypted = {"name": ENCRYPTED, "queues": site.id_of(f"/queues/{ENCRYPTED}")}

    def measure(self) -> Figures:
        site, figures = self.site, {}
        for route in site.routes:
            if route.startswith(("/robocorp/", "/uipath/")):
                continue
            is_api = route.startswith(API)
            admin, member = (site.api, self.features.member_api) if is_api else (site.browser, self.features.member)
            client = site.bot if _ONLY_AS_BOT.search(route) else member if _ONLY_AS_MEMBER.search(route) else admin
            queries = _QUERIES.get(route, ("",))
            for query in queries:
                figures |= self._time(client, route, query)
            if route in _ALSO_ENCRYPTED:
                figures |= self._time(client, route, "", ", encrypted", **self.encrypted)
            if route in _ALSO_AS_MEMBER:
                figures |= self._time(member, route, queries[0], ", as a member")
        return figures

    def _path(self, route: str, given: dict[str, object]) -> str:
        collection = route.removeprefix(API).split("/")[1]
        values = self.values | ({"name": self.api_names.get(collection)} if route.startswith(API) else {})
        for part, special in self.special.items():
            values |= special if part in route else {}
        values |= given
        return PARAMETER.sub(lambda found: str(values.get(found[1], values.get(collection, 1))), route)

    def _time(self, client: httpx.Client, route: str, query: str, note: str = "", **given: object) -> Figures:
        url = self.site.server.url + self._path(route, given) + (f"?{query.format(**self.words)}" if query else "")
        is_download = bool(_DOWNLOAD.search(route))
        statuses = []
        taken = quickest(lambda: statuses.append(client.get(url).status_code))
        assert max(statuses) < 500, (url, statuses)
        whole = f"{route}?{query}".rstrip("?")
        name = f"GET {shape(whole)}{note}"
        if statuses[0] >= 400:
            self.site.refused += [f"{name} ({statuses[0]})"] * (statuses[0] != 405)
            return {}
        return {name: Figure(taken, is_download or bool(_GROWS.search(whole)), is_page=not is_download)}
