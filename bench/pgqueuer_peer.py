"""PGQueuer at its best: two processes on asyncpg and uvloop, with no HTTP, no rights and empty jobs."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from multiprocessing import get_context
from typing import Any

import asyncpg
import uvloop
from pgqueuer import Job, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode

from bench.items import in_parts, invoice
from bench.run import Run

PROCESSES = 2
# When a process began and ended its part, and the jobs that it handled.
Part = tuple[float, float, list[int]]


class PGQueuer:
    def __init__(self, url: str, processes: ProcessPoolExecutor) -> None:
        self.url, self.processes = url, processes
        self.completed: list[int] = []

    async def add(self, count: int) -> float:
        """The seconds that it took."""
        return (await self._in_each_process(_add, count // PROCESSES))[0]

    async def work(self, batch: int, seconds: float) -> tuple[float, int]:
        """Until the queue is empty, or for `seconds`. Returns the seconds taken and the jobs done."""
        taken, jobs = await self._in_each_process(_work, batch, seconds)
        self.completed += jobs
        return taken, len(jobs)

    async def check(self) -> None:
        async with asyncpg.create_pool(self.url, min_size=1) as pool:
            logged = await pool.fetchval("SELECT count(*) FROM pgqueuer_log WHERE status = 'successful'")
        assert logged == len(self.completed) == len(set(self.completed))

    async def _in_each_process(self, job: Callable[..., Any], *arguments: float) -> tuple[float, list[int]]:
        loop = asyncio.get_running_loop()
        parts = await asyncio.gather(
            *(loop.run_in_executor(self.processes, _run, job, self.url, *arguments) for _ in range(PROCESSES))
        )
        began, ended, jobs = zip(*(part for part in parts if part[2]), strict=True)
        return max(ended) - min(began), [job for some in jobs for job in some]


@asynccontextmanager
async def pgqueuer(run: Run) -> AsyncIterator[PGQueuer]:
    context = get_context("spawn")
    together = context.Barrier(PROCESSES)
    with (
        run.installation("postgresql") as place,
        ProcessPoolExecutor(PROCESSES, context, _keep_barrier, (together,)) as processes,
    ):
        url = place.env["CONTROLROOM_DATABASE_URL"]
        async with asyncpg.create_pool(url, min_size=1) as pool:
            await Queries.from_asyncpg_pool(pool).install()
            await Queries.from_asyncpg_pool(pool).optimize_autovacuum()
        peer = PGQueuer(url, processes)
        yield peer
        await peer.check()


_together: Any = None


def _keep_barrier(barrier: Any) -> None:
    global _together
    _together = barrier


def _run(job: Callable[..., Coroutine[Any, Any, Part]], url: str, *arguments: float) -> Part:
    async def connected() -> Part:
        # One connection is quicker than a pool.
        connection = await asyncpg.connect(url)
        try:
            return await job(Queries.from_asyncpg_connection(connection), *arguments)
        finally:
            await connection.close()

    return uvloop.run(connected())


async def _add(queries: Queries, count: int) -> Part:
    requests: list[list[bytes | None]] = [list(map(invoice, range(size))) for size in in_parts(count)]
    jobs: list[int] = []
    _together.wait()
    began = time.time()
    for payloads in requests:
        jobs += await queries.enqueue(["invoice"] * len(payloads), payloads, [0] * len(payloads))
    return began, time.time(), jobs


async def _work(queries: Queries, batch: int, seconds: float) -> Part:
    manager = QueueManager(queries)
    jobs: list[int] = []
    began = ended = 0.0

    # From its first job to its last: its start, its last write and its stop are not counted against it.
    @manager.entrypoint("invoice")
    async def invoice(job: Job) -> None:
        nonlocal began, ended
        ended = time.time()
        began = began or ended
        jobs.append(job.id)

    await queries.driver.execute("ANALYZE pgqueuer")
    _together.wait()
    asyncio.get_running_loop().call_later(seconds, manager.shutdown.set)
    await manager.run(batch_size=batch, mode=QueueExecutionMode.drain)
    return began, ended, jobs
