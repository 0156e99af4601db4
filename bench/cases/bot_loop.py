import statistics
from contextlib import nullcontext

from bench.pgqueuer_peer import PGQueuer, pgqueuer
from bench.run import Run, report, wait_until_idle
from bench.workload import Workload

# A shared machine's speed drifts from minute to minute, so the two systems take turns, and each turn has a ratio.
TURNS = 3
# Bots make this many requests, or empty a small backlog. Then the clock stops while it is topped up.
ROUND = 500


async def bot_loop(run: Run) -> None:
    """16 bots, each request completing one batch and claiming the next: the median of three turns"""
    options = run.options
    for backlog in options.backlogs:
        async with pgqueuer(run) if options.peers else nullcontext() as peer:
            if peer:
                await peer.add(backlog)
            for database in options.databases:
                with run.server(database) as server:
                    workload = Workload(server)
                    await workload.add(backlog)
                    wait_until_idle()
                    for batch in options.batches:
                        ours, theirs = await take_turns(workload, peer, backlog, batch, options.seconds / TURNS)
                        report(f"{database}, batch {batch}, backlog {backlog:,}", statistics.median(ours))
                        if theirs:
                            ratios = sorted(one / other for one, other in zip(ours, theirs, strict=True))
                            report("  PGQueuer", statistics.median(theirs))
                            print(f"    ratios: {', '.join(f'{ratio:.2f}' for ratio in ratios)}", flush=True)
                    workload.check()


async def take_turns(
    workload: Workload, peer: PGQueuer | None, backlog: int, batch: int, seconds: float
) -> tuple[list[float], list[float]]:
    await workload.start_bots()
    # Not timed: it opens the server's connections, and leaves every bot with a batch to complete.
    warm_up = min(backlog, 200 * batch)
    await workload.work(warm_up, batch)
    await workload.add(warm_up)
    ours, theirs = [], []
    for _turn in range(TURNS):
        if peer:
            theirs.append(await rate_of_pgqueuer(peer, batch, seconds))
            wait_until_idle()
        ours.append(await our_rate(workload, min(ROUND * batch, backlog), batch, seconds))
        wait_until_idle()
    await workload.stop_bots()
    return ours, theirs


async def our_rate(workload: Workload, round_size: int, batch: int, seconds: float) -> float:
    taken, before = 0.0, len(workload.completed)
    while taken < seconds:
        taken += await workload.work(round_size, batch)
        await workload.add(round_size)
    return (len(workload.completed) - before) / taken


async def rate_of_pgqueuer(peer: PGQueuer, batch: int, seconds: float) -> float:
    taken, finished = 0.0, 0
    while taken < seconds * 0.9:
        # With less time, PGQueuer may be stopped before its first job.
        spent, done = await peer.work(batch, max(seconds, 1))
        taken, finished = taken + spent, finished + done
        await peer.add(done)
    return finished / taken
