"""Setting, reading and deleting, and who is told."""

import pytest

from queues import tasks
from queues.common import codec, limits
from queues.models import Account, AuditEvent, Role, Secret
from queues.operations.accounts import accounts
from tests.operations.robocorp.task import Task
from tests.operations.secrets.helpers import LOGIN, PASSWORD, database_text, listed, put, read, vault_query
from tests.web.forms import FormPage
from tests.web.pages import visit

DAY = 24 * 3600


def audited():
    return list(AuditEvent.objects.filter(action__startswith="secret.").order_by("id").values_list("action", flat=True))


def concerns(caller):
    found = caller.get("/overview")["attention"]
    return [(each["kind"], each["count"]) for each in found if "secret" in each["kind"]]


def test_a_bot_reads_what_an_owner_last_set(queue):
    assert put(queue)["last_read_at"] is None
    assert read(queue, "sap") == {"name": "SAP", "value": LOGIN}
    put(queue, value="a new password")
    assert read(queue)["value"] == "a new password"
    facts = listed(queue)["SAP"]
    assert (facts["is_set"], facts["set_by"], facts["last_read_by"]) == (True, "admin", "bot-1")
    queue.owner.delete(f"{queue.path}/secrets/SAP")
    assert (read(queue, expect=404)["code"], listed(queue)) == ("secret_not_found", {})
    assert audited() == ["secret.set", "secret.first_read", "secret.replaced", "secret.read", "secret.deleted"]
    assert not any(part in database_text() for part in ("4dor&3", "a new password", "rpa-user-01"))


def test_no_person_reads_one_back_without_knowing_it(queue, admin):
    queue.change(consumers={"accounts": ["admin", "bot-1"]})
    put(queue)
    read(queue, by=admin, expect=403)
    admin.call("PUT", f"{queue.path}/secrets/SAP", {"plain": True}, expect=400)
    read(queue, by=admin, expect=403)
    put(queue, value="https://erp.example.com", plain=True, confirm=["unmask_data"])
    assert read(queue, by=admin) == {"name": "SAP", "value": "https://erp.example.com", "plain": True}


def test_reads_are_audited_once_a_day(queue, clock):
    put(queue)
    for seconds in (0, 1, 120, 3600, DAY, 120):
        clock.shift(seconds)
        read(queue)
    assert audited() == ["secret.set", "secret.first_read", "secret.read"]
    assert listed(queue)["SAP"]["last_read_at"] == "2027-03-02T13:04:01Z"


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("", 400),
        ({}, 400),
        ({"": "canary"}, 400),
        ({"password": ["canary"]}, 400),
        (["canary"], 400),
        ("canary\0", 400),
        ({str(n): "canary" for n in range(limits.SECRET_FIELDS + 1)}, 400),
        ("canary" * limits.SECRET_BYTES, 413),
    ],
    ids=range(8),
)
def test_a_refusal_does_not_quote_the_value(queue, value, status):
    refusal = put(queue, value=value, expect=status)
    assert refusal["errors"][0]["pointer"].startswith("/value") and "canary" not in str(refusal)
    assert not Secret.objects.exists()


def test_names_and_their_number_are_limited(queue, monkeypatch):
    monkeypatch.setattr(limits, "SECRETS", 1)
    put(queue, "x" * (limits.NAME_LENGTH + 1), expect=400)
    put(queue)
    assert put(queue, "Other", expect=409)["code"] == "too_many_secrets"
    assert queue.change(secrets=["Other"], expect=409)["code"] == "too_many_secrets"
    put(queue, value="replacing needs no room")
    assert list(listed(queue)) == ["SAP"]


@pytest.fixture
def ken(admin, queue, make_caller, settings):
    """An owner, who has set a secret."""
    settings.EMAIL_IS_SET = True
    ken = make_caller("ken")
    accounts.update(admin.actor, ken.account, email="ken@example.com")
    queue.change(owners={"accounts": ["admin", "ken"]})
    put(queue, by=ken)
    return ken


def confirm(caller, queue, page):
    caller.browser().post(f"/queues/{queue.id}/secrets/confirm", {"read": page.values("read")})


