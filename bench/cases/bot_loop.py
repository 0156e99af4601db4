from contextlib import AsyncExitStack
from functools import partial
from itertools import product

from bench.machine import wait_until_idle
from bench.peers.peer import Peer
from bench.peers.pgqueuer import PGQueuer
from bench.peers.procrastinate import Procrastinate
from bench.run import Run, at_least
from bench.turns import TURNS, compared, report_turns, take_turns, warmed_loop
from bench.workload import Workload

# Procrastinate is slow to load more, and fetches one job at a time.
SMALL = 2_000
TARGET = partial(at_least, target=2, unit=" ×")


async def bot_loop(run: Run) -> None:
    """16 bots, each request completing one batch and claiming the next: the median of three turns"""
    options = run.options
    for backlog, database in product(options.backlogs, options.databases):
        with run.apart(f"loop on {database}"), run.server(database) as server:
            workload = Workload(server)
            await workload.add(backlog)
            for batch in options.batches:
                # New peers each time, since PGQueuer slows down as its tables age.
                async with AsyncExitStack() as stack:
                    kinds = [PGQueuer, Procrastinate] if batch == 1 and backlog <= SMALL else [PGQueuer]
                    peers = [await stack.enter_async_context(kind.installed(run)) for kind in kinds if options.peers]
                    for peer in peers:
                        await peer.add(backlog)
                    wait_until_idle()
                    subject = f"{database}, batch {batch}, backlog {backlog:,}"
                    await _compare(subject, workload, peers, backlog, batch, options.seconds)
            workload.check()


async def _compare(subject: str, ours: Workload, peers: list[Peer], backlog: int, batch: int, seconds: float) -> None:
    turns = {subject: await warmed_loop(ours, backlog, batch, seconds)}
    for peer in peers:
        await peer.tune(batch)
        turns[type(peer).__name__] = partial(peer.rate, batch, seconds / TURNS)
    rates = await take_turns(turns)
    await ours.stop_bots()
    report_turns(subject, our_rates := rates.pop(subject))
    for name, theirs in rates.items():
        report_turns(f"  {name}", theirs, f"ours {compared(our_rates, theirs, TARGET)}")
