import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from bench.cases.real import SETTINGS
from bench.client_bot import BARE, DEFAULT, WITH_CLAIM
from bench.machine import cpu_seconds, processes_of
from bench.run import Run
from bench.turns import TURNS, compared, report_turns
from bench.workload import Workload

# By the number of processes, the items in one turn.
ITEMS = {16: 480, 1: 100}


class Turn(NamedTuple):
    rate: float
    # Seconds of CPU for an item. The server's are without PostgreSQL's.
    bot_cpu: float
    server_cpu: float


async def client(run: Run) -> None:
    """Processes of the shipped client on the real queue, with and without `result_with_claim`"""
    for database in run.options.databases:
        with run.apart(f"client on {database}"), run.server(database) as server, ExitStack() as stack:
            workload = Workload(server, bots=max(ITEMS), **SETTINGS)
            command = [sys.executable, "-m", "bench.client_bot"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            bots = [
                stack.enter_context(subprocess.Popen(command, env=environment(workload, token), **pipes))
                for token in workload.tokens
            ]
            await timed(workload, 100, partial(_drain, workload, bots, DEFAULT))  # Warms them all up.
            for count, items in ITEMS.items():
                ways = [DEFAULT, WITH_CLAIM] if count > 1 else [DEFAULT, WITH_CLAIM, BARE]
                drains = {way: partial(_drain, workload, bots[:count], way) for way in ways}
                turns = {way: partial(timed, workload, items, drain) for way, drain in drains.items()}
                await compare(f"{database}, {count} at once", turns)
            workload.check()


def environment(workload: Workload, token: str) -> dict[str, str]:
    return os.environ | {"CONTROLROOM_URL": workload.server.url, "CONTROLROOM_TOKEN": token}


async def timed(workload: Workload, items: int, drain: Callable[[], tuple[float, float]]) -> Turn:
    """`drain` gives the seconds that it took, and its seconds of CPU."""
    await workload.add(items)
    processes, done = processes_of(workload.server), len(workload.completed)
    before = cpu_seconds(processes)
    seconds, cpu = drain()
    assert len(workload.completed) == done + items, "The bots left items"
    return Turn(items / seconds, cpu / items, (cpu_seconds(processes) - before) / items)


async def compare(subject: str, ways: dict[str, Callable[[], Awaitable[Turn]]]) -> None:
    """The ways take turns, and each rate is also given as a ratio to the default's."""
    turns: dict[str, list[Turn]] = {way: [] for way in ways}
    for way in [*ways] * TURNS:
        turns[way].append(await ways[way]())
    for way, own in turns.items():
        rates, bot, server = map(list, zip(*own, strict=True))
        cpu = (
            f"CPU an item: bot {statistics.median(bot) * 1000:.2f} ms, server {statistics.median(server) * 1000:.2f} ms"
        )
        ratio = "" if way == DEFAULT else compared(rates, [turn.rate for turn in turns[DEFAULT]])
        report_turns(f"{subject}, {way}", rates, f"{cpu}   {ratio}")


def _drain(workload: Workload, bots: list[subprocess.Popen[str]], way: str) -> tuple[float, float]:
    started, cpu = time.perf_counter(), 0.0
    for bot in bots:
        print(way, file=bot.stdin, flush=True)
    for bot in bots:
        assert bot.stdout
        worked, spent = json.loads(bot.stdout.readline())
        workload.completed += worked
        cpu += spent
    return time.perf_counter() - started, cpu