def test_whoever_set_it_is_told_of_each_new_bot_once(queue, admin, ken, make_caller, mailoutbox):
    for _ in range(2):
        read(queue)
        tasks.housekeep()
        put(queue, value="the next password", by=ken)
    (mail,) = mailoutbox
    assert mail.to == ["ken@example.com"] and "“SAP”" in mail.subject and "- bot-1" in mail.body
    assert (concerns(ken), concerns(admin)) == ([("new_secret_readers", 1)], [])

    page = FormPage.open(ken, f"/queues/{queue.id}/secrets")
    other = make_caller("bot-2", kind=Account.Kind.BOT)
    queue.change(consumers={"accounts": ["bot-2"]})
    read(queue, by=other)
    confirm(admin, queue, page)
    assert concerns(ken) == [("new_secret_readers", 2)]
    confirm(ken, queue, page)
    assert [(each["bot"], each["is_new"]) for each in listed(queue)["SAP"]["readers"]] == [
        ("bot-2", True),
        ("bot-1", False),
    ]
    admin.delete(queue.path)
    tasks.housekeep()
    assert "- bot-2" in mailoutbox[1].body


def test_owners_are_told_once_whoever_set_it_has_left(queue, admin, ken, mailoutbox, monkeypatch):
    def refuse(message):
        raise ConnectionRefusedError

    accounts.update(admin.actor, admin.account, email="admin@example.com", roles=[Role.ADMIN])
    accounts.set_active(admin.actor, ken.account, False)
    read(queue)
    with monkeypatch.context() as patch:
        patch.setattr("django.core.mail.EmailMessage.send", refuse)
        tasks.housekeep()
    tasks.housekeep()
    assert ([mail.to for mail in mailoutbox], concerns(admin)) == ([["admin@example.com"]], [("new_secret_readers", 1)])


def test_a_definition_carries_names_alone(queue, admin, make_queue):
    put(queue)
    put(queue, "URL", "https://erp.example.com", plain=True)
    definition = admin.get(f"{queue.path}/definition")
    assert definition["secrets"] == ["SAP", "URL"] and "erp.example" not in str(definition)

    other = make_queue("Other")
    put(other, "url", "kept as it is")
    put(other, "Own", "not in the file")
    client = admin.browser()
    page = FormPage(client, client.post(f"/queues/{other.id}/import", {"definition": codec.dumps(definition)}))
    assert "Secrets" in page.texts("tbody th")
    page.press("Apply these changes")
    assert {name: each["is_set"] for name, each in listed(other).items()} == {"url": True, "Own": True, "SAP": False}
    assert (read(other, expect=409)["code"], concerns(admin)) == ("secret_not_set", [("secrets_not_set", 1)])
    assert "No value: set it again" in visit(admin, f"/queues/{other.id}/secrets").column("Value")
    put(other)
    assert (concerns(admin), read(other)["value"]) == ([], LOGIN)


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        ("credential", LOGIN, LOGIN),
        ("text", {"value": " pasted-key\r\n"}, "pasted-key"),
        ("text", {"value": "first line\r\nsecond line\r\n"}, "first line\nsecond line\n"),
        ("fields", {"value": '{"id": "a", "key": "the-key"}'}, {"id": "a", "key": "the-key"}),
        ("plain", {"value": "https://erp.example.com"}, "https://erp.example.com"),
    ],
)
def test_the_form_sets_each_kind_and_shows_only_a_plain_one(queue, admin, kind, typed, value):
    client, path = admin.browser(), f"/queues/{queue.id}/secrets"
    given = list(typed.values())[-1].strip()[:6]
    refused = FormPage(client, client.post(f"{path}/new?kind={kind}", {"name": "a/b", **typed}))
    saved = FormPage(client, client.post(f"{path}/new?kind={kind}", {"name": "SAP", **typed}, follow=True))
    again = FormPage(client, client.post(f"{path}/new?kind={kind}", {"name": "sap", **typed}))
    editing = saved.go(f"{path}/SAP/edit")
    assert read(queue)["value"] == value
    assert refused.errors and again.errors == ["That name is taken."]
    for page in (refused, saved, editing):
        assert (given in page.soup.select_one("main").decode()) == (kind == "plain")
    assert not editing.fill(typed).press("Save").errors
    assert (audited()[-1], read(queue)["value"]) == ("secret.replaced", value)


def test_the_vault_finds_the_queue_or_says_why_not(queue, make_queue, bot):
    def ask(workspace, expect, name="SAP", query=None):
        path = f"/robocorp/secrets-v1/workspaces/{workspace}/secrets/{name}?{vault_query() if query is None else query}"
        return Task(bot, queue.name).call("GET", path, expect=expect)

    assert ask("any", 404)["code"] == "secret_not_found"
    put(queue)
    for query in (vault_query(1024), vault_query()[:-20], vault_query().replace("v2", "v9")):
        ask("any", 400, query=query)
    assert "cannot write" in ask("any", 400, "publicKey", "")["message"]
    assert listed(queue)["SAP"]["readers"] == []
    assert PASSWORD not in str(ask("any", 200))
    put(make_queue("Other"))
    assert ask("any", 409)["code"] == "secret_ambiguous"
    assert ask("Other", 200)["name"] == "SAP"
