"""The main case. Cells that have the same conditions, batch and bots take turns with the same peers."""

from collections.abc import Awaitable, Callable, Hashable, Iterable
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import product

from bench.machine import CpuMeter, wait_until_idle
from bench.peers import PEERS, GraphileWorker
from bench.peers.graphile import install_packages
from bench.places import PLACES, SYNC_MS, slow_disk
from bench.run import Run, at_least
from bench.turns import TURNS, compared, report_turns, take_turns
from bench.workload import Bot, Workload

SETTINGS = {
    "unique_keys": "ever",
    "fields": [{"name": "Invoice"}, {"name": "Amount", "type": "number"}, {"name": "Due", "type": "date"}],
    "max_retries": 2,
    "pause_after_failures": 10,
    "max_locked": 10_000,
}


@dataclass(frozen=True)
class Way:
    step: Callable[[Bot], Awaitable[object]]
    batch: int = 1
    alone: bool = False


TWO_CALLS = partial(Bot.claim_then_complete, keyed=True)
ONE_CALL = partial(Bot.complete_and_claim, count=1)
WAYS = {
    "two-calls": Way(TWO_CALLS),
    "batch-1": Way(ONE_CALL),
    "batch-100": Way(partial(Bot.complete_and_claim, count=100), batch=100),
    "alone-two-calls": Way(TWO_CALLS, alone=True),
    "alone-batch-1": Way(ONE_CALL, alone=True),
}
# As ratios to Graphile Worker.
TARGETS = {
    "sqlite": {"two-calls": 0.63, "batch-1": 1.25, "batch-100": 1.25},
    "postgresql": {"two-calls": 0.5, "batch-1": 1.0, "batch-100": 1.0},
    "far-postgresql": {"two-calls": 0.38, "batch-1": 0.75, "batch-100": 0.75},
}


class Cell:
    """One way of calling in one place."""

    def __init__(self, place: str, way: str, workload: Workload, backlog: int) -> None:
        self.subject, self.target = f"{place}, {way}", TARGETS.get(place, {}).get(way)
        self.way, self.workload, self.backlog = WAYS[way], workload, backlog
        self.cpu, self.items = CpuMeter(workload.server), 0

    async def warm_up(self) -> None:
        """Opens the server's connections, and gives each bot a batch to complete."""
        await self.workload.rate(self.backlog, partial(self._work, seconds=0.2), 0.01)

    async def turn(self, seconds: float) -> float:
        before, left = len(self.workload.completed), seconds

        async def measured(count: int) -> float:
            nonlocal left
            with self.cpu.measuring():
                taken = await self._work(count, left)
            left -= taken
            return taken

        rate = await self.workload.rate(self.backlog, measured, seconds)
        self.items += len(self.workload.completed) - before
        return rate

    async def _work(self, count: int, seconds: float) -> float:
        return await self.workload.share(count // self.way.batch, self.way.step, 1 if self.way.alone else None, seconds)


async def real(run: Run) -> None:
    """16 bots, or one alone, on a queue with unique keys, a structure, retries, the outage guard and a limit"""
    options = run.options
    if "graphile" in options.peers:
        install_packages()
    chosen = [place for place in options.places if PLACES[place].database in options.databases]
    for backlog, places in product(options.backlogs, _grouped(chosen, lambda place: PLACES[place].conditions)):
        print(f"  {'A plain' if options.plain else 'The real'} queue, with {backlog:,} items waiting")
        with run.apart(f"real on {', '.join(places)}"), PLACES[places[0]].conditions(run) as there:
            await _measure(there, places, backlog)


async def _measure(run: Run, places: list[str], backlog: int) -> None:
    with ExitStack() as stack:
        workloads: dict[str, Workload] = {}
        for place in places:
            server = stack.enter_context(run.server(PLACES[place].database))
            workload = workloads[place] = Workload(server, **({} if run.options.plain else SETTINGS))
            await workload.add(backlog)
            if PLACES[place].conditions is slow_disk:
                await _check_slow_disk(workload)
        for ways in _grouped(run.options.ways, lambda way: (WAYS[way].batch, WAYS[way].alone)):
            for workload in workloads.values():
                await workload.start_bots()
            await _compare(run, [Cell(place, way, workloads[place], backlog) for place in places for way in ways])
            for workload in workloads.values():
                await workload.stop_bots()
                workload.check()


async def _compare(run: Run, cells: list[Cell]) -> None:
    way, seconds = cells[0].way, run.options.seconds / TURNS
    turns = {cell.subject: partial(cell.turn, seconds) for cell in cells}
    kinds = [PEERS[name] for name in run.options.peers]
    # New peers each time, since PGQueuer slows down as its tables age.
    async with AsyncExitStack() as stack:
        peers = [await stack.enter_async_context(kind.installed(run, way.batch, alone=way.alone)) for kind in kinds]
        for peer in peers:
            await peer.add(cells[0].backlog)
            turns[peer.name] = partial(peer.rate, seconds)
        wait_until_idle()
        for rival in (*cells, *peers):
            await rival.warm_up()
        rates = await take_turns(turns)
    for cell in cells:
        report_turns(cell.subject, rates[cell.subject], f"CPU µs an item: {cell.cpu.microseconds_each(cell.items)}")
        for kind in kinds:
            has_target = kind is GraphileWorker and cell.target and not run.options.plain
            judge = partial(at_least, target=cell.target, unit=" ×") if has_target else None
            ratio = compared(rates[cell.subject], rates[kind.name], judge)
            report_turns(f"  {kind.name}", rates[kind.name], f"ours {ratio}")


async def _check_slow_disk(workload: Workload) -> None:
    await workload.start_bots()
    quickest = min([await workload.share(1, ONE_CALL, bots=1) for _ in range(20)])
    await workload.stop_bots()
    await workload.add(20)
    assert quickest >= SYNC_MS / 1000, f"A claim took {quickest * 1000:.1f} ms, so its commit missed the slow disk"


def _grouped(names: Iterable[str], key: Callable[[str], Hashable]) -> Iterable[list[str]]:
    groups: dict[Hashable, list[str]] = {}
    for name in names:
        groups.setdefault(key(name), []).append(name)
    return groups.values()
