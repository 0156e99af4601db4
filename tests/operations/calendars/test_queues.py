"""What a calendar does to a queue. The clock starts at noon on Monday 1 March 2027."""

from datetime import date, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from queues.common import clock as instants
from queues.domain.time import working_time
from queues.domain.time.calendars import DAYS, WorkingDays
from queues.domain.time.working_hours import Window, WorkingHours, opens_weekly
from queues.models import Queue
from tests.queries.forecast.test_forecast import add, forecast, work

WEEKDAYS = list(DAYS[:5])
OFFICE = [{"days": WEEKDAYS, "start": "09:00", "end": "17:00"}]
TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.fixture
def admin(clock, admin):
    admin.post("/calendars", {"name": "Tokyo", "country": "JP"})
    return admin


def at(text):
    return instants.parse(text, TOKYO)


def after(hours, start, seconds):
    return working_time.WorkingTime(hours, start, exact_years=10).add(start, seconds)


def test_nothing_goes_out_on_a_holiday_in_the_queues_time_zone(clock, make_queue):
    queue = make_queue(calendar="tokyo", time_zone="Asia/Tokyo")
    queue.add("a", "b")
    clock.move_to(instants.to_datetime(at("2027-04-28T23:59:59")))
    held = queue.take()
    clock.shift(1)
    assert (queue.claim()["items"], queue.claim()["reason"]) == ([], "limit_reached")
    assert queue.read()["waiting_detail"].startswith("Not a working day (Showa Day). Work starts again at 29 Apr")
    queue.finish(held)
    clock.shift(86_400 - 7)
    assert queue.claim()["retry_after"] == 7
    clock.shift(7)
    assert queue.take_keys() == ["b"]


def test_a_change_reaches_the_next_claim(admin, make_queue):
    queue = make_queue(calendar="Tokyo")
    queue.add("a", "b")
    queue.take()
    admin.patch("/calendars/Tokyo", {"days_off": ["2027-03-01"]})
    assert queue.take_keys() == []
    admin.patch("/calendars/Tokyo", {"days_off": []})
    assert queue.take_keys() == ["b"]


def test_no_change_leaves_a_queue_that_never_opens(admin, make_queue):
    queue = make_queue(calendar="Tokyo", working_hours=OFFICE)
    queue.add("a")
    refused = queue.change(expect=400, working_hours=[OFFICE[0] | {"days": ["sun"]}])
    assert refused["errors"][0]["pointer"] == "/calendar"
    refused = admin.patch("/calendars/Tokyo", {"weekdays": ["sun"]}, expect=409)
    assert (refused["code"], admin.get("/calendars/Tokyo")["weekdays"]) == ("calendar_in_use", WEEKDAYS)
    assert queue.take_keys() == ["a"]


def test_an_unknown_calendar_is_refused_and_a_choice_is_audited(admin, queue):
    (error,) = queue.change(expect=400, calendar="Osaka")["errors"]
    assert error == {"pointer": "/calendar", "detail": "There is no calendar named “Osaka”."}
    queue.change(calendar="Tokyo")
    (event,) = admin.get("/audit?action=queue.changed")["results"]
    assert (event["before"], event["after"]) == ({"calendar": None}, {"calendar": "Tokyo"})


def test_the_forecast_skips_days_off(clock, admin, queue):
    work(queue, clock)
    queue.change(calendar="Tokyo", working_hours=[OFFICE[0] | {"end": "12:20"}])
    add(queue, 30, "02T18:00")
    assert (forecast(queue)["clear_at"], forecast(queue)["deadlines"]["threatened"]) == ("2027-03-02T09:20:00Z", 0)
    admin.patch("/calendars/Tokyo", {"days_off": [str(date(2027, 3, 2) + timedelta(days)) for days in range(100)]})
    assert (forecast(queue)["clear_at"], forecast(queue)["deadlines"]["threatened"]) == ("2027-06-10T09:20:00Z", 20)


