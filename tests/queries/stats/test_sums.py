"""Whatever is summed, and whenever, every figure equals a recount of the items and attempts."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from queues.common import clock as instants
from queues.engine.core import throughput_sums
from queues.models import Account, FinishedItem, Throughput, ThroughputSum
from queues.models.throughput import QUARTER
from queues.queries import totals
from queues.queries.stats import periods

ZONES = ["UTC", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago", "Pacific/Kiritimati"]
PAUSES = [1, 50, 600, 3_000, 5 * 3600, 86_400, 6 * 86_400, 70 * 86_400]
COUNTS = ("completed", "exception", "cancelled", "attempts", "failed_attempts", "work_seconds")


def now():
    return instants.to_datetime(instants.now())


class Past:
    def __init__(self, seed, admin, make_caller, make_queue, clock, pauses=PAUSES):
        self.chance, self.admin, self.clock, self.pauses = Random(seed), admin, clock, pauses
        self.bots = [make_caller(name, kind=Account.Kind.BOT) for name in ("ann", "bob")]
        members = {"accounts": [bot.name for bot in self.bots]}
        self.queues = [make_queue(name, consumers=members, manual_seconds=60) for name in ("A", "B")]
        self.zones = {}
        for queue in self.queues:
            self.move(queue)
        self.attempts, self.gone_on = [], []

    def move(self, queue):
        self.zones[queue.name] = ZoneInfo(self.chance.choice(ZONES))
        queue.change(time_zone=self.zones[queue.name].key)

    def step(self):
        chance = self.chance
        queue = chance.choice(self.queues)
        queue.bot = chance.choice(self.bots)
        *_others, spare = queue.add("a", "b", "c")
        queue.act(spare, chance.choice(["done", "cancel"]))
        items, seconds = queue.claim(count=2)["items"], chance.randint(1, 90)
        self.clock.shift(seconds)
        for item in items:
            fails = chance.random() < 0.5
            (queue.fail if fails else queue.finish)(item)
            figures = {"attempts": 1, "failed_attempts": int(fails), "work_seconds": seconds}
            self.attempts.append((now(), queue.name, queue.bot.name, figures))
        self.clock.shift(chance.choice(self.pauses))
        old = chance.choice(list(FinishedItem.objects.filter(queue=queue.id).order_by("pk")))
        finish = old.updated_at, queue.name, old.account and old.account.name, {old.state: 1}
        if old.state == "exception":
            queue.act(old.pk, chance.choice(["retry", "done"]))
            self.gone_on.append(finish)
        elif chance.random() < 0.5:
            self.admin.delete(f"/items/{old.pk}")
            self.gone_on += [finish] * bool(old.attempts)
        if chance.random() < 0.15:
            self.move(queue)

    def perhaps_sum(self):
        if self.chance.random() < 0.3:
            throughput_sums.catch_up()
        elif self.chance.random() < 0.5:
            throughput_sums.move_some(self.chance.choice(self.queues).id, instants.now())

    def recount(self, place_of):
        finished = FinishedItem.objects.values_list("updated_at", "queue__name", "account__name", "state")
        counts = defaultdict(Counter)
        for at, queue, bot, figures in self.attempts + self.gone_on + [(*row, {state: 1}) for *row, state in finished]:
            counts[place_of(at, queue, bot)].update(figures)
        counts.pop(False, None)
        return {place: +figures for place, figures in counts.items()}

    def check_report(self, by):
        days = [at.date() + timedelta(self.chance.randint(-1, 1)) for at, *_rest in self.attempts]
        last = self.chance.choice(days)
        first = max(min(last, *self.chance.choices(days, k=2)), last - timedelta(399 if by == "day" else 2000))
        narrowed, wanted = self.chance.choice(
            [
                ("", {"ann", "bob", None}),
                ("bot=ann", {"ann"}),
                ("has_bot=false", {None}),
                ("has_bot=true", {"ann", "bob"}),
            ]
        )

        def place_of(at, queue, bot):
            day = at.astimezone(self.zones[queue]).date()
            begins = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1)}.get(by, day)
            return first <= day <= last and bot in wanted and {"queue": queue, "bot": bot}.get(by, max(first, begins))

        rows = self.admin.get(f"/reports?from={first}&to={last}&by={by}&{narrowed}")["rows"]
        found = {row.get(by, date.fromisoformat(row["from"])): +Counter({n: row[n] for n in COUNTS}) for row in rows}
        assert {place: figures for place, figures in found.items() if figures} == self.recount(place_of)

    def check_chart(self, period):
        chart = self.admin.get(f"/throughput?period={period}&time_zone={self.chance.choice(ZONES)}")
        spans = [[datetime.fromisoformat(point[end]) for end in ("start", "end")] for point in chart["points"]]
        counts = self.recount(lambda at, *_rest: next((str(low) for low, high in spans if low <= at < high), False))
        for (low, _high), point in zip(spans, chart["points"], strict=True):
            figures = counts.get(str(low), Counter())
            assert (point["completed"], point["exception"]) == (figures["completed"], figures["exception"])
        by_bots = self.recount(lambda at, _queue, bot: bool(bot) and at >= spans[0][0]).get(True, Counter())
        assert chart["seconds_saved"] == 60 * by_bots["completed"]

    def check_bots(self, period, hours, minutes):
        since = now() - timedelta(hours=hours)
        since = since.replace(minute=since.minute - since.minute % minutes, second=0)
        counts = self.recount(lambda at, _queue, bot: at >= since and bot)
        for bot in self.admin.get(f"/bots?period={period}")["results"]:
            figures = counts.get(bot["name"], Counter())
            assert all(bot[name] == figures[name] for name in ("completed", "attempts", "failed_attempts"))

    def check(self):
        for by in ("day", "week", "month", "queue", "bot"):
            self.check_report(by)
        for period in ("hour", "day", "month"):
            self.check_chart(period)
        for period in (("hour", 1, 1), ("day", 24, 15), ("week", 168, 15)):
            self.check_bots(*period)
        queue = self.queues[0]
        anns = FinishedItem.objects.filter(queue=queue.id, account__name="ann", state="completed")
        quarters = {instants.from_datetime(item.updated_at) // QUARTER * QUARTER for item in anns}
        assert quarters <= totals.quarters_with("completed", queue.id, [self.bots[0].account.id], 200)
        assert not quarters or totals.queues_with("completed", [queue.id], [self.bots[0].account.id])


@pytest.mark.parametrize("seed", range(3))
def test_figures_equal_a_recount(seed, admin, make_caller, make_queue, clock, monkeypatch):
    if seed == 0:
        monkeypatch.setattr(periods, "_MOST_SHARES", 0)
    past = Past(seed, admin, make_caller, make_queue, clock)
    for _round in range(5):
        for _step in range(6):
            past.step()
            past.perhaps_sum()
        past.check()
    clock.shift(60)
    throughput_sums.catch_up()
    assert not Throughput.objects.exists()
    past.check()


@pytest.mark.parametrize("is_summed", [False, True])
def test_a_report_is_the_same_when_the_database_adds_its_queues_up(admin, make_queue, clock, monkeypatch, is_summed):
    queues = [make_queue(name, manual_seconds=60 if name < "C" else None) for name in "ABCDE"]
    for day, some in enumerate(["ABCDE", "A", "CD", "E", "BC", "D"]):
        for queue in (queue for queue in queues if queue.name in some):
            queue.add("a")
            (queue.fail if day % 2 else queue.finish)(queue.claim()["items"][0])
        clock.shift(86_400)
        if day == 3:
            queues[3].change(manual_seconds=30)
    admin.delete(queues[4].path)
    if is_summed:
        throughput_sums.catch_up()
    apart = admin.get("/reports")
    assert {row["hours_saved"] for row in apart["rows"]} == {None, 0, 0.02, 0.03}
    monkeypatch.setattr(periods, "_MOST_SHARES", 0)
    assert admin.get("/reports") == apart


def test_queues_that_got_a_manual_time_meanwhile_are_added_up_too(admin, make_queue, clock, monkeypatch):
    queues = {name: make_queue(name) for name in "ABC"}
    # Each day: which get a manual time, which complete an item, and which fail one.
    days = [("", "ABC", ""), ("B", "", "ABC"), ("", "", "AC"), ("AC", "ABC", ""), ("", "ABC", "")]
    for timed, completing, failing in days:
        clock.shift(86_400)
        for name in timed:
            queues[name].change(manual_seconds=3_600)
        for name in completing + failing:
            queues[name].add("a")
            (queues[name].fail if failing else queues[name].finish)(queues[name].claim()["items"][0])
    throughput_sums.catch_up()
    paths = ["/reports", "/reports?has_bot=true", "/reports?has_bot=false"]
    apart = [admin.get(path) for path in paths]
    assert [row["hours_saved"] for row in apart[0]["rows"][-5:]] == [None, 0, None, 3, 3]
    monkeypatch.setattr(periods, "_MOST_SHARES", 0)
    assert [admin.get(path) for path in paths] == apart

    between, read_apart = totals.between, []
    monkeypatch.setattr(totals, "between", lambda *given: read_apart.extend(found := between(*given)) or found)
    admin.get("/reports")
    # Only the two days on which a queue had a manual time and no time was saved.
    assert len(read_apart) == len("ABC" + "AC")


@pytest.mark.parametrize("accounts", [totals.WHOLE_QUEUE, None, [7]])
def test_sums_fill_any_span_exactly(queue, clock, accounts):
    chance, end = Random(1), instants.now()

    def some_time():
        return end - QUARTER * int(2 ** chance.uniform(0, 15))

    shares = {(some_time(), chance.choice([0, 7, 8])): chance.randrange(1, 10**9) for _ in range(150)}
    Throughput.objects.bulk_create(
        Throughput(queue_id=queue.id, start=start, account_id=bot, **dict.fromkeys(totals.FIGURES, figure))
        for (start, bot), figure in shares.items()
    )
    while throughput_sums.move_some(queue.id, end):
        pass
    for _ in range(40):
        edges = sorted({some_time() for _ in range(4)})
        expected = Counter()
        for (start, bot), figure in shares.items():
            if edges[0] <= start < edges[-1] and (accounts != [7] or bot == 7):
                account = -1 if bot and accounts == totals.WHOLE_QUEUE else bot
                expected[sum(edge <= start for edge in edges) - 1, queue.id, account] += figure
        found = {row[:3]: row[3:] for row in totals.between([queue.id], edges, accounts)}
        assert found == {place: (figure,) * 6 for place, figure in expected.items()}


def test_a_forecast_is_the_same_from_the_sums(admin, make_caller, make_queue, clock):
    past = Past(1, admin, make_caller, make_queue, clock, pauses=[1, 50, 200])
    for _step in range(12):
        past.step()
    for queue in past.queues:
        queue.add("waiting")
    before = [admin.get(f"{queue.path}/forecast") for queue in past.queues]
    throughput_sums.catch_up()
    assert [admin.get(f"{queue.path}/forecast") for queue in past.queues] == before
    assert all(forecast["bots"] for forecast in before)


def test_minutes_are_not_kept(make_queue, clock):
    queues = make_queue("A"), make_queue("B")
    for _round in range(2):
        clock.shift(3 * 3600)
        for queue in queues:
            queue.add("a")
            queue.finish(queue.take())
        clock.shift(60)
        throughput_sums.catch_up()
    assert ThroughputSum.objects.filter(length=instants.MINUTE).values("start").distinct().count() == 1


@pytest.mark.parametrize("by", ["day", "bot"])
def test_a_day_that_a_time_zone_skipped_is_empty(admin, make_queue, by):
    make_queue(time_zone="Pacific/Apia")
    assert admin.get(f"/reports?from=2011-12-30&to=2011-12-30&by={by}")["total"]["completed"] == 0
