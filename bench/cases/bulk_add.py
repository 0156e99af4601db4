import time

from bench.pgqueuer_peer import pgqueuer
from bench.run import Run, report
from bench.workload import Workload

ITEMS = 100_000


async def bulk_add(run: Run) -> None:
    """100,000 items added by two senders, 10,000 a request"""
    peer_rate = None
    if run.options.peers:
        async with pgqueuer(run) as peer:
            peer_rate = ITEMS / await peer.add(ITEMS)
        report("PGQueuer", peer_rate)
    for database in run.options.databases:
        with run.server(database) as server:
            workload = Workload(server, bots=0)
            requests = list(workload.requests_to_add(ITEMS))
            started = time.perf_counter()
            await workload.send(iter(requests))
            report(database, ITEMS / (time.perf_counter() - started), {"PGQueuer": peer_rate})
            workload.check()
