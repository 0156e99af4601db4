"""What got done in some days, by period, queue, folder or bot. It reads `totals`, never history."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from itertools import compress, groupby, repeat
from operator import attrgetter, itemgetter, mul, ne, sub
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from queues.access import authorization, folders
from queues.common import clock
from queues.common.codec import Input
from queues.models import Account, Site, Throughput
from queues.models.throughput import NO_BOT
from queues.queries import totals
from queues.queries.filtering.filters import FolderName, Line, accounts_named
from queues.queries.stats import report_days, report_scope, report_shares, turnaround
from queues.queries.stats.report_days import By, Days, Preset
from queues.queries.stats.report_scope import ReportedFolder, ReportedQueue, Stay
from queues.queries.stats.turnaround import NONE, Turnaround


class ReportQuery(Input, kw_only=True):
    period: Annotated[Preset, Meta(description="Without this or dates, the last 7 days.")] | None = None
    first: Annotated[date, Meta(description="The first day.")] | None = msgspec.field(default=None, name="from")
    last: Annotated[date, Meta(description="The last day, which counts.")] | None = msgspec.field(
        default=None, name="to"
    )
    by: Annotated[By, Meta(description="What each row is.")] = "day"
    queue: Annotated[Line, Meta(description="Without this, every queue that you can see.")] | None = None
    queue_id: Annotated[int, Meta(description="For a deleted queue whose name another has taken.")] | None = None
    folder: FolderName | None = None
    bot: Line | None = None
    has_bot: Annotated[bool, Meta(description="False for items done by hand, imported or not attempted.")] | None = None
    time_zone: Annotated[Line, Meta(description="Of the days. Without this, each queue's own.")] | None = None


COUNTS = (
    "completed",
    "completed_by_bots",
    "completed_by_hand",
    "completed_on_time",
    "completed_late",
    "exception",
    "exception_resolved",
    "cancelled",
    "attempts",
    "failed_attempts",
)
_SUMS = (*COUNTS, "microseconds")
# Where a share has what it is placed by, if that is not its span.
_PLACES = {"queue": 1, "folder": 1, "bot": 2}
# With more spans times queues, the database adds the queues up, and a figure's link always leads to its queues first.
_MOST_SHARES = 5_000


@dataclass
class Row:
    days: Days
    queue: str | None = None
    # In a report by bot, none stands for items that were done by hand or never attempted.
    bot: str | None = None
    # A queue's is the one that it was in last in these days. In a report by folder, none stands for no folder.
    folder: str | None = None
    queue_id: int | None = None
    # The queue or folder that the row is about.
    deleted: bool = False
    sums: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_SUMS, 0))
    # For each sum, the queues that have a share in it. Two stand for all that were added up in the database.
    queue_ids: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # None if no queue in the row had a manual time per item.
    saved_seconds: int | None = None
    turnaround: Turnaround = NONE

    def add(self, part: "Row") -> None:
        for name, queue_ids in part.queue_ids.items():
            self.sums[name] += part.sums[name]
            self.queue_ids[name] |= queue_ids
        if part.saved_seconds is not None:
            self.saved_seconds = (self.saved_seconds or 0) + part.saved_seconds

    @property
    def queues(self) -> set[int]:
        """Those with a share in any sum."""
        return set[int]().union(*self.queue_ids.values())

    @property
    def work_seconds(self) -> float:
        return round(self.sums["microseconds"] / clock.SECOND, 3)

    @property
    def hours_saved(self) -> float | None:
        return None if self.saved_seconds is None else round(self.saved_seconds / 3600, 2)


class Report(NamedTuple):
    wanted: ReportQuery
    queues: list[ReportedQueue]
    rows: list[Row]
    total: Row
    stays: list[Stay]
    # The queues whose lists the reader may open, and all of whose work in these days is in the report, in one place.
    listable: set[int]

    @property
    def zones(self) -> list[str]:
        """Those that its days are in."""
        return _zones(self.wanted, self.queues)

    @property
    def first_open_day(self) -> date:
        """The earliest that has not ended in all of its zones."""
        return min(map(report_days.today_in, list(map(ZoneInfo, self.zones)) or [Site.zone()]))

    @property
    def is_closed(self) -> bool:
        """Whether its last day has ended."""
        return self.total.days.last < self.first_open_day

    def names(self, row: Row) -> tuple[str | None, str | None, str | None]:
        """The queue, bot and folder that a row is about, or that the whole report is narrowed to."""
        folder = None if self.wanted.folder == folders.NO_FOLDER else self.wanted.folder
        return row.queue or self.wanted.queue, row.bot or self.wanted.bot, row.folder or folder


def report(actor: authorization.Actor, wanted: ReportQuery) -> Report:
    stays = report_scope.stays(actor, queue=wanted.queue, queue_id=wanted.queue_id, folder=wanted.folder)
    queues = list(dict.fromkeys(stay.queue for stay in stays))
    zones = set(map(report_days.zone_named, _zones(wanted, [queue for queue in queues if queue.is_visible] or queues)))
    days = report_days.chosen(wanted.period, wanted.first, wanted.last, zones.pop() if len(zones) == 1 else Site.zone())
    spans = (
        [days]
        if wanted.by == "queue" or wanted.by == "folder" or wanted.by == "bot"
        else report_days.grouped(days, wanted.by)
    )
    ends = cache(lambda some, zone: some.instants(ZoneInfo(wanted.time_zone or zone)))

    def during(some: Days, found: Iterable[Stay]) -> Iterator[Stay]:
        for stay in found:
            low, high = ends(some, stay.queue.time_zone)
            if stay.low < high and low < stay.high:
                yield stay

    stays = list(during(days, stays))
    joined = report_scope.joined(stays, across_folders=wanted.by != "folder")
    # A queue that is gone, or was made after these days, is in the report only where it has figures.
    present = {each.id for each in queues if each.is_visible and each.created_at < ends(days, each.time_zone)[1]}
    placed = _placed_shares(joined, spans, wanted, report_shares.alike(stays, present))
    rows, row_of = _rows(wanted, stays, spans, placed, present)
    total, timed = Row(days), defaultdict(list)
    for stay in filter(attrgetter("has_manual_time"), stays):
        timed[stay.queue.id].append(stay)
    for place, shares in placed.items():
        row = row_of[place]
        part = _part(row.days, shares)
        if not part.saved_seconds:
            worked = timed.keys() & part.queues
            part.saved_seconds = 0 if any(any(during(row.days, timed[each])) for each in worked) else None
        row.add(part)
        total.add(part)
    # Turnaround is not kept for each bot.
    if wanted.by != "bot" and not wanted.bot and wanted.has_bot is None:
        placings = [
            (some, edges, partial(_turnaround_place, wanted.by, some)) for some, edges in windows(joined, spans, wanted)
        ]
        times, total.turnaround = turnaround.by_row(placings, of_each_queue=wanted.by in _PLACES)
        for place, row in row_of.items():
            row.turnaround = times.get(place, NONE)

    if wanted.by in _PLACES:
        rows = [row for row in rows if row.queue_ids or _stays_when_empty(wanted.by, row, present)]
    named = present | total.queues
    queues = [queue for queue in queues if queue.id in named] or queues
    listable = {
        stay.queue.id
        for stay in joined
        for low, high in [ends(days, stay.queue.time_zone)]
        if stay.queue.is_visible and stay.low <= low and high <= stay.high
    }
    return Report(wanted, queues, rows, total, stays, listable)


def _stays_when_empty(by: By, row: Row, present: set[int]) -> bool:
    return row.queue_id in present if by == "queue" else by == "folder" and not row.deleted


def _zones(wanted: ReportQuery, queues: Sequence[ReportedQueue]) -> list[str]:
    return [wanted.time_zone] if wanted.time_zone else sorted({queue.time_zone for queue in queues})


def _rows(
    wanted: ReportQuery, stays: Sequence[Stay], spans: Sequence[Days], places: Collection[Any], present: set[int]
) -> tuple[list[Row], dict[Any, Row]]:
    """Empty rows in their order, and the row for each place."""
    days = spans[0]
    row_of: dict[Any, Row]
    if wanted.by == "bot":
        names = dict(Account.objects.filter(id__in=places).values_list("id", "name"))
        # A bot that was removed and made again is one row, as it is one filter in the lists.
        by_name = {name: Row(days, bot=name) for name in [*sorted(names.values(), key=str.casefold), None]}
        return list(by_name.values()), {place: by_name[names.get(place)] for place in places}
    if wanted.by == "folder":
        found = {stay.folder for stay in stays if stay.queue.id in present}.union(places)
        row_of = {
            each: Row(days, folder=each.name, deleted=each.is_deleted) if each else Row(days)
            for each in sorted(found, key=_folder_order)
        }
    elif wanted.by == "queue":
        row_of = {
            queue.id: Row(days, queue.name, None, folder.name if folder else None, queue.id, queue.is_deleted)
            for queue, folder in {stay.queue: stay.folder for stay in stays}.items()
        }
    else:
        row_of = dict(enumerate(map(Row, spans)))
    return list(row_of.values()), row_of


def _folder_order(folder: ReportedFolder | None) -> tuple[Any, ...]:
    return (False, folder.name.casefold(), folder.is_deleted, folder.id) if folder else (True,)


def _part(days: Days, shares: Sequence[Any]) -> Row:
    """A column at a time, since there may be thousands of shares."""
    _spans, least, accounts, *figures, greatest = zip(*shares, strict=True)
    columns: dict[str, Sequence[int]] = dict(zip(Throughput.FIGURES, figures, strict=True))
    by_bots = columns["completed_by_bots"] = list(map(mul, columns["completed"], map(ne, accounts, repeat(NO_BOT))))
    columns["completed_by_hand"] = list(map(sub, columns["completed"], by_bots))
    part = Row(days, sums={name: sum(columns[name]) for name in _SUMS})
    part.queue_ids = {
        name: {*compress(least, columns[name]), *compress(greatest, columns[name])} for name in _SUMS if part.sums[name]
    }
    part.saved_seconds = sum(columns["seconds_saved"])
    return part


def _placed_shares(
    stays: Sequence[Stay], spans: Sequence[Days], wanted: ReportQuery, alike_queues: report_shares.Alike
) -> dict[Any, list[Any]]:
    """Rows as those of `totals.together`, by their span's number, queue's id, folder or account's id."""
    accounts: Sequence[int] | None = None if wanted.by == "bot" else totals.WHOLE_QUEUE
    if wanted.bot:
        accounts = accounts_named(wanted.bot)
    placed: dict[Any, list[Any]] = defaultdict(list)
    for some, edges in windows(stays, spans, wanted):
        is_large = wanted.by not in _PLACES and not wanted.bot and len(some) * len(spans) > _MOST_SHARES
        if is_large:
            shares = report_shares.added_up(set(some), edges, alike_queues, wanted.has_bot)
        else:
            shares = report_shares.apart(set(some), edges, accounts, wanted.has_bot)
        for place, alike in groupby(shares, itemgetter(_PLACES.get(wanted.by, 0))):
            placed[some[place].folder if wanted.by == "folder" else place] += alike
    return placed


def _turnaround_place(by: By, stays: dict[int, Stay], span: int, queue_id: int) -> Any:
    return stays[queue_id].folder if by == "folder" else queue_id if by == "queue" else span


def windows(
    stays: Sequence[Stay], spans: Sequence[Days], wanted: ReportQuery
) -> Iterator[tuple[dict[int, Stay], list[int]]]:
    """As `report_scope.windows`, in the reader's time zone or else in each queue's own."""
    for name in _zones(wanted, [stay.queue for stay in stays]):
        zone = ZoneInfo(name)
        edges = [spans[0].instants(zone)[0], *(span.instants(zone)[1] for span in spans)]
        yield from report_scope.windows((s for s in stays if wanted.time_zone or s.queue.time_zone == name), edges)
