"""API calls that are repeated until they are answered, and written to the journal."""

import http.client
import json
import time
import uuid
from datetime import datetime
from urllib.parse import urlsplit

from tests.faults import work
from tests.faults.journal import Writer

PATIENCE_SECONDS = 90
_LEASE_CALLS = {"completed": "complete", "exception": "exception", "deferred": "defer", "released": "release"}


class Stuck(Exception):
    """The product did not come back, or gave an answer with which the run cannot go on."""


def seconds(moment):
    return datetime.fromisoformat(moment).timestamp()


class Caller:
    def __init__(self, port, token, journal_folder):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        self.token = token
        self.note = Writer(journal_folder).note
        # When the request that was last answered had been sent, and whether it was a repeat.
        self.tried_at, self.has_repeated = 0, False

    def call(self, path, body=None, *, method=None, refusals=(), headers=None):
        """A GET, or a POST of `body`. The reply is a success or one of the `refusals`."""
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": uuid.uuid4().hex, **(headers or {})}
        method = method or ("GET" if body is None else "POST")
        content = json.dumps(body) if isinstance(body, dict) else body
        deadline, self.has_repeated = time.monotonic() + PATIENCE_SECONDS, False
        while time.monotonic() < deadline:
            self.tried_at = time.time()
            try:
                self.connection.request(method, f"/api/v1{path}", content, headers)
                response = self.connection.getresponse()
                reply = response.read()
            except (OSError, http.client.HTTPException):
                self.connection.close()
            else:
                if response.status < 300 or (response.status < 500 and json.loads(reply)["code"] in refusals):
                    return json.loads(reply) if "json" in response.headers["Content-Type"] else reply.decode()
                if response.status != 503:
                    self.note("surprised", what=(what := f"{method} {path}: {response.status} {reply[:300]}"))
                    if response.status < 500:
                        raise Stuck(what)
            self.note("repeated")
            self.has_repeated = True
            time.sleep(0.1)
        raise Stuck(f"{method} {path} had no answer for {PATIENCE_SECONDS} s")

    def rows(self, path, query=""):
        """All of a list."""
        query = f"limit=1000&{query}"
        while query:
            page = self.call(f"{path}?{query}")
            yield from page["results"]
            query = page["next"] and urlsplit(page["next"]).query

    def upload(self, queue, table, **options):
        import httpx  # Here, since bots start often and never upload.

        form = httpx.Request("POST", "/", files={"file": ("march.csv", table.encode())}, data=options)
        return self.call(
            f"/queues/{queue}/imports", form.read(), headers={"Content-Type": form.headers["Content-Type"]}
        )

    def add(self, queue, names):
        reply = self.call(f"/queues/{queue}/items", {"items": [{"data": work.data_of(name)} for name in names]})
        self.note("added", queue=queue, ids={name: row["id"] for name, row in zip(names, reply["items"], strict=True)})
        return reply["items"]

    def claim(self, queue, count=1, results=(), wait=0):
        """`results` are leases, each with what `work.result_for` gives."""
        if results:
            self.note("reporting", outcomes={lease: outcome for lease, outcome, _result in results})
        body = {"count": count, "results": [{"lease": lease, **result} for lease, _outcome, result in results]}
        body, sent_at = body | ({"wait": wait} if wait else {}), time.time()
        # The key is spent if the reply was lost and the leases ran out before the server was back.
        while "code" in (reply := self.call(f"/queues/{queue}/claim", body, refusals=["key_spent"])):
            pass
        if results:
            self.note("reported", verdicts={each["lease"]: each["code"] or "ok" for each in reply["results"]})
        if wait:
            self.note("waited", since=self.tried_at, items=[item["id"] for item in reply["items"]])
        if reply["items"]:
            self.note("claimed", queue=queue, sent_at=sent_at, items=[_held(item) for item in reply["items"]])
        return reply["items"]

    def heartbeat(self, item):
        sent_at, body = time.time(), {"checkpoint": {"attempt": item["attempts"]}}
        reply = self.call(f"/leases/{item['lease']}/heartbeat", body, refusals=["lease_lost"])
        if "code" not in reply:
            self.note("renewed", lease=item["lease"], sent_at=sent_at, expires_at=seconds(reply["lease_expires_at"]))

    def report(self, lease, outcome, result):
        self.note("reporting", outcomes={lease: outcome})
        body = dict(result)
        reply = self.call(f"/leases/{lease}/{_LEASE_CALLS[body.pop('outcome')]}", body, refusals=["lease_lost"])
        self.note("reported", verdicts={lease: reply.get("code", "ok")})


def _held(item):
    return {
        "name": item["lease"],
        "item_id": item["id"],
        "item_name": item["key"],
        "attempt": item["attempts"],
        "expires_at": seconds(item["lease_expires_at"]),
        "is_intact": work.is_intact(item),
        "checkpoint": item["checkpoint"],
    }