@pytest.mark.parametrize(
    ("windows", "start", "hours", "end"),
    [
        # Golden Week: 29 April and 3 to 5 May are holidays.
        (OFFICE, "2027-04-28T16:00", 1, "2027-04-28T17:00"),
        (OFFICE, "2027-04-28T16:00", 10, "2027-05-06T10:00"),
        (OFFICE, "2027-05-01T12:00", 0, "2027-05-06T09:00"),
        ([], "2027-04-30T12:00", 24, "2027-05-06T12:00"),
        # The night that begins on a working day is worked to its end, and the one that begins on a holiday is not.
        ([OFFICE[0] | {"start": "22:00", "end": "06:00"}], "2027-04-28T12:00", 9, "2027-04-30T23:00"),
        # Saturday 8 May is an extra working day, with Friday's hours, or with its own.
        (OFFICE, "2027-05-07T16:00", 3, "2027-05-08T11:00"),
        ([*OFFICE, {"days": ["sat"], "start": "13:00", "end": "15:00"}], "2027-05-07T16:00", 2, "2027-05-08T14:00"),
        ([OFFICE[0] | {"days": ["mon"]}], "2027-05-07T16:00", 1, "2027-05-10T10:00"),
    ],
)
def test_working_seconds_are_added(admin, make_queue, windows, start, hours, end):
    admin.patch("/calendars/Tokyo", {"extra_days": ["2027-05-08"]})
    queue = Queue.objects.get(id=make_queue(calendar="Tokyo", time_zone="Asia/Tokyo", working_hours=windows).id)
    assert after(queue.hours, at(start), hours * 3600) == at(end)


def test_adding_has_an_answer_for_any_hours():
    start = at("2027-03-01T00:00")
    assert after(WorkingHours([], TOKYO), start, 400 * 86_400) == start + 400 * instants.DAY
    seldom = WorkingHours([Window(days=["mon"], start="09:00", end="09:01")], TOKYO)
    assert after(seldom, start, 60 * 1040) == at("2027-03-01T09:01") + 1039 * 7 * instants.DAY
    assert instants.to_datetime(after(seldom, start, 366 * 86_400)).year == 2127


@pytest.mark.parametrize("seed", range(20))
def test_working_time_agrees_with_a_count_of_open_hours(seed):
    random, zone = Random(seed), ZoneInfo("Europe/London")
    dates = [date(2027, 3, 15) + timedelta(days) for days in range(45)]
    days = WorkingDays(frozenset(random.sample(DAYS, 5)), "GB", "ENG", frozenset(random.sample(dates, 8)))
    shifts = [(random.sample(DAYS, 3), random.randrange(3, 24), random.randrange(3, 24)) for _shift in range(3)]
    windows = [Window(days=on, start=f"{opens:02}:00", end=f"{closes:02}:00") for on, opens, closes in shifts]
    assert opens_weekly(windows, days.weekdays)

    def is_open(instant):
        local = instants.to_datetime(instant).astimezone(zone)
        return any(
            days.is_working(day) and DAYS[day.weekday()] in on and opens <= hour < closes + 24 * (closes <= opens)
            for on, opens, closes in shifts
            for day, hour in ((local.date(), local.hour), (local.date() - timedelta(1), local.hour + 24))
        )

    hours, start = WorkingHours(windows, zone, days), instants.day_start(dates[0], zone)
    ticks = range(start, start + 45 * instants.DAY, instants.HOUR)
    worked = list(filter(is_open, ticks))
    assert [tick for tick in ticks if hours.next_opening(tick) == tick] == worked
    for count in random.sample(range(len(worked)), 5):
        assert hours.next_opening(worked[count]) == worked[count]
        assert after(hours, start, count * 3600 + 3600) == worked[count] + instants.HOUR
        assert working_time.WorkingTime(hours, start).until(worked[count]) == count * instants.HOUR
