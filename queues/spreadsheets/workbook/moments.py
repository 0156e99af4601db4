"""A workbook's dates, times and lengths of time as ISO 8601."""

import math
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal

from queues.spreadsheets.cells import Fault, Moment

Kind = Literal["date", "datetime", "time", "length"]

DAY = 86_400_000
START_1900 = date(1899, 12, 30).toordinal()
START_1904 = date(1904, 1, 1).toordinal()
# Excel counts a 29 February 1900.
FALSE_LEAP_DAY = 60
# Under a time's format, a number below this is a sum of hours, and one above it has a date.
LONGEST_DAYS = 366
# What a spreadsheet program shows for a number that is no date.
NO_DATE = Fault("########")


def from_serial(days: float, kind: Kind, from_1904: bool, fractions: bool) -> Moment | Fault:
    """`fractions` is whether the cell's format shows parts of a second."""
    if not math.isfinite(days * DAY):
        return NO_DATE
    total = round(days * DAY) if fractions else round(days * (DAY // 1000)) * 1000
    day, time = divmod(total, DAY)
    if kind == "length" or (kind == "time" and day and day < LONGEST_DAYS):
        return length(total)
    if day == 0 and (kind == "time" or (time and not from_1904)):
        return Moment(clock(time))
    text = _day(day, from_1904)
    if text is None:
        return NO_DATE
    return Moment(text if kind == "date" and not time else f"{text}T{clock(time)}")


def from_iso(stored: str, kind: Kind | None) -> Moment:
    if stored[2:3] == ":" or stored.startswith("T"):
        stored, kind = "1899-12-30T" + stored.removeprefix("T"), "time"
    moment = datetime.fromisoformat(stored)
    if moment.utcoffset():
        return Moment(moment.isoformat())
    moment += timedelta(microseconds=500)
    time = ((moment.hour * 60 + moment.minute) * 60 + moment.second) * 1000 + moment.microsecond // 1000
    if kind == "time" and moment.year < 1900:
        return Moment(clock(time))
    day = moment.date().isoformat()
    return Moment(f"{day}T{clock(time)}" if time or kind == "datetime" else day)


def length(milliseconds: int) -> Moment:
    return Moment(("-" if milliseconds < 0 else "") + clock(abs(milliseconds)).removeprefix("0"))


def clock(milliseconds: int) -> str:
    seconds, part = divmod(milliseconds, 1000)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{part:03}" if part else text


@lru_cache(maxsize=20_000)
def _day(day: int, from_1904: bool) -> str | None:
    if from_1904:
        ordinal = START_1904 + day
    elif day < 0:
        # Only LibreOffice writes days before 1900, and it counts no false leap day.
        ordinal = START_1900 + day
    elif day in (0, FALSE_LEAP_DAY):
        return None
    else:
        ordinal = START_1900 + day + (day < FALSE_LEAP_DAY)
    return date.fromordinal(ordinal).isoformat() if 1 <= ordinal <= date.max.toordinal() else None
