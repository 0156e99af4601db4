from bench.pgqueuer_peer import pgqueuer
from bench.run import Run, report, wait_until_idle
from bench.workload import Workload

# Bots make this many requests, or empty a small backlog. Then the clock stops while it is topped up.
ROUND = 1_000


async def bot_loop(run: Run) -> None:
    """16 bots, each request completing one batch and claiming the next"""
    options = run.options
    peer = {batch: await best_of_pgqueuer(run, batch) for batch in options.batches if options.peers}
    for database in options.databases:
        first: dict[int, float] = {}
        for backlog in options.backlogs:
            with run.server(database) as server:
                workload = Workload(server)
                await workload.add(backlog)
                wait_until_idle()
                for batch in options.batches:
                    rate = await steady_rate(workload, min(ROUND * batch, backlog), batch, options.seconds)
                    report(
                        f"{database}, batch {batch}, backlog {backlog:,}",
                        rate,
                        {
                            "PGQueuer's best": peer.get(batch),
                            f"backlog {options.backlogs[0]:,}": first.get(batch),
                        },
                    )
                    first.setdefault(batch, rate)
                workload.check()


async def steady_rate(workload: Workload, round_size: int, batch: int, seconds: float) -> float:
    await workload.start_bots()
    # Not timed: it opens the server's connections, and leaves every bot with a batch to complete.
    warm_up = min(round_size, 200 * batch)
    await workload.work(warm_up, batch)
    await workload.add(warm_up)
    taken, before = 0.0, len(workload.completed)
    while taken < seconds:
        taken += await workload.work(round_size, batch)
        await workload.add(round_size)
    rate = (len(workload.completed) - before) / taken
    await workload.stop_bots()
    return rate


async def best_of_pgqueuer(run: Run, batch: int) -> float:
    rates = []
    for backlog in run.options.backlogs:
        async with pgqueuer(run) as peer:
            taken, done = 0.0, backlog
            while taken < run.options.seconds * 0.9:
                await peer.add(done)
                if done == backlog > 100_000:
                    wait_until_idle()
                seconds, done = await peer.work(batch, run.options.seconds)
                taken += seconds
            rates.append(len(peer.completed) / taken)
        report(f"PGQueuer, batch {batch}, backlog {backlog:,}", rates[-1])
    return max(rates)
