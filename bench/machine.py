"""What the processes under test use of the machine."""

import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from tests.live.server import Server

MB = 2**20


def processes_of(server: Server) -> list[psutil.Process]:
    return [server.process, *server.process.children(recursive=True)]


def postgresql_processes() -> list[psutil.Process]:
    ours = {process.pid for process in psutil.Process().children(recursive=True)}
    return [each for each in psutil.process_iter(["name"]) if each.pid in ours and each.info["name"] == "postgres"]


def resident_megabytes(server: Server) -> float:
    """RSS, which counts a shared page again in each process."""
    return _total(processes_of(server), lambda process: process.memory_info().rss) / MB


def proportional_megabytes(processes: list[psutil.Process]) -> float:
    """PSS, which divides a shared page among its processes. Only Linux has it."""
    return _total(processes, lambda process: getattr(process.memory_full_info(), "pss", float("nan"))) / MB


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """With that of their children that have ended."""
    return _total(processes, lambda process: sum(process.cpu_times()[:4]))


def reference_seconds() -> float:
    """The CPU time of a fixed piece of work, which shows how fast the machine is just now."""
    started = time.thread_time()
    sorted({str(number * 7919 % 10_007): number for number in range(20_000)})
    return time.thread_time() - started


def wait_until_idle(at_most_seconds: int = 60, quiet_seconds: float = 0.25) -> None:
    """A large load leaves vacuuming and indexing behind, which is not what the next figure is about."""
    for _look in range(int(at_most_seconds / quiet_seconds)):
        processes = psutil.Process().children(recursive=True)
        before = cpu_seconds(processes)
        time.sleep(quiet_seconds)
        if cpu_seconds(processes) - before < max(0.05, quiet_seconds / 12):
            return
    print(f"  (still busy after {at_most_seconds} s)")


def _total(processes: list[psutil.Process], measure: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += measure(process)
    return total
