"""The pages' buttons and forms. A form is sent as its page has it, with what a person would type."""

from collections.abc import Callable
from typing import Any

import httpx
from bs4 import BeautifulSoup

from bench.cases.survey.coverage import filled
from bench.cases.survey.features import MEMBER, SECRET, Features
from bench.cases.survey.figures import Figure, Figures
from bench.cases.survey.sample import ENCRYPTED, PNG, WIDE

_BY_THE_MEMBER = ("/my-work", "/take", "/hand-back", "/account")


class Forms:
    def __init__(self, features: Features) -> None:
        self.features, self.site = features, features.site

    def _of(self, collection: str, make: Callable[[], object], *words: str) -> dict[str, Callable[[], object]]:
        return {f"/{collection}/N/{word}": make for word in words}

    def _targets(self) -> dict[str, Callable[[], object]]:
        """What each acts on. Most would change nothing the second time, so each is sent once."""
        site, features, of = self.site, self.features, self._of
        folder = features.folders[0]

        def queue(items: int = 1) -> int:
            return site.id_of(f"/queues/{site.new_queue(items)}")

        def bot(**more: str) -> int:
            return int(site.post("/bots", name=site.name(), **more)["id"])

        def with_token(bot_id: int) -> tuple[int, int]:
            return bot_id, site.post(f"/bots/{bot_id}/tokens")["id"]

        def assigned() -> int:
            return int(site.post(f"/items/{features.offered()}/assign", to=MEMBER)["id"])

        def membership() -> tuple[int, int]:
            person = features.person()
            return features.role([*features.people, person["name"]])["id"], person["id"]

        return {
            **of("people", lambda: features.person()["id"], "deactivate", "activate", "remove", "reset-link"),
            **of("bots", bot, "deactivate", "activate", "remove", "tokens"),
            "/bots/N/tokens/N/revoke": lambda: with_token(bot()),
            **of("roles", lambda: features.role(features.people)["id"], "edit", "delete"),
            "/roles/N/members/N/remove": membership,
            **of("folders", lambda: features.folder()["id"], "rename", "delete"),
            "/folders/N/members/N": lambda: (features.folders[1]["id"], "viewers"),
            "/folders/N/bots/N/tokens": lambda: (folder["id"], bot(folder=folder["name"])),
            "/folders/N/bots/N/tokens/N/revoke": lambda: (folder["id"], *with_token(bot(folder=folder["name"]))),
            "/folders/N/bots/N/remove": lambda: (folder["id"], bot(folder=folder["name"])),
            "/folders/N/secrets/N/queues": lambda: (folder["id"], SECRET),
            "/folders/N/secrets/N/delete": lambda: (folder["id"], features.secret(f"/folders/{folder['name']}")),
            "/folders/N/secrets/confirm": lambda: folder["id"],
            "/queues/N/secrets/N/delete": lambda: (site.queue_id, features.secret(f"/queues/{WIDE}")),
            **of("queues", lambda: site.queue_id, "pause", "resume", "start", "secrets/confirm", "copy", "create-bot"),
            **of("queues", queue, "retry-pass", "forecast/move-ahead", "forecast/move-overdue-ahead"),
            "/queues/N/edit/N": lambda: (site.queue_id, "general"),
            **of("calendars", lambda: features.calendar()["id"], "edit", "delete"),
            **of("schedules", features.schedule, "edit", "pause", "resume", "run", "delete"),
            **of("reports/emails", features.report_email, "edit", "pause", "resume", "send", "delete"),
            **of("runs", features.run, "stop", "kill", "resume"),
            **of("bot-status", lambda: site.bots[4]["id"], "stop", "resume"),
            **of("erasures", features.erasure, "confirm", "stop"),
            "/erasures/N/places/N": features.erasure_place,
            "/my-work/approvals/N": features.awaiting,
            "/items/N/take": features.offered,
            "/items/N/hand-back": assigned,
            "/items/N/reveal": lambda: site.add(ENCRYPTED, 1)["items"][0]["id"],
            **of("items", site.pending, "comment", "attach"),
            "/attachments/N/delete": site.attachment,
            **of("bulk-actions", site.bulk_action, "confirm", "stop"),
            **of("batches", site.open_batch, "close", "withdraw"),
            **of("subscriptions", site.webhook, "edit", "off", "on", "review", "secret", "test", "resend-failed"),
            "/subscriptions/N/delete": site.webhook,
            "/deliveries/N/resend": lambda: site.post(f"/subscriptions/{site.webhook()}/test")["id"],
            **dict.fromkeys(("/outbox/hold", "/outbox/discard", "/outbox/release", "/account/tokens"), str),
            **dict.fromkeys(("/folders/new", "/roles/new", "/calendars/new", "/bots/new", "/account/email"), str),
        }

    def measure(self) -> Figures:
        figures = {}
        for shape, make in self._targets().items():
            browser = self.features.member if any(part in shape for part in _BY_THE_MEMBER) else self.site.browser
            reply = self._send(browser, filled(shape, make()))
            assert not reply.is_server_error, shape
            if reply.is_error:
                self.site.refused.append(f"POST {shape} ({reply.status_code})")
            else:
                grows = shape.startswith("/roles/N/delete")
                figures[f"POST {shape}"] = Figure(reply.elapsed.total_seconds(), grows)
        return figures

    def _send(self, browser: httpx.Client, path: str) -> httpx.Response:
        page = browser.get(path)
        fields = _fields(page.text, path) if page.is_success else {}
        typed = {"name": [self.site.name()], "label": [self.site.name()], "comment": ["確認しました"]}
        token = next(cookie.value for cookie in browser.cookies.jar if "csrf" in cookie.name)
        files = {"file": ("図.png", PNG)} if path.endswith("/attach") else None
        is_edit = "/edit" in path
        return browser.post(
            path, data=typed | fields if is_edit else fields | typed, files=files, headers={"X-CSRFToken": token}
        )


def _fields(html: str, path: str) -> dict[str, list[str]]:
    """Of the first form that posts to this path, as a browser sends them with its first button."""
    forms = BeautifulSoup(html, "html.parser").select("form[method=post]")
    form: Any = next((each for each in forms if each.get("action", path) in (path, "")), None)
    found: dict[str, list[str]] = {}
    for field in (
        [*form.select("input[name], select[name], textarea[name]"), *form.select("button")[:1]] if form else ()
    ):
        if field.name == "select":
            chosen = field.select("option[selected]") or (
                [] if field.has_attr("multiple") else field.select("option")[:1]
            )
            values = [option.get("value", option.text) for option in chosen]
        elif field.get("type") in ("checkbox", "radio"):
            values = [field.get("value", "on")] * field.has_attr("checked")
        else:
            values = [field.text.removeprefix("\n") if field.name == "textarea" else field.get("value", "")]
        if field.has_attr("name"):
            found.setdefault(field["name"], []).extend(values)
    return found
