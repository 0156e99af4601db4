import pytest

from tests.client.config.files import contents, load, save

URL = "https://erp.example/hook?key=s3cret"
TEST = {
    "name": "Invoices",
    "max_locked": 2,
    "approval": None,
    "consumers": {"accounts": ["test-bot"], "roles": ["Bots"]},
    "schedules": [{"name": "Load", "cron": "0 6 * * *", "data": {"a": 1}}],
    "webhooks": [{"name": "Audit"}, {"name": "ERP"}],
}
DIFFERENCES = {
    "max_locked": 20,
    "approval": {"approvers": {"roles": ["Managers"]}},
    "consumers": {"accounts": ["bot"]},
    "schedules": {"Load": {"data": {"b": 2}}},
    "webhooks": {"erp": {"url": {"from_variable": "ERP_URL"}}},
}
PRODUCTION = {
    "name": "Invoices",
    "max_locked": 20,
    "approval": {"approvers": {"roles": ["Managers"]}},
    "consumers": {"accounts": ["bot"], "roles": ["Bots"]},
    "schedules": [{"name": "Load", "cron": "0 6 * * *", "data": {"b": 2}}],
    "webhooks": [{"name": "Audit"}, {"name": "ERP", "url": URL}],
}


@pytest.fixture(autouse=True)
def site(config, mock, monkeypatch):
    mock.has(queues=[TEST, {"name": "Only in test"}])
    config("export", "site")
    save("environments/production.json", {"queues": {"invoices": DIFFERENCES}})
    monkeypatch.setenv("ERP_URL", f"{URL}\n")


def test_the_environment_is_laid_over_the_tree_and_its_credentials_are_never_printed(config, mock):
    mock.answers(notes=[f"Sends to {URL}."])
    assert "Sends to $ERP_URL." in config("apply", "site", "--env", "production").out
    assert mock.sent["definitions"]["queues"][0] == PRODUCTION
    config("apply", "site")
    assert mock.sent["definitions"]["queues"][0] == TEST


def test_a_fault_is_shown_in_the_file_that_set_the_value(config, mock):
    places = ["consumers/accounts/0", "consumers/roles/0", "webhooks/1/url", "schedules/0/missed"]
    mock.refuses(*(f"/definitions/queues/0/{place}" for place in places), detail=f"Not {URL}.")
    assert config("apply", "site", "--env", "production").err.replace(": Not $ERP_URL.", "").splitlines() == [
        "Error: site/environments/production.json, line 14, queues.invoices.consumers.accounts[0]",
        "Error: site/queues/Invoices.json, line 10, consumers.roles[0]",
        "Error: site/environments/production.json, line 26, queues.invoices.webhooks.erp.url",
        "Error: site/queues/Invoices.json, line 14, schedules[0].missed",
    ]


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ({"queue": {}}, "line 2, queue: The parts of this file are"),
        ({"queues": [TEST]}, "Give the differences by name"),
        ({"queues": {"Invoice": {}}}, 'no "Invoice" among these queues. Did you mean "Invoices"?'),
        ({"queues": {"Invoices": {}, "INVOICES": {}}}, "given twice"),
        ({"queues": {"Invoices": None}}, "Give the settings that differ"),
        ({"queues": {"Invoices": {"name": "Bills"}}}, "A name is the same"),
        ({"queues": {"Invoices": {"webhooks": {"EPR": {}}}}}, 'no "EPR" among these webhooks'),
        ({"queues": {"Invoices": {"alerts": {"Slack": {}}}}}, 'no "Slack" among these alerts'),
        ({"queues": {"Invoices": {"description": {"from_variable": "ERP_URL"}}}}, "Only the url"),
        ({"queues": {"Invoices": {"alerts": [{"url": {"from_variable": "NO_URL"}}]}}}, "NO_URL is not set"),
        ({"queues": {"Invoices": {"alerts": [{"url": {"from_variable": URL}}]}}}, "Give a variable's name"),
    ],
)
def test_nothing_in_it_is_silently_ignored(config, mock, given, fault):
    save("environments/production.json", given)
    done = config("apply", "site", "--env", "production")
    assert (done.code, mock.sent) == (1, None)
    assert fault in done.err and "production.json, line" in done.err and URL not in done.err


@pytest.mark.parametrize("action", ["apply", "export"])
@pytest.mark.parametrize("name", ["prod", "../queues/Invoices"])
def test_an_unknown_environment_is_refused(config, action, name):
    assert "The environments are: production." in config(action, "site", "--env", name).err


def test_an_export_of_production_keeps_its_values_out_of_the_tree(config, mock, monkeypatch):
    monkeypatch.delenv("ERP_URL")
    before = contents()
    mock.has(queues=[PRODUCTION])
    assert "add --env production" in config("export", "site").err
    assert contents() == before

    schedules = [{"name": "Early", "cron": "0 1 * * *"}, {"name": "Load", "cron": "0 7 * * *"}]
    drifted = {"max_locked": 30, "schedules": [schedules[0], schedules[1] | {"data": {"b": 2}}]}
    mock.has(queues=[PRODUCTION | drifted])
    notes = [line for line in config("export", "site", "--env", "production").out.splitlines() if "another" in line]
    assert len(notes) == 1 and "line 4, queues.invoices.max_locked" in notes[0]
    assert load("queues/Invoices.json") == TEST | {"schedules": [schedules[0], schedules[1] | {"data": {"a": 1}}]}
    for name in ("environments/production.json", "queues/Only in test.json"):
        assert contents()[name] == before[name]


def test_a_masked_value_is_not_taken_for_another_one(config, mock):
    mock.has(queues=[PRODUCTION | {"schedules": [{"name": "Load", "cron": "0 6 * * *", "data": {"b": "[••••••]"}}]}])
    assert "another" not in config("export", "site", "--env", "production").out
