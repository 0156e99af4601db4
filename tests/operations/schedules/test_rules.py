from datetime import date, timedelta
from itertools import islice
from random import Random
from zoneinfo import ZoneInfo

import pytest

from queues.common import clock as instants
from queues.domain.time.calendars import WorkingDays
from queues.domain.time.recurrence import Recurrence
from queues.domain.time.recurrence_text import in_words
from tests.operations.schedules.helpers import add_schedule


def upcoming(queue, path, after, limit=3):
    return [each[:16] for each in queue.owner.get(f"{path}/upcoming?after={after}&limit={limit}")["results"]]


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        # 02:30 is skipped on 14 March, and 01:30 comes twice on 7 November.
        ("30 2 * * *", "2027-03-13T00:00:00Z", ["2027-03-13T07:30", "2027-03-14T07:00", "2027-03-15T06:30"]),
        ("0,30 2,3 * * *", "2027-03-14T00:00:00Z", ["2027-03-14T07:00", "2027-03-14T07:30", "2027-03-15T06:00"]),
        ("30 1 * * *", "2027-11-06T12:00:00Z", ["2027-11-07T05:30", "2027-11-08T06:30", "2027-11-09T06:30"]),
        ("30 1 * * *", "2027-11-07T06:10:00Z", ["2027-11-08T06:30", "2027-11-09T06:30", "2027-11-10T06:30"]),
        ("*/30 * * * *", "2027-11-07T05:10:00Z", ["2027-11-07T05:30", "2027-11-07T06:00", "2027-11-07T06:30"]),
    ],
)
def test_daylight_saving(make_queue, cron, after, expected):
    queue = make_queue(time_zone="America/New_York")
    assert upcoming(queue, add_schedule(queue, cron), after) == expected


@pytest.mark.parametrize(
    ("cron", "on_day_off", "expected"),
    [
        # 29 April and 3 to 5 May are holidays. 06:00 in Tokyo is 21:00 UTC on the day before.
        ("0 6 * * *", "skip", ["2027-04-29T21:00", "2027-05-05T21:00", "2027-05-06T21:00"]),
        ("0 6 * * *", "next", ["2027-04-29T21:00", "2027-05-05T21:00", "2027-05-06T21:00"]),
        ("0 6 1 * *", "next", ["2027-05-05T21:00", "2027-05-31T21:00", "2027-06-30T21:00"]),
        ("0 6 31 * *", "previous", ["2027-05-30T21:00", "2027-07-29T21:00", "2027-08-30T21:00"]),
    ],
)
def test_days_off(queue, admin, cron, on_day_off, expected):
    admin.post("/calendars", {"name": "Tokyo", "country": "JP"})
    path = add_schedule(queue, cron, calendar="tokyo", time_zone="Asia/Tokyo", on_day_off=on_day_off)
    assert upcoming(queue, path, "2027-04-28T00:00:00Z") == expected


def test_due_times_are_the_same_from_wherever_one_starts():
    chance, start = Random(1), instants.parse("2027-03-01", ZoneInfo("UTC"))
    for _ in range(60):
        off = frozenset(date(2027, 3, 1) + timedelta(days=day) for day in chance.sample(range(300), 150))
        rule = Recurrence(
            chance.choice(["30 23 * * 6", "0 0,2 1,15,L * *", "15 0 * * 0,3", "0 6 L * *"]),
            ZoneInfo(chance.choice(["America/Santiago", "America/Nuuk", "Australia/Lord_Howe", "Pacific/Kiritimati"])),
            WorkingDays(days_off=off),
            chance.choice(["skip", "next", "previous"]),
        )
        due = list(islice(rule.due_times(start), 12))
        assert due == sorted(set(due))
        assert [rule.next_due(at) for at in due[:-1]] == due[1:] == [rule.next_due(at - 1) for at in due[1:]]


