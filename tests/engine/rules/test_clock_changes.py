"""Days and working hours on the nights when the clocks change."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest

from queues.common import clock
from queues.domain.time import working_hours
from queues.domain.time.calendars import DAYS

NAMES = ["America/Santiago", "America/Havana", "America/Nuuk", "Asia/Beirut", "Africa/Cairo", "Australia/Lord_Howe"]
ZONES = [ZoneInfo(name) for name in NAMES]
YEAR = [date(2025, 1, 1) + timedelta(days=step) for step in range(365)]


def local(instant, zone):
    return clock.to_datetime(instant).astimezone(zone)


def test_a_date_as_a_deadline_includes_the_hour_that_is_repeated(make_queue):
    queue = make_queue(time_zone="America/Santiago")
    (item,) = queue.add("a", deadline="2025-04-05")
    assert queue.item(item)["deadline"] == "2025-04-06T03:59:59.999999Z"


@pytest.mark.parametrize("zone", ZONES, ids=str)
def test_a_date_means_the_first_or_last_instant_of_that_day(zone):
    for day in YEAR:
        first, last = clock.parse(str(day), zone), clock.parse(str(day), zone, end_of_day=True)
        days = [local(instant, zone).date() for instant in (first - 1, first, last, last + 1)]
        assert days == [day - timedelta(days=1), day, day, day + timedelta(days=1)]


@pytest.mark.parametrize("zone", ZONES, ids=str)
@pytest.mark.parametrize(("start", "end"), [("00:30", "08:00"), ("09:00", "23:45"), ("23:30", "00:45")])
def test_a_queue_works_exactly_while_the_clocks_show_its_hours(zone, start, end):
    windows = [working_hours.Window(days=list(DAYS), start=start, end=end)]
    hours = working_hours.WorkingHours(windows, zone)
    changes = [day for day in YEAR if clock.day_end(day, zone) + 1 - clock.day_start(day, zone) != clock.DAY]
    assert len(changes) == 2
    for day in changes:
        for quarter in range(-96, 192):
            now = clock.day_start(day, zone) + quarter * 15 * clock.MINUTE
            shown = f"{local(now, zone):%H:%M}"
            is_open = start <= shown < end if start < end else not end <= shown < start
            assert (hours.next_opening(now) == now) == is_open, local(now, zone)


def test_hours_that_the_clocks_skip_altogether_are_worked_when_the_gap_ends():
    windows = [working_hours.Window(days=["sun"], start="00:15", end="00:45")]
    gap_ends = clock.parse("2025-09-07T01:00-03:00", ZoneInfo("UTC"))
    spans = working_hours.WorkingHours(windows, ZoneInfo("America/Santiago")).between(
        gap_ends - clock.DAY, gap_ends + clock.DAY
    )
    assert spans == [(gap_ends, gap_ends + 30 * clock.MINUTE)]


@pytest.mark.parametrize("day", ["0001-01-01", "9999-12-31"])
def test_the_ends_of_time_stay_printable(day):
    zone = ZoneInfo("America/Santiago")
    assert local(clock.parse(day, zone, end_of_day=True), zone).year == int(day[:4])
