"""What got done in some days, by period, queue or bot. It reads `Throughput`, never history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from django.db import connection
from msgspec import Meta

from queues import access, clock
from queues.codec import Input
from queues.models import Account, Queue, Site
from queues.models.throughput import NO_BOT
from queues.reports import report_days
from queues.reports.filters import Line, accounts_named
from queues.reports.report_days import Days, Group, Preset


class ReportQuery(Input, kw_only=True):
    period: Annotated[Preset, Meta(description="Without this or dates, the last 7 days.")] | None = None
    first: Annotated[date, Meta(description="The first day.")] | None = msgspec.field(default=None, name="from")
    last: Annotated[date, Meta(description="The last day, which counts.")] | None = msgspec.field(
        default=None, name="to"
    )
    by: Annotated[Literal[Group, "queue", "bot"], Meta(description="What each row is.")] = "day"
    queue: Annotated[Line, Meta(description="Without this, every queue that you can see.")] | None = None
    bot: Line | None = None
    has_bot: Annotated[bool, Meta(description="False for items done by hand or never attempted.")] | None = None


_SUMS = {
    "completed": "completed",
    "completed_by_bots": f"CASE WHEN account_id = {NO_BOT} THEN 0 ELSE completed END",
    "completed_by_hand": f"CASE WHEN account_id = {NO_BOT} THEN completed ELSE 0 END",
    "exception": "exception",
    "cancelled": "cancelled",
    "attempts": "attempts",
    "failed_attempts": "failed_attempts",
    "microseconds": "microseconds",
}
COUNTS = tuple(name for name in _SUMS if name != "microseconds")


@dataclass
class Row:
    days: Days
    queue: Queue | None = None
    # In a report by bot, none stands for items that were done by hand or never attempted.
    bot: str | None = None
    sums: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_SUMS, 0))
    # For each sum, the queues that have a share in it.
    queue_ids: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # None while no queue in the row has a manual time per item.
    saved_seconds: int | None = None

    def add(self, queue: Queue, sums: dict[str, int]) -> None:
        for name, figure in sums.items():
            if figure:
                self.sums[name] += figure
                self.queue_ids[name].add(queue.id)
        if queue.manual_seconds is not None:
            self.saved_seconds = (self.saved_seconds or 0) + sums["completed_by_bots"] * queue.manual_seconds

    @property
    def work_seconds(self) -> float:
        return round(self.sums["microseconds"] / clock.SECOND, 3)

    @property
    def hours_saved(self) -> float | None:
        return None if self.saved_seconds is None else round(self.saved_seconds / 3600, 2)


class Report(NamedTuple):
    wanted: ReportQuery
    queues: list[Queue]
    rows: list[Row]
    total: Row


def report(actor: access.Actor, wanted: ReportQuery) -> Report:
    visible = access.visible_queues(actor).only("name", "time_zone", "manual_seconds").order_by("name_key")
    queues = list(visible.filter(id=access.queue_named(actor, wanted.queue).id) if wanted.queue else visible)
    zones = {queue.zone for queue in queues}
    days = report_days.chosen(wanted.period, wanted.first, wanted.last, zones.pop() if len(zones) == 1 else Site.zone())
    spans = [days] if wanted.by == "queue" or wanted.by == "bot" else report_days.grouped(days, wanted.by)
    shares = list(_shares(queues, spans, wanted))
    rows: dict[Any, Row]
    places: list[Any]
    if wanted.by == "bot":
        names = dict(Account.objects.filter(id__in={share.account_id for share in shares}).values_list("id", "name"))
        # A bot that was removed and made again is one row, as it is one filter in the lists.
        by_name = {name: Row(days, bot=name) for name in [*sorted(names.values(), key=str.casefold), None]}
        rows, places = by_name, [names.get(share.account_id) for share in shares]
    elif wanted.by == "queue":
        rows, places = {queue.id: Row(days, queue) for queue in queues}, [share.queue.id for share in shares]
    else:
        rows, places = dict(enumerate(map(Row, spans))), [share.span for share in shares]
    total = Row(days)
    for place, share in zip(places, shares, strict=True):
        rows[place].add(share.queue, share.sums)
        total.add(share.queue, share.sums)
    return Report(wanted, queues, [row for row in rows.values() if wanted.by != "bot" or row.queue_ids], total)


class _Share(NamedTuple):
    span: int
    queue: Queue
    account_id: int
    sums: dict[str, int]


def _shares(queues: Sequence[Queue], spans: Sequence[Days], wanted: ReportQuery) -> Iterator[_Share]:
    """One statement for each time zone, in which each span is a range of the table's key."""
    account, groups = ("account_id", "queue_id, account_id") if wanted.by == "bot" else (NO_BOT, "queue_id")
    sums = ", ".join(f"CAST(sum({term}) AS bigint)" for term in _SUMS.values())
    of_bot = f"AND account_id IN ({_listed(accounts_named(wanted.bot))})" if wanted.bot else ""
    if wanted.has_bot is not None:
        of_bot += f" AND account_id {'<>' if wanted.has_bot else '='} {NO_BOT}"
    for zone in {queue.zone for queue in queues}:
        here = {queue.id: queue for queue in queues if queue.zone == zone}
        parts = [
            f"SELECT {number}, queue_id, {account}, {sums} FROM queues_throughput"
            f" WHERE queue_id IN ({_listed(list(here))}) AND start >= %s AND start < %s {of_bot} GROUP BY {groups}"
            for number in range(len(spans))
        ]
        with connection.cursor() as cursor:
            cursor.execute(" UNION ALL ".join(parts), [instant for span in spans for instant in span.instants(zone)])
            found = cursor.fetchall()
        for span, queue_id, account_id, *figures in found:
            yield _Share(span, here[queue_id], account_id, dict(zip(_SUMS, figures, strict=True)))


def _listed(ids: Sequence[int]) -> str:
    return ", ".join(f"{each:d}" for each in ids) or "NULL"
