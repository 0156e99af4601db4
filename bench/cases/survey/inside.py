"""What the survey cannot do over HTTP. It runs this file as a program, in an installation's environment."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import django

DAYS = 365


def routes(patterns: list[Any], start: str = "/") -> Iterator[str]:
    for each in patterns:
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, f"{start}{each.pattern}")
        else:
            yield f"{start}{each.pattern}"


def invent_past(queue_id: int, account_ids: list[int]) -> None:
    """A year in which these bots worked through every quarter of an hour, as charts and reports read it."""
    from django.db import connection, transaction

    from queues.common import clock
    from queues.engine.core import throughput_sums
    from queues.models import Throughput
    from queues.models.throughput import QUARTER

    yesterday = (clock.now() // clock.DAY - 1) * clock.DAY
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"""
            WITH RECURSIVE step(start) AS (
                SELECT {yesterday - DAYS * clock.DAY}
                UNION ALL SELECT start + {QUARTER} FROM step WHERE start < {yesterday}
            )
            INSERT INTO queues_throughput (queue_id, start, account_id, {", ".join(Throughput.BASIC_FIGURES)})
            SELECT {queue_id}, start, id, 14, 1, 0, 15, 1, {QUARTER} FROM step CROSS JOIN queues_account
            WHERE id IN ({", ".join(map(str, account_ids))})
        """)
    while throughput_sums.move_some(queue_id, clock.now()):
        pass
    with connection.cursor() as cursor:
        cursor.execute(
            "ANALYZE queues_throughput, queues_throughputsum" if connection.vendor == "postgresql" else "SELECT 1"
        )


def invent_busy_days(but_queue_id: int) -> None:
    """A year in which every other queue was busy daily. Only the sums that a report of whole queues in UTC reads."""
    from django.db import connection

    from queues.common import clock
    from queues.models import Throughput
    from queues.models.throughput import ALL_BOTS, LONGEST

    end = (clock.now() // clock.DAY - 1) * clock.DAY
    with connection.cursor() as cursor:
        for length in clock.DAY, LONGEST:
            starts = range((end - DAYS * clock.DAY) // length * length + length, end - length + 1, length)
            figures = ", ".join(str(each * length // clock.DAY) for each in (140, 10, 0, 150, 10, clock.HOUR))
            cursor.execute(f"""
                INSERT INTO queues_throughputsum
                    (queue_id, length, start, account_id, {", ".join(Throughput.BASIC_FIGURES)})
                SELECT id, {length}, step.column1, {ALL_BOTS}, {figures}
                FROM queues_queue CROSS JOIN (VALUES {", ".join(f"({each})" for each in starts)}) step
                WHERE id <> {but_queue_id}
            """)


if __name__ == "__main__":
    django.setup()
    from django.urls import get_resolver

    invent_busy_days(int(sys.argv[1]))
    invent_past(int(sys.argv[1]), list(map(int, sys.argv[2:])))
    print(json.dumps(list(routes(get_resolver().url_patterns))))
