"""Calendars in the API: their fields, refusals, rights and audit events."""

import pytest

from queues.common import limits
from queues.domain.time import public_holidays
from queues.models import Role
from queues.operations.accounts import roles

TOKYO = "/calendars/Tokyo"


@pytest.fixture
def tokyo(admin):
    return admin.post("/calendars", {"name": "Tokyo", "country": "jp"}, expect=201)


def test_a_calendar_is_created_changed_and_deleted_with_an_audit_trail(admin, tokyo):
    assert (tokyo["country"], tokyo["weekdays"]) == ("JP", ["mon", "tue", "wed", "thu", "fri"])
    assert admin.get("/calendars")["results"] == [admin.get("/calendars/TOKYO")] == [tokyo]
    for _twice in range(2):
        changed = admin.patch(TOKYO, {"days_off": ["2027-12-31", "2027-12-30", "2027-12-31"]})
    assert changed == tokyo | {"days_off": ["2027-12-30", "2027-12-31"]}
    admin.delete(TOKYO, expect=204)
    assert admin.get(TOKYO, expect=404)["code"] == "calendar_not_found"
    created, change, deleted = admin.get("/audit?action=calendar.")["results"]
    assert (created["action"], deleted["action"]) == ("calendar.created", "calendar.deleted")
    assert (change["before"], change["after"]) == ({"days_off": []}, {"days_off": changed["days_off"]})


@pytest.mark.parametrize(
    ("change", "place", "words"),
    [
        ({"country": "Japan"}, "/country", "two-letter code"),
        ({"country": "BR", "subdivision": "XX"}, "/subdivision", "It has: AC, AL"),
        ({"country": None, "subdivision": "SP"}, "/subdivision", "needs a country"),
        ({"weekdays": []}, "/weekdays", "at least one"),
        ({"weekdays": ["monday"]}, "/weekdays/0", "mon"),
        ({"days_off": ["2027-02-30"]}, "/days_off/0", "date"),
        ({"days_off": ["2027-01-04", "0027-01-05"]}, "/days_off/1", "1970 to 2199"),
        ({"days_off": ["2027-01-04"] * 1001}, "/days_off", "1"),
        ({"days_off": ["2027-01-04"], "extra_days": ["2027-01-04"]}, "/extra_days", "both"),
        ({"name": "a/b"}, "/name", "cannot contain"),
    ],
)
def test_bad_input_is_refused_with_its_cause(admin, tokyo, change, place, words):
    for problem in (
        admin.patch(TOKYO, change, expect=400),
        admin.post("/calendars", {"name": "B"} | change, expect=400),
    ):
        assert problem["errors"][0]["pointer"] == place
        assert words in problem["errors"][0]["detail"]
    assert admin.get("/calendars")["results"] == [tokyo]


def test_names_are_unique_and_calendars_are_limited(admin, tokyo, monkeypatch):
    assert admin.post("/calendars", {"name": "tokyo"}, expect=409)["code"] == "name_taken"
    monkeypatch.setattr(limits, "CALENDARS", 1)
    assert admin.post("/calendars", {"name": "Osaka"}, expect=409)["code"] == "too_many_calendars"


def test_a_years_days_off_say_why(admin):
    given = {"country": "BR", "subdivision": "sp", "days_off": ["2027-07-08"], "extra_days": ["2027-07-10"]}
    admin.post("/calendars", {"name": "SP", **given})

    def july():
        days = admin.get("/calendars/SP/days-off?year=2027")["results"]
        return [tuple(day.values()) for day in days if "2027-07-05" <= day["date"] <= "2027-07-11"]

    assert july() == [
        ("2027-07-08", "day_off", "day off"),
        ("2027-07-09", "holiday", "Constitutionalist Revolution"),
        ("2027-07-11", "weekend", "Sunday"),
    ]
    assert admin.patch("/calendars/SP", {"country": "PT"})["subdivision"] is None
    assert [day[1] for day in july()] == ["day_off", "weekend"]
    admin.get("/calendars/SP/days-off?year=10000", expect=400)


def test_every_country_gives_its_subdivisions_and_holidays():
    for country, codes in public_holidays.countries().items():
        assert list(public_holidays.subdivisions(country)) == codes
        assert all(day.year == 2026 and name for day, name in public_holidays.of_year(country, None, 2026).items())


def test_its_creator_may_change_it_only_while_owning_every_queue_that_uses_it(admin, make_caller, make_queue):
    role = roles.create(admin.actor, name="Builders", permissions=["use_queues", "create_queues"])
    ken, yu = make_caller("ken", role.name), make_caller("yu", role.name)
    ken.post("/calendars", {"name": "Tokyo"})
    ken.post("/queues", {"name": "Mine", "calendar": "Tokyo"})
    ken.patch(TOKYO, {"country": "JP"})
    yu.patch(TOKYO, {"country": "US"}, expect=403)
    make_queue("Payroll", calendar="Tokyo")
    ken.patch(TOKYO, {"country": "US"}, expect=403)
    seen = ken.get(TOKYO)
    assert (seen["used_by"], seen["hidden_uses"]) == ([{"queue": "Mine", "schedule": None}], 1)
    make_caller("ana", Role.QUEUE_ADMIN).patch(TOKYO, {"country": "US"})


def test_a_calendar_in_use_stays_until_its_queues_let_go(admin, tokyo, make_queue):
    kept, deleted = make_queue("Kept", calendar="Tokyo"), make_queue("Deleted", calendar="Tokyo")
    admin.delete(deleted.path)
    assert admin.delete(TOKYO, expect=409)["code"] == "calendar_in_use"
    admin.patch(TOKYO, {"name": "Japan"})
    assert kept.read()["calendar"] == "Japan"
    kept.change(calendar=None)
    admin.delete("/calendars/Japan", expect=204)
