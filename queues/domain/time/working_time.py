"""A clock that runs only in working hours."""

from bisect import bisect_left, bisect_right

from queues.common import clock, limits
from queues.domain.time.working_hours import WorkingHours

_STEP = 28 * clock.DAY
# Thirteen steps: whole weeks, so that weekdays stay in place when it repeats.
_YEAR = 13 * _STEP


class WorkingTime:
    """Lays out only as many weeks as it is asked about. Beyond `exact_years`, those years repeat."""

    def __init__(self, hours: WorkingHours, start: int, exact_years: int = 1) -> None:
        self._hours, self._start, self._cycle = hours, hours.next_opening(start), exact_years * _YEAR
        # For each span, when it opens after the start, and the working time before it. Then the working time in all.
        self._opens: list[int] = []
        self._before = [0]
        self._laid_out = 0
        self._extend()

    def _extend(self) -> None:
        reached = self._start + self._laid_out
        for opens, closes in self._hours.between(reached, reached + _STEP):
            self._opens.append(opens - self._start)
            self._before.append(self._before[-1] + closes - opens)
        self._laid_out += _STEP

    def add(self, instant: int, seconds: int) -> int:
        """When `seconds` of working time have passed since this instant, which is not before the start."""
        end = self.after(self.until(instant) + seconds * clock.SECOND)
        return min(end, self._start + limits.DELAY_SECONDS * clock.SECOND)

    def until(self, instant: int) -> int:
        """The working time from the start to this instant."""
        elapsed = max(0, instant - self._start)
        while self._laid_out < min(elapsed, self._cycle):
            self._extend()
        cycles, rest = divmod(elapsed, self._cycle)
        span = bisect_right(self._opens, rest) - 1
        return cycles * self._before[-1] + min(self._before[span] + rest - self._opens[span], self._before[span + 1])

    def after(self, work: float) -> int:
        """The instant at which this much working time has passed."""
        rest = round(work)
        while self._before[-1] < rest and self._laid_out < self._cycle:
            self._extend()
        # Work that fills a span ends when that closes, not when the next opens.
        cycles = max(0, rest - 1) // self._before[-1]
        rest -= cycles * self._before[-1]
        span = max(0, bisect_left(self._before, rest) - 1)
        return self._start + cycles * self._cycle + self._opens[span] + rest - self._before[span]
