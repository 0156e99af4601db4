"""What the processes under test use of the machine."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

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


class CpuMeter:
    """The CPU time of each part of a server and of what drives it, summed over the times that it is `measuring`."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.seconds: Counter[str] = Counter()

    @contextmanager
    def measuring(self) -> Iterator[None]:
        before, ours = self._read(), time.process_time()
        yield
        ours = time.process_time() - ours
        self.seconds.update(self._read() | {"load generator": ours})
        self.seconds.subtract(before)

    def microseconds_each(self, items: int) -> str:
        each = {part: 1e6 * seconds / items for part, seconds in self.seconds.items()}
        return ", ".join(f"{part} {spent:,.{1 if spent < 10 else 0}f}" for part, spent in each.items())

    def _read(self) -> dict[str, float]:
        processes = processes_of(self.server)
        web = [each for each in processes if _total([each], self._sockets_on_port)]
        parts = {"web": web, "background": [each for each in processes if each not in web]}
        if self.server.installation.postgresql:
            parts["PostgreSQL"] = postgresql_processes()
            parts["relay"] = [each for each in psutil.Process().children() if _total([each], _is_relay)]
        return {part: cpu_seconds(some) for part, some in parts.items() if some}

    def _sockets_on_port(self, process: psutil.Process) -> int:
        return sum(socket.laddr.port == self.server.port for socket in process.net_connections("tcp4"))


def _is_relay(process: psutil.Process) -> bool:
    return "bench.relay" in process.cmdline()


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
