"""A site with a little of everything, and the calls that export and apply it."""

from copy import deepcopy

from django.apps import apps

URL = "https://hooks.example.com/services/T0/very-secret"


def site():
    """For accounts `ana` and `bot-1`. It names things before they are defined, and two queues feed each other."""
    return deepcopy(_SITE)


def _queue(name, next_queue, **more):
    return {"name": name, "next_queue": next_queue, "consumers": {"accounts": ["bot-1"]}, **more}


_SITE = {
    "queues": [
        _queue(
            "Invoices",
            "Payments",
            folder="Finance",
            calendar="Tokyo",
            key_field="Number",
            fields=[{"name": "Number", "type": "text"}, {"name": "IBAN", "type": "text", "sensitive": True}],
            approval={"when": "Number = 7", "approvers": {"roles": ["Clerks"]}},
            secrets=["erp"],
            alerts=[{"name": "Team", "kind": "slack", "events": ["item.failed"], "url": URL}],
            webhooks=[{"name": "ERP", "events": ["item.completed"], "url": URL}],
            views=[{"name": "Failed", "filter": {"state": ["exception"]}}],
        ),
        _queue(
            "Payments",
            "Invoices",
            owners={"roles": ["Clerks"]},
            max_retries=2,
            schedules=[{"name": "Daily", "cron": "0 6 * * *", "calendar": "Tokyo", "data": {"Run": "all"}}],
        ),
        _queue("Loop", "Loop", owners={"accounts": ["ana"]}, draft=True),
    ],
    "folders": [
        {
            "name": "Finance",
            "owners": {"roles": ["Clerks"]},
            "webhooks": [{"name": "Audit", "events": ["item.failed"], "url": URL}],
            "secrets": [{"name": "bank", "queues": ["Invoices"]}],
        }
    ],
    "calendars": [{"name": "Tokyo", "days_off": ["2027-12-31"]}],
    "roles": [{"name": "Clerks", "permissions": ["use_queues", "repair_items"], "members": ["ana"]}],
}


def apply(caller, definitions, expect=200, **options):
    return caller.call("POST", "/definitions/apply", {"definitions": definitions, **options}, expect=expect)


def summary(reply):
    return [(each["action"], each["kind"], each["name"]) for each in reply["changes"]]


def pointers(problem):
    return sorted(each["pointer"].removeprefix("/definitions/") for each in problem["errors"])


def named(listed, name):
    return next(each for each in listed if each["name"] == name)


def stored():
    """Every row, but for the tokens, which note their use."""
    models = (each for each in apps.get_app_config("queues").get_models() if each.__name__ != "Token")
    return {each.__name__: sorted(map(repr, each.objects.values_list())) for each in models if each._meta.managed}
