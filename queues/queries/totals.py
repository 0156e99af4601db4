"""The one way to read what got done in a period: the few sums that fill it exactly, and what is not in them yet."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from django.db import connection

from queues import db
from queues.common import clock
from queues.models import Throughput, ThroughputSum
from queues.models.throughput import ALL_BOTS, BOT_SIZES, LONGEST, NO_BOT, QUARTER, QUEUE_SIZES, Size, first_minute

WHOLE_QUEUE = (ALL_BOTS, NO_BOT)
FIGURES = Throughput.BASIC_FIGURES

_COLUMNS = ", ".join(FIGURES)
_AS_WHOLE_QUEUE = f"CASE WHEN account_id = {NO_BOT} THEN {NO_BOT} ELSE {ALL_BOTS} END"
_LATELY = "queue_id = waiting.id AND start >= span.low AND start < span.high"


def between(
    queue_ids: Collection[int], edges: Sequence[int], accounts: Collection[int] | None, figures: Sequence[str] = FIGURES
) -> list[Any]:
    """Rows of the span's number, the queue, the account and the figures, where something was ever counted.

    A span runs from one edge to the next. Edges are whole quarters, or whole minutes of the last two hours.
    `accounts` are from `WHOLE_QUEUE`, or the ids of accounts, or None for every account.
    """
    # A day that a time zone skipped has no length.
    if not queue_ids or edges[0] == edges[-1] or (accounts is not None and not accounts):
        return []
    is_whole = accounts is not None and set(accounts) <= set(WHOLE_QUEUE)
    spans = [(number, *span) for number, span in enumerate(pairwise(edges))]
    sizes = QUEUE_SIZES if is_whole else BOT_SIZES
    runs = [(number, *run) for number, low, high in spans for run in filling(low, high, sizes)]
    columns, sums = ", ".join(figures), _sums(figures)
    summed = _of_every_account(runs, columns) if accounts is None else _of_some(runs, columns, queue_ids, accounts)
    account = _AS_WHOLE_QUEUE if is_whole else "account_id"
    shares = f"""
        {summed} UNION ALL
        SELECT number, queue_id, {account}, {sums}
        FROM {_not_summed()} {"" if accounts is None else f"AND {account} IN ({listed(accounts)})"}
        GROUP BY 1, 2, 3
    """
    return _read_shares(
        queue_ids, spans, f"SELECT number, queue_id, account_id, {sums} FROM ({shares}) shares GROUP BY 1, 2, 3"
    )


def together(queue_ids: Collection[int], edges: Sequence[int], figures: Sequence[str] = FIGURES) -> list[Any]:
    """As `between` for `WHOLE_QUEUE`, with the queues added up.

    In place of its queue a row has the least of them, and it ends with the greatest.
    """
    if not queue_ids or edges[0] == edges[-1]:
        return []
    spans = [(number, *span) for number, span in enumerate(pairwise(edges))]
    blocks: dict[int, list[int]] = defaultdict(list)
    for low, high in pairwise(edges):
        for length, first, end in filling(low, high, QUEUE_SIZES):
            blocks[length] += range(first, end, length)
    columns = f"min(queue_id), {{}}, {_sums(figures)}, max(queue_id)"
    # In the order of the index, so that nothing is sorted.
    selects = [
        f"""
            SELECT start, {columns.format(account)} FROM queues_throughputsum
            WHERE account_id = {account} AND length = {length} AND start IN ({listed(starts)})
            AND {_among(queue_ids)} GROUP BY start
        """
        for length, starts in blocks.items()
        for account in WHOLE_QUEUE
    ]
    selects.append(f"SELECT span.low, {columns.format(_AS_WHOLE_QUEUE)} FROM {_not_summed()} GROUP BY 1, 3")
    found = _read_shares(queue_ids, spans, " UNION ALL ".join(selects))
    return [(bisect_right(edges, start) - 1, *rest) for start, *rest in found]


def _read_shares(queue_ids: Collection[int], spans: list[tuple[int, int, int]], shares: str) -> list[Any]:
    waiting = db.materialized(f"""
        SELECT id, (SELECT min(start) FROM queues_throughput WHERE queue_id = queue.id) AS since
        FROM queues_queue queue WHERE id IN ({listed(queue_ids)})
    """)
    # One statement, so that figures which move into the sums meanwhile are read once.
    return _read(f"WITH span(number, low, high) AS ({values(spans)}), waiting AS {waiting} {shares}")


def _sums(figures: Sequence[str]) -> str:
    return ", ".join(f"CAST(sum({name}) AS bigint)" for name in figures)


def _not_summed() -> str:
    lately = db.join_each("queues_throughput", f"span.high > waiting.since AND {_LATELY}")
    return f"waiting CROSS JOIN span {lately} WHERE waiting.since IS NOT NULL AND span.high > waiting.since"


def _among(queue_ids: Collection[int]) -> str:
    """One look in the index finds a sum for all queues, where a plain list of them would take a look for each."""
    return f"queue_id BETWEEN {min(queue_ids):d} AND {max(queue_ids):d} AND queue_id + 0 IN ({listed(queue_ids)})"


def since(queue_ids: Collection[int], start: int) -> list[Any]:
    """As `between`, for every account."""
    # The longer sums are read even though they have not ended, since that takes the fewest.
    return between(queue_ids, [start, (clock.now() // LONGEST + 2) * LONGEST], None)


def filling(low: int, high: int, sizes: Sequence[Size]) -> Iterator[tuple[int, int, int]]:
    """Runs of sums that lie end to end: their length, and where they begin and end."""
    if low >= high:
        return
    (length, step), shorter = sizes[0], sizes[1:]
    first = low + -low % step
    end = high - (high - first) % length
    if first < end:
        yield length, first, end
        yield from filling(low, first, shorter)
        yield from filling(end, high, shorter)
    else:
        yield from filling(low, high, shorter)


def _of_every_account(runs: list[tuple[int, int, int, int]], columns: str) -> str:
    # Only NO_BOT has sums that overlap, and those start between the multiples of their length.
    within = "queue_id = waiting.id AND length = run.column2 AND start >= run.column3 AND start < run.column4"
    return f"""
        SELECT run.column1 AS number, queue_id, account_id, {columns} FROM waiting CROSS JOIN ({values(runs)}) run
        {db.join_each("queues_throughputsum", f"{within} AND account_id + 0 <> {ALL_BOTS} AND start % length = 0")}
    """


def _of_some(
    runs: list[tuple[int, int, int, int]], columns: str, queue_ids: Collection[int], accounts: Collection[int]
) -> str:
    blocks = [(number, length, start) for number, length, first, end in runs for start in range(first, end, length)]
    queues = _among(queue_ids)
    exactly = f"account_id = account.column1 AND length = block.column2 AND start = block.column3 AND {queues}"
    return f"""
        SELECT block.column1 AS number, queue_id, account_id, {columns}
        FROM ({values(blocks)}) block CROSS JOIN ({values((each,) for each in accounts)}) account
        {db.join_each("queues_throughputsum", exactly)}
    """


def minutes_of_work(after: dict[int, int], now: int, *, of_each_bot: bool) -> list[Any]:
    """Each queue's minutes after its own instant, the latest first. Those before `first_minute` may be whole quarters.

    A row has the queue, the start, and the finished items, attempts, time and number of the bots that ended an attempt.
    A late result brings time and an item, but no attempt. Unless `of_each_bot`, all bots count as one.
    """
    if not after:
        return []
    minutes = first_minute(now)
    runs = [(queue_id, QUARTER, at + 1, minutes) for queue_id, at in after.items() if at < minutes]
    runs += [(queue_id, clock.MINUTE, max(at + 1, minutes), now + LONGEST) for queue_id, at in after.items()]
    within = "queue_id = run.column1 AND start >= run.column3 AND start < run.column4"
    whose = f"account_id + 0 > {NO_BOT}" if of_each_bot else f"account_id + 0 = {ALL_BOTS}"
    return _read(f"""
        WITH run AS (SELECT * FROM ({values(runs)}) given)
        SELECT queue_id, start, CAST(sum(finished) AS bigint), CAST(sum(attempts) AS bigint),
            CAST(sum(microseconds) AS bigint), count(*)
        FROM (
            SELECT queue_id, start, sum(completed + exception) AS finished, sum(attempts) AS attempts,
                sum(microseconds) AS microseconds
            FROM (
                SELECT queue_id, start, account_id, {_COLUMNS}
                FROM run {db.join_each("queues_throughputsum", f"{within} AND length = run.column2 AND {whose}")}
                UNION ALL SELECT queue_id, start, {"account_id" if of_each_bot else ALL_BOTS}, {_COLUMNS}
                FROM run {db.join_each("queues_throughput", f"{within} AND account_id <> {NO_BOT}")}
            ) shares GROUP BY queue_id, start, account_id
        ) bots WHERE attempts > 0 OR microseconds > 0 GROUP BY queue_id, start ORDER BY queue_id, start DESC
    """)


def queues_with(figure: str, queue_ids: Collection[int], accounts: Collection[int]) -> set[int]:
    """Every queue in which these accounts have some of one of the `FIGURES`, and perhaps others."""
    theirs = {"queue__in": queue_ids, "account_id__in": accounts, f"{figure}__gt": 0}
    found = Throughput.objects.filter(**theirs).values_list("queue")
    summed = ThroughputSum.objects.filter(length=LONGEST, **theirs).values_list("queue")
    return {queue_id for (queue_id,) in found.union(summed)}


def quarters_with(state: str, queue_id: int, accounts: Collection[int], most: int) -> set[int] | None:
    """Every quarter in which these accounts may have an item in this state, or None for more items than `most`."""
    theirs = f"account_id IN ({listed(accounts)}) AND {state} > 0"
    summed = f"{theirs} AND queue_id + 0 = {queue_id:d} AND length ="
    head, limit = f"SELECT start, {state} FROM", f"LIMIT {most + 1:d}"
    # In this order, what moves into the sums meanwhile is not missed.
    found = _read(f"{head} queues_throughput WHERE queue_id = {queue_id:d} AND {theirs} {limit}")
    days = _read(f"{head} queues_throughputsum WHERE {summed} {clock.DAY} {limit}")
    if sum(count for _start, count in found + days) > most:
        return None
    if days:
        within = f"{summed} {QUARTER} AND start >= days.column1 AND start < days.column1 + {clock.DAY}"
        found += _read(f"{head} ({values(days)}) days {db.join_each('queues_throughputsum', within)}")
    return {start - start % QUARTER for start, _count in found}


def _read(sql: str) -> list[Any]:
    """Not `db.query`, which would keep each of these statements prepared."""
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def listed(numbers: Iterable[int]) -> str:
    return ", ".join(f"{each:d}" for each in numbers)


def values(rows: Iterable[Sequence[int]]) -> str:
    return "VALUES " + ", ".join(f"({listed(row)})" for row in rows)
