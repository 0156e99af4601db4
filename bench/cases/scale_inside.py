"""What `scale` cannot do over HTTP. It runs this module as a program, in an installation's environment."""

import sys
import time

import django
import numpy

from bench.cases.survey.inside import DAYS, invent_past


def invent_turnaround(queue_id: int, items: int) -> None:
    """So many items, spread evenly over the past year, that took from about a minute to a day."""
    from django.db import transaction

    from queues import db
    from queues.common import clock
    from queues.domain import histogram
    from queues.engine.core import time_sums
    from queues.models.throughput import QUARTER
    from queues.models.timings import TURNAROUND
    from queues.queries.stats.timings import Part

    chance, each = numpy.random.default_rng(1), items * QUARTER // (DAYS * clock.DAY)
    yesterday = (clock.now() // clock.DAY - 1) * clock.DAY
    for day in range(yesterday - DAYS * clock.DAY, yesterday, clock.DAY):
        parts = [
            Part(TURNAROUND, queue_id, start, 1, histogram.of(chance.lognormal(21.5, 1, each).astype(int).tolist()))
            for start in range(day, day + clock.DAY, QUARTER)
        ]
        with transaction.atomic():
            db.lock(queue_id, exclusive=True)
            time_sums.add(queue_id, parts)


def main(queue_id: int, job: str, items: str = "0") -> None:
    from queues.common import clock
    from queues.engine.core import time_sums
    from queues.models import Account

    # Housekeeping would take a minute or two to catch up with the benchmark's pace.
    started, until = time.perf_counter(), clock.now()
    while time_sums.move_some(queue_id, until):
        pass
    print(f"  the last items' times were summed in {time.perf_counter() - started:.0f} s")
    if job == "sum":
        return
    invent_past(queue_id, list(Account.objects.filter(kind=Account.Kind.BOT).values_list("id", flat=True)[:2]))
    invent_turnaround(queue_id, int(items))


if __name__ == "__main__":
    django.setup()
    main(int(sys.argv[1]), *sys.argv[2:])
