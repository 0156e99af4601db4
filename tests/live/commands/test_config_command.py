"""`controlroom-config` between two real installations, as docs/how-to/definitions.md tells it."""

import shutil
import socket
from pathlib import Path

import msgspec

from controlroom_client import ControlRoom
from controlroom_client.config.command import main
from tests.client.config.files import contents, load, save
from tests.client.proxy import LossyProxy
from tests.docs.pages import blocks
from tests.live.installation import Installation
from tests.live.server import Server

ODD = "請求 #1?"
NUMBERS = "0.10000000000000000000010, 0.0000001, 1e-05, 1e3, 0.00000000, -0, 1.10"


def set_up_test(room, url):
    room.call("POST", "roles", {"name": "HR: Payroll", "permissions": ["use_queues"]})
    room.call("POST", "calendars", {"name": "CON", "country": "JP"})
    room.call("POST", "folders", {"name": "Finance", "viewers": {"roles": ["HR: Payroll"]}})
    room.call("PUT", "folders/Finance/secrets/erp", {"value": "hunter2hunter2"})
    room.call(
        "POST",
        "folders/Finance/subscriptions",
        {"kind": "slack", "name": "Team", "events": ["item.failed"], "url": url},
    )
    room.call("POST", "queues", {"name": ODD, "description": "Ação\n\x7f\u2028"})
    schedule = {
        "name": "Load",
        "cron": "0 6 * * *",
        "calendar": "CON",
        "data": {"n": msgspec.Raw(f"[{NUMBERS}]")},
    }
    settings = {"folder": "Finance", "calendar": "CON", "next_queue": ODD, "schedules": [schedule], "max_locked": 2}
    room.call("POST", "queues", {"name": "Invoices", "fields": [{"name": "IBAN", "type": "text", "sensitive": True}]})
    room.call("PATCH", "queues/Invoices", settings)
    room.call("PUT", "queues/Invoices/secrets/sap", {"value": "hunter2hunter2"})
    room.call("POST", "queues/Invoices/views", {"name": "Failed", "filter": {"state": ["exception"]}, "shared": True})
    hook = {"kind": "webhook", "name": "ERP", "events": ["batch.finished"], "url": url}
    room.call("POST", "queues/Invoices/subscriptions", hook)


def test_a_site_moves_from_test_to_production(installation, template_installation, tmp_path, monkeypatch, capsys):
    def config(where, *arguments, code=0, token=installation.admin_token):
        monkeypatch.setenv("CONTROLROOM_TOKEN", token)
        ended, printed = main([*arguments, "--url", where.url]), "".join(capsys.readouterr())
        assert ended == code and "hunter2" not in printed, printed
        return printed

    monkeypatch.chdir(tmp_path)
    with (
        Server(installation, "--workers", "1", "--no-background") as test,
        Installation(tmp_path / "production", template=template_installation) as empty,
        Server(empty, "--workers", "1", "--no-background") as production,
        ControlRoom(test.url, installation.admin_token) as in_test,
        ControlRoom(production.url, installation.admin_token) as in_production,
        socket.create_server(("127.0.0.1", 0)) as receiver,
    ):
        url = f"http://127.0.0.1:{receiver.getsockname()[1]}/hunter2"
        monkeypatch.setenv("ERP_WEBHOOK_URL", url)
        for room in (in_test, in_production):
            room.call("PATCH", "outbox", {"private_hosts": ["127.0.0.1"]})
        set_up_test(in_test, url)
        config(test, "export", "site")
        exported = contents()
        assert len([content for content in exported.values() if content]) == 6
        assert "hunter2" not in str(exported)
        assert NUMBERS in " ".join(exported["queues/Invoices.json"].decode().split())
        assert config(test, "apply", "site", "--dry-run").endswith("Nothing to change.\n")

        # Production needs the URLs, and nothing is made without them.
        assert "Invoices.json, line" in config(production, "apply", "site", code=1)
        assert in_production.queues() == []
        given = {"url": {"from_variable": "ERP_WEBHOOK_URL"}}
        urls = {
            "folders": {"Finance": {"alerts": {"Team": given}}},
            "queues": {"Invoices": {"webhooks": {"ERP": given}}},
        }
        save("environments/production.json", urls)
        apply = ["apply", "site", "--env", "production"]
        planned = config(production, *apply, "--dry-run", code=2).splitlines()
        assert 'create webhook "ERP" of queue "Invoices"' in planned and in_production.queues() == []
        assert config(production, *apply).splitlines()[:-1] == planned[:-1]
        config(production, "export", "again")
        assert contents("again") == exported
        assert config(production, *apply).endswith("Nothing to change.\n")

        # The manual's example, with a reply lost on the way.
        (example,) = blocks("docs/how-to/definitions.md", "Environments", "In a pipeline")
        save("environments/production.json", example.code.encode())
        assert "production.json, line 5, queues.Invoices.consumers.accounts" in config(production, *apply, code=1)
        bot = in_production.call("POST", "bots", {"name": "invoice-bot"})
        with LossyProxy(production.port, lambda _request: not proxy.dropped) as proxy:
            assert "got no reply and was repeated" in config(proxy, *apply)
        assert in_production.call("GET", "queues/Invoices")["max_locked"] == 20
        assert "add --env production" in config(production, "export", "site", code=1)
        assert "0 files changed" in config(production, "export", "site", "--env", "production")

        # A bot sees one queue, and its export takes nothing away.
        shutil.copytree("again", "bots")
        config(production, "export", "bots", token=bot["token"])
        assert contents("bots").keys() == exported.keys()
        assert b'"ERP"' in contents("bots")["queues/Invoices.json"]

        in_production.queue("Invoices").add([{"IBAN": "DE02"}])
        risky = {"retention_days": 7, "fields": [{"name": "IBAN", "type": "text", "sensitive": False}]}
        save("queues/Invoices.json", load("queues/Invoices.json") | risky)
        assert "Needs --confirm-unmask-data" in config(production, *apply, "--dry-run", code=2)
        refusal = config(production, *apply, "--confirm-delete-data", code=1)
        assert refusal.endswith("add --confirm-unmask-data.\n")
        assert in_production.call("GET", "queues/Invoices")["retention_days"] is None
        assert "retention_days: null -> 7" in config(
            production, *apply, "--confirm-delete-data", "--confirm-unmask-data"
        )

        in_test.call("DELETE", "queues/Invoices")
        config(test, "export", "site")
        assert not Path("site/queues/Invoices.json").exists()
    assert "Traceback" not in test.log + production.log
