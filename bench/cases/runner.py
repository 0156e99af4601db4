import re
import subprocess
import sys
import time
from functools import partial

import psutil

from bench.cases.client import compare, environment, timed
from bench.cases.real import SETTINGS
from bench.client_bot import DEFAULT, WITH_CLAIM
from bench.run import Run
from bench.workload import Workload

# By the number of slots, the items in one turn.
ITEMS = {16: 128, 1: 50}
# Python's own start would drown the figure in its noise. This one prints a line, so each item has a log to send.
PROGRAM = ["hostname"]
OPTIONS = {DEFAULT: [], WITH_CLAIM: ["--result-with-claim"]}


async def runner(run: Run) -> None:
    """`controlroom-bot run` on the real queue, with and without `--result-with-claim`"""
    for database in run.options.databases:
        with run.apart(f"runner on {database}"), run.server(database) as server:
            workload = Workload(server, bots=1, **SETTINGS)
            await timed(workload, 30, partial(_run, workload, []))  # Warms the server up.
            start = min(_run(workload, []) for _try in range(2))
            for slots, items in ITEMS.items():
                drains = {
                    way: partial(_run, workload, ["--parallel", str(slots), *options], start)
                    for way, options in OPTIONS.items()
                }
                turns = {way: partial(timed, workload, items, drain) for way, drain in drains.items()}
                await compare(f"{database}, {slots} at once", turns)
            workload.check()


def _run(workload: Workload, options: list[str], less: tuple[float, float] = (0, 0)) -> tuple[float, float]:
    """Its seconds and its seconds of CPU, with the programs', `less` those of a run on an empty queue."""
    command = [sys.executable, "-m", "controlroom_client", "run", "--queue", "Invoices", *options, "--", *PROGRAM]
    started, cpu = time.perf_counter(), _cpu_of_ended_children()
    settings = environment(workload, workload.tokens[0])
    said = subprocess.run(command, env=settings, check=True, capture_output=True, text=True).stderr
    seconds, cpu = time.perf_counter() - started, _cpu_of_ended_children() - cpu
    workload.completed += map(int, re.findall(r"#(\d+): completed", said))
    return seconds - less[0], cpu - less[1]


def _cpu_of_ended_children() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system
