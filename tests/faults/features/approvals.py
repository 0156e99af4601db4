"""Payouts that need approval, while people race to approve and correct them, and a bot fails and changes them.

Each change of data gives it a new `Version`, and adds its writer to `Hands`.
"""

import itertools
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.faults.features.feature import Feature
from tests.live.installation import ADMIN

QUEUE = "Payouts"
LARGE = 10_000
# The admin adds, Ann corrects, and all three try to approve.
ANN, BEN = "ann", "ben"
_TOO_LATE = ("wrong_state", "changed_meanwhile")


def none_bypassed(journal, recount):
    """No bot held data that a second person had not approved"""
    asked, recorded = defaultdict(list), defaultdict(list)
    for note in journal.notes["approved"]:
        if note.verdict == "ok" or note.was_repeated:
            asked[note.item].append(note)
    for event in recount.features["approvals"]["events"]:
        recorded[event["item"]].append((event["account"], event["after"]["data"]))
    for held in journal.notes["payout"]:
        if held.data["Amount"] > LARGE and not any(
            note.data == held.data
            and note.sent_at < held.at
            and note.by not in held.data["Hands"]
            and (note.by, held.data) in recorded[held.item]
            for note in asked[held.item]
        ):
            yield f"A bot held {held.data}"


def approvals_kept(journal, recount):
    """Each acknowledged approval recorded once, and no approved item left waiting"""
    stored = recount.features["approvals"]
    events = [(each["item"], each["after"]["data"]["Version"], each["account"]) for each in stored["events"]]
    versions = Counter((item, version) for item, version, _account in events)
    yield from (f"Item {item} was approved {n} times as {version}" for (item, version), n in versions.items() if n > 1)
    told = {(note.item, note.data["Version"], note.by) for note in journal.notes["approved"] if note.verdict == "ok"}
    yield from (f"The approval {each} is not on record" for each in told - set(events))
    for item in stored["items"]:
        if item["state"] == "awaiting_approval" and (item["id"], item["data"]["Version"]) in versions:
            yield f"{item['key']} is approved, and still waits"


def _changed(data, writer):
    return data | {"Amount": data["Amount"] + LARGE, "Version": uuid.uuid4().hex, "Hands": [*data["Hands"], writer]}


class Approvals(Feature):
    name = "approvals"
    kinds = (
        "approvals",
        "approvals that lost a race",
        "approvals of own data refused",
        "corrections",
        "changes of data by a bot",
        "retries of approved data",
        "large payouts held by a bot",
    )
    checks = (none_bypassed, approvals_kept)

    def set_up(self):
        cluster, people = self.cluster, [ANN, BEN]
        for name in people:
            cluster.admin.call("/people", {"name": name})
        everyone = {"accounts": [ADMIN, *people]}
        rule = {"when": f"Amount > {LARGE}", "approvers": everyone}
        retries = {"max_retries": 10, "retry_wait_seconds": 0, "lease_seconds": 4, "on_lease_expiry": "retry"}
        cluster.create_queue(QUEUE, approval=rule, owners=everyone, **retries)
        self.pool = cluster.enter_context(ThreadPoolExecutor(4))
        tokens = dict(zip(people, self.pool.map(cluster.server.installation.token, people), strict=True))
        self.approvers = {name: cluster.caller(tokens.get(name)) for name in (ADMIN, *people)}
        self.clerk, self.corrector = cluster.caller(), cluster.caller(tokens[ANN])
        self.bot, self.numbers = cluster.caller(cluster.new_token()), itertools.count()
        self.duties = [self._decide, self._work]

    def _decide(self):
        new = [
            {"Name": f"payout-{next(self.numbers)}", "Amount": amount, "Version": "first", "Hands": [ADMIN]}
            for amount in (5, 2 * LARGE, 3 * LARGE)
        ]
        self.clerk.call(f"/queues/{QUEUE}/items", {"items": [{"data": data} for data in new]})
        for item in self.clerk.call(f"/queues/{QUEUE}/items?state=awaiting_approval&limit=8")["results"]:
            racers = [self.pool.submit(self._approve, name, item) for name in self.approvers]
            if len(item["data"]["Hands"]) < 3 and self.chance.random() < 0.5:
                racers.append(self.pool.submit(self._correct, item, self.chance.uniform(0, 0.05)))
            for racer in racers:
                racer.result()
        return 0.5

    def _approve(self, name, item):
        caller, sent_at, read = self.approvers[name], time.time(), {"updated_at": item["updated_at"]}
        verdict = caller.call(f"/items/{item['id']}/approve", read, refusals=[*_TOO_LATE, "own_item"]).get("code", "ok")
        facts = {"sent_at": sent_at, "verdict": verdict, "was_repeated": caller.has_repeated}
        caller.note("approved", item=item["id"], data=item["data"], by=name, **facts)
        named = {"ok": "approvals", "own_item": "approvals of own data refused"}
        self.count(named.get(verdict, "approvals that lost a race"))

    def _correct(self, item, delay):
        """Before the approval, after it, or too late, when a bot has the item."""
        time.sleep(delay)
        body = {"data": _changed(item["data"], ANN)}
        self.count("corrections", "id" in self.corrector.call(f"/items/{item['id']}/correct", body, refusals=_TOO_LATE))

    def _work(self):
        results = []
        for item in self.bot.call(f"/queues/{QUEUE}/claim", {"count": 10}, refusals=["key_spent"]).get("items", ()):
            data, result = item["data"], {"outcome": "exception", "reason": "Timed out"}
            self.bot.note("payout", item=item["id"], data=data)
            self.count("large payouts held by a bot", data["Amount"] > LARGE)
            match self.chance.randrange(5) if item["attempts"] < 3 else None:
                case 0:
                    result["data"] = _changed(data, "bot")
                case 1:
                    result = {"outcome": "released", "data": _changed(data, "bot")}
                case 2:
                    self.count("retries of approved data", data["Amount"] > LARGE)
                case _:
                    result = {"outcome": "completed"}
            self.count("changes of data by a bot", "data" in result)
            results.append({"lease": item["lease"], **result})
        if results:
            self.bot.call(f"/queues/{QUEUE}/claim", {"count": 0, "results": results}, refusals=["key_spent"])
        return 0.15

    def read(self, caller):
        events = list(caller.rows("/audit", f"action=item.approved&subject={QUEUE}"))
        return {"events": events, "items": list(caller.rows(f"/queues/{QUEUE}/items"))}
