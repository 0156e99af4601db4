"""Schemathesis calls every operation as every role: no reply may be a server error, or lie outside the schema."""

import os
import re
import select
import socket
from collections import Counter, defaultdict
from random import Random

import hypothesis
import pytest
import requests

from tests.live.fuzzing import values
from tests.live.fuzzing.sample_data import ROLES, SampleData
from tests.live.mail_server import MailServer
from tests.live.server import Server

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "2"))
SEED = int(os.environ.get("FUZZ_SEED", "1"))
OPERATIONS = os.environ.get("FUZZ_OPERATIONS", "")
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
# With no background work, these contact nothing. A new section is called only once it is listed here.
SECTIONS = {
    *("alerts", "approvals", "attachments", "attempts", "audit", "batches", "bots", "bulk", "calendars", "erasures"),
    *("folder_alerts", "folder_secrets", "folders", "imports", "items", "logs", "my_work", "outbox", "report_emails"),
    *("queues", "repair", "reports", "robocorp", "runs", "schedules", "secrets", "status", "views", "work"),
    *("definitions", "people", "roles"),
}
BY_BOTS = r"work|robocorp|attachments.add_to_attempt|logs.add|secrets.read|runs.(start|heartbeat|finish)"


@pytest.fixture
def samples(installation):
    installation.run("keys", "add")
    with (
        socket.create_server(("127.0.0.1", 0)) as receiver,
        MailServer() as mail,
        Server(installation, "--workers", "1", "--no-background", **mail.env) as server,
    ):
        yield SampleData(server, f"127.0.0.1:{receiver.getsockname()[1]}", Random(SEED))
        assert not select.select([receiver], [], [], 0)[0] and not mail.got, "The server sent something."
    assert "Traceback" not in server.log, server.log


def generated(operation, mode, count):
    cases = []

    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(operation.as_strategy(mode))
    def collect(case):
        cases.append(case)

    collect()
    return cases


def with_urls(value, url):
    if isinstance(value, dict):
        return {name: url if name == "url" else with_urls(part, url) for name, part in value.items()}
    return [with_urls(part, url) for part in value] if isinstance(value, list) else value


class Fuzzer:
    def __init__(self, samples):
        # Imported here, since every run of pytest collects this module.
        import schemathesis

        self.samples, self.random = samples, samples.random
        self.document = samples.clients["admin"].get("/schema").json()
        self.schema = schemathesis.openapi.from_dict(self.document)
        self.valid, self.invalid = schemathesis.GenerationMode.POSITIVE, schemathesis.GenerationMode.NEGATIVE
        self.checks = [getattr(schemathesis.checks, name) for name in CHECKS]
        self.session = requests.Session()
        self.session.trust_env = False
        self.statuses, self.faults = defaultdict(Counter), {}

    def run(self, operation):
        name = operation.definition.raw["operationId"]
        assert name.partition(".")[0] in SECTIONS, f"Make sure that {name} contacts nothing, and list its section."
        self.unspoilt = None
        self.random.seed(f"{SEED} {name}")
        entitled = "consumer" if re.match(BY_BOTS, name) else "admin"
        simplest, *others = generated(operation, self.valid, EXAMPLES)
        self.call(self.prepared(simplest), ROLES)
        for case in others:
            self.call(self.prepared(case, fitting=self.random.random() < 0.5), [self.random.choice(ROLES), entitled])
            self.call(self.prepared(case, troubled=True), [entitled])
        if operation.body or operation.query:
            for case in generated(operation, self.invalid, EXAMPLES // 2):
                self.call(self.aimed(case), [entitled])

    def aimed(self, case, fitting=True):
        collection = case.operation.path.split("/")[3]
        names = [each.name for each in case.operation.path_parameters]
        # A refused call leaves its target as it was, for the next one.
        if self.unspoilt is None:
            self.unspoilt = {name: self.samples.target(case.operation, collection, fitting, name) for name in names}
        given = {part: getattr(case, part) for part in ("headers", "query", "body", "media_type")}
        return case.operation.Case(path_parameters=self.unspoilt, **given)

    def prepared(self, case, fitting=True, troubled=False):
        case = self.aimed(case, fitting)
        parts = {"query": [each.name for each in case.operation.query if each.is_required]}
        if isinstance(case.body, dict):
            shape = case.operation.definition.raw["requestBody"]["content"][case.media_type]["schema"]["$ref"]
            parts["body"] = self.document["components"]["schemas"][shape.rpartition("/")[2]].get("required", [])
        for part, required in parts.items():
            given = values.thinned(self.random, getattr(case, part) or {}, required)
            setattr(case, part, values.grounded(self.samples, given))
        if troubled:
            part = self.random.choice([part for part in parts if getattr(case, part)] or ["path_parameters"])
            setattr(case, part, values.troubled(self.random, getattr(case, part), in_url=part != "body"))
        return case

    def call(self, case, roles):
        from schemathesis.errors import FailureGroup

        if isinstance(case.body, dict) and ("url" in case.body or "events" in case.body):
            case.body = case.body | {"url": self.samples.url}
        if isinstance(case.body, dict) and "definitions" in case.body:
            case.body = with_urls(case.body, self.samples.url)
        for role in roles:
            token = self.samples.tokens.get(role)
            headers = {"Authorization": f"Bearer {token}" if token else ""}
            response = case.call(self.samples.server.url, self.session, headers, allow_redirects=False)
            self.statuses[case.operation.label][response.status_code] += 1
            if response.status_code not in (400, 401, 403):
                self.unspoilt = None
            try:
                case.validate_response(response, checks=self.checks)
            except FailureGroup as group:
                for failure in group.exceptions:
                    sent = f"{response.request.url[:300]} {response.request.body!r:.500}"
                    told = (
                        f"As {role}: {sent}\n{failure.message[:600]}\n{response.status_code} {response.content[:300]}"
                    )
                    self.faults.setdefault(f"{case.operation.label}: {failure.title}", told)


def check_what_the_schema_leaves_out(samples):
    for client in samples.clients.values():
        assert client.get("/metrics").status_code == 200
    item_id = samples.item_in("pending")
    for charset, status in (("hex", 400), ("PunyCode", 400), ("undefined", 400), ("UTF-8", 201), ("unheard-of", 201)):
        header = {"Content-Type": f"text/plain; charset={charset}"}
        sent = samples.clients["owner"].post(f"/items/{item_id}/attachments?name=a", content="a", headers=header)
        assert sent.status_code == status, sent.text


def test_no_server_error_and_no_reply_outside_the_schema(samples):
    fuzzer = Fuzzer(samples)
    for result in fuzzer.schema.get_all_operations():
        if re.search(OPERATIONS, result.ok().definition.raw["operationId"]):
            fuzzer.run(result.ok())
    check_what_the_schema_leaves_out(samples)
    if EXAMPLES > 2:
        samples.run_jobs()

    total = sum(fuzzer.statuses.values(), Counter())
    unreached = [label for label, seen in fuzzer.statuses.items() if min(seen) >= 300]
    print(f"{total.total()} calls to {len(fuzzer.statuses)} operations: {dict(total)}. Never accepted: {unreached}")
    if fuzzer.faults:
        pytest.fail("\n\n".join(f"{title}\n{told}" for title, told in fuzzer.faults.items()), pytrace=False)
    assert len(unreached) <= len(fuzzer.statuses) / 10, "Too few calls get past the first checks."
