"""A schedule's settings as they come in."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from queues.common import limits
from queues.common.codec import Input
from queues.domain.time.recurrence import OnDayOff

Missed = Annotated[Literal["latest", "all", "skip"], Meta(description="What to make up after downtime or a restore.")]
Overlap = Annotated[Literal["skip", "allow"], Meta(description="While its last item is unfinished.")]
_Cron = Annotated[str, Meta(description="Five fields.", examples=["0 6 * * *"])]
_Zone = Annotated[str, Meta(description="By default, the queue's.")]
_Seconds = Annotated[int, Meta(ge=1, le=limits.YEAR_SECONDS, description="Gives each item a deadline.")]


class ScheduleChange(Input, kw_only=True):
    """What is left out stays as it is."""

    name: str | UnsetType = UNSET
    cron: _Cron | UnsetType = UNSET
    time_zone: _Zone | UnsetType | None = UNSET
    calendar: str | UnsetType | None = UNSET
    on_day_off: OnDayOff | UnsetType = UNSET
    missed: Missed | UnsetType = UNSET
    overlap: Overlap | UnsetType = UNSET
    finish_within_seconds: _Seconds | UnsetType | None = UNSET
    data: dict[str, Any] | UnsetType = UNSET


class NewSchedule(ScheduleChange, kw_only=True):
    name: str
    cron: _Cron