@pytest.mark.parametrize(
    ("cron", "calendar", "on_day_off", "words"),
    [
        ("0 6 * * 1-5", None, "skip", "On Monday to Friday, at 06:00 (UTC)."),
        ("*/15 * * * *", None, "skip", "Every day, every 15 minutes (UTC)."),
        ("0 9-17 * * 0,1", None, "skip", "On Monday and Sunday, every hour from 09:00 to 17:00 (UTC)."),
        ("0 6 L * *", "HQ", "previous", "On the last working day of the month, at 06:00 (UTC). Calendar: HQ."),
        ("0 6 1 * 5", None, "skip", "On day 1 of the month, and also on Friday, at 06:00 (UTC)."),
        ("0 6 1 * 0-6", None, "skip", "Every day, at 06:00 (UTC)."),
        ("0 6 * * *", "HQ", "skip", "Every day, at 06:00 (UTC). Days off in “HQ” are skipped."),
    ],
)
def test_the_rule_in_words(cron, calendar, on_day_off, words):
    assert in_words(cron, "UTC", calendar, on_day_off) == words


def test_refusals_name_their_cause_and_save_nothing(make_queue, admin):
    admin.post("/calendars", {"name": "Office"})
    queue = make_queue(fields=[{"name": "Amount", "type": "number", "required": True}])
    for given, place, words in [
        ({"cron": "every day"}, "/cron", "five fields"),
        ({"cron": "* * * * * *"}, "/cron", "five fields"),
        ({"cron": "61 6 * * *"}, "/cron", "minute “61”"),
        ({"cron": "0 6 L/2 * XYZ"}, "/cron", "is not valid"),
        ({"cron": "*/0 * * * *"}, "/cron", "minute “*/0”"),
        ({"cron": "0 6 30 2 *"}, "/cron", "never run"),
        ({"cron": "0 6 * * SUN", "calendar": "Office"}, "/cron", "never run"),
        ({"calendar": "Mars"}, "/calendar", "no calendar named"),
        ({"time_zone": "Mars/Base"}, "/time_zone", "time zone"),
        ({"name": " "}, "/name", "empty"),
        ({"name": "n" * 201}, "/name", "200 characters"),
        ({"finish_within_seconds": 0}, "/finish_within_seconds", "1"),
        ({"data": {}}, "/data/Amount", "is required"),
        ({"data": {"Amount": "ten"}}, "/data/Amount", "must be a number"),
        ({"data": {"Amount": 1, "scheduled_for": "x"}}, "/data/scheduled_for", "Leave out"),
    ]:
        (error,) = add_schedule(queue, **{"data": {"Amount": 1}, **given}, expect=400)["errors"]
        assert error["pointer"] == place and words in error["detail"], error
    add_schedule(queue, data={"Amount": 1, "Text": "x" * 70_000}, expect=413)
    numbered = make_queue("Numbered", fields=[{"name": "Name", "type": "number"}])
    assert "cannot fill it" in add_schedule(numbered, expect=400)["detail"]
    assert admin.get("/schedules")["results"] == []


def test_limits(queue, monkeypatch):
    monkeypatch.setattr("queues.common.limits.SCHEDULES", 2)
    path = add_schedule(queue)
    assert add_schedule(queue, name="LOAD", expect=409)["code"] == "name_taken"
    add_schedule(queue, name="Second")
    assert add_schedule(queue, name="Third", expect=409)["code"] == "too_many_schedules"
    assert queue.owner.patch(path, {"name": "Renamed"})["name"] == "Renamed"
    for query in ("after=9999-12-31", "after=soon", "limit=1001"):
        queue.owner.get(f"{path}/upcoming?{query}", expect=400)


def test_a_schedule_follows_its_calendar_and_keeps_it_in_use(queue, admin, clock):
    admin.post("/calendars", {"name": "Office"})
    path = add_schedule(queue, "0 13 * * MON", calendar="Office")
    admin.patch("/calendars/Office", {"days_off": ["2027-03-01"]})
    assert admin.get(path)["next_due_at"] == "2027-03-08T13:00:00Z"
    assert "never run" in admin.patch("/calendars/Office", {"weekdays": ["tue"]}, expect=409)["detail"]
    admin.delete("/calendars/Office", expect=409)
    admin.delete(queue.path)
    admin.delete("/calendars/Office")
