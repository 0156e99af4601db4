import time
from contextlib import nullcontext
from functools import partial

from bench.peers.pgqueuer import PGQueuer
from bench.run import Run, at_least
from bench.turns import compared, report_turns, take_turns
from bench.workload import Workload

TARGET = partial(at_least, target=1, unit=" ×")


async def bulk_add(run: Run) -> None:
    """Two senders add 10,000 items a request: the median of three turns"""
    items = run.options.add_items
    for database in run.options.databases:
        with run.apart(f"add on {database}"), run.server(database) as server:
            workload = Workload(server, bots=0)
            async with PGQueuer.installed(run) if "pgqueuer" in run.options.peers else nullcontext() as peer:
                turns = {"ours": partial(_our_rate, workload, items)}
                if peer:
                    turns["theirs"] = partial(_their_rate, peer, items)
                rates = await take_turns(turns)
            report_turns(f"{database}, {items:,} items a turn", rates["ours"])
            if peer:
                report_turns("  PGQueuer", rates["theirs"], f"ours {compared(rates['ours'], rates['theirs'], TARGET)}")
            workload.check()


async def _our_rate(workload: Workload, items: int) -> float:
    requests = list(workload.requests_to_add(items))
    started = time.perf_counter()
    await workload.send(iter(requests))
    return items / (time.perf_counter() - started)


async def _their_rate(peer: PGQueuer, items: int) -> float:
    return items / await peer.add(items)
