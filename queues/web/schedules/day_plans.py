"""What a schedule does day by day, for the preview and the week. Dates and times are in its own zone."""

from dataclasses import dataclass, field
from datetime import date, datetime

from django.utils.translation import ngettext

from queues.common import clock
from queues.domain.time.recurrence import Recurrence

_PREVIEW_RUN_DAYS = 6
_PREVIEW_DAYS_OFF = 12
_MOST_TIMES = 3


@dataclass
class DayPlan:
    day: date
    rule: Recurrence
    due_times: list[int] = field(default_factory=list)
    why_off: str | None = None
    moved_to: date | None = None

    @property
    def times(self) -> str:
        def shown(instant: int) -> str:
            return f"{clock.to_datetime(instant).astimezone(self.rule.zone):%H:%M}"

        if len(self.due_times) <= _MOST_TIMES:
            return ", ".join(map(shown, self.due_times))
        return f"{shown(self.due_times[0])}–{shown(self.due_times[-1])}"

    @property
    def runs(self) -> str:
        """Only if `times` does not list them all."""
        count = len(self.due_times)
        return ngettext("%(count)d run", "%(count)d runs", count) % {"count": count} if count > _MOST_TIMES else ""


def preview(rule: Recurrence, now: int) -> list[DayPlan]:
    """The next days with a run, and the first of the days off among them."""
    plans: dict[date, DayPlan] = {}
    run_days: set[date] = set()
    for named, runs_on in rule.days(now):
        if not any(due_at > now for due_at in rule.times_on(runs_on or named)):
            continue
        if runs_on not in run_days and len(run_days) == _PREVIEW_RUN_DAYS:
            break
        if runs_on:
            run_days.add(runs_on)
            plans[runs_on] = DayPlan(runs_on, rule, [due_at for due_at in rule.times_on(runs_on) if due_at > now])
        if runs_on != named and len(plans) - len(run_days) < _PREVIEW_DAYS_OFF:
            plans[named] = _day_off(rule, named, runs_on)
    return [plans[day] for day in sorted(plans)]


def week(rule: Recurrence, days: list[date], last_due_at: datetime | None) -> list[DayPlan]:
    """Leaves out the times that have passed without the schedule acting, as before it was created."""
    now, acted_until = clock.now(), clock.from_datetime(last_due_at) if last_due_at else 0
    plans = {day: DayPlan(day, rule) for day in days}
    for named, runs_on in rule.days(clock.day_start(days[0], rule.zone)):
        if min(named, runs_on or named) > days[-1]:
            break
        if runs_on and runs_on in plans:
            plans[runs_on].due_times = [each for each in rule.times_on(runs_on) if not acted_until < each < now]
        if runs_on != named and named in plans:
            plans[named] = _day_off(rule, named, runs_on)
    return list(plans.values())


def _day_off(rule: Recurrence, day: date, moved_to: date | None) -> DayPlan:
    return DayPlan(day, rule, why_off=rule.working_days.why_off(day) if rule.working_days else None, moved_to=moved_to)
