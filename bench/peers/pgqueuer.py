"""PGQueuer on asyncpg and uvloop, with its own vacuum settings and no statistics."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from datetime import timedelta
from multiprocessing import get_context
from multiprocessing.synchronize import Barrier
from typing import Any

import asyncpg
import uvloop
from pgqueuer import Job, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode

from bench.items import in_parts, invoice
from bench.peers.peer import Part, Peer, combined

SENDERS = 2
Task = Callable[..., Coroutine[Any, Any, Part]]


class PGQueuer(Peer):
    name = "PGQueuer"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with _connected(self.url) as queries:
            await queries.install()
            await queries.optimize_autovacuum()
        self._choices = [1] if self.alone else self.run.options.peer_processes
        self._processes, context = self._choices[0], get_context("spawn")
        barriers = {processes: context.Barrier(processes, timeout=60) for processes in (SENDERS, *self._choices)}
        with ProcessPoolExecutor(max(barriers), context, _keep_barriers, (barriers,)) as self._pool:
            yield

    async def add(self, count: int) -> float:
        return combined(await self._in_processes(SENDERS, _add, -(-count // SENDERS)))[0]

    async def work(self, seconds: float) -> list[Part]:
        async with _connected(self.url) as queries:
            await queries.driver.execute("ANALYZE pgqueuer")
        return await self._in_processes(self._processes, _work, self.batch, seconds)

    async def warm_up(self) -> None:
        """Finds the number of processes that suits this batch on this machine."""
        if len(self._choices) > 1:
            rates = {}
            for processes in self._choices:
                self._processes = processes
                rates[processes] = await self.rate(0.5)
            self._processes = max(rates, key=rates.__getitem__)
            tried = ", ".join(f"{rate:,.0f}/s with {processes}" for processes, rate in rates.items())
            print(f"  (PGQueuer's processes at batch {self.batch}: {tried})")

    async def count_completed(self) -> int:
        async with _connected(self.url) as queries:
            (row,) = await queries.driver.fetch("SELECT count(*) FROM pgqueuer_log WHERE status = 'successful'")
        return row["count"]

    async def _in_processes(self, processes: int, task: Task, *arguments: float) -> list[Part]:
        """`task` is given the database's URL, a barrier to wait at when it is ready, and `arguments`."""
        loop = asyncio.get_running_loop()
        return await asyncio.gather(
            *(loop.run_in_executor(self._pool, _run, task, self.url, processes, *arguments) for _ in range(processes))
        )


_barriers: dict[int, Barrier] = {}


def _keep_barriers(barriers: dict[int, Barrier]) -> None:
    _barriers.update(barriers)


def _run(task: Task, url: str, processes: int, *arguments: float) -> Part:
    return uvloop.run(task(url, _barriers[processes], *arguments))


@asynccontextmanager
async def _connected(url: str) -> AsyncIterator[Queries]:
    # One connection is quicker than a pool.
    connection = await asyncpg.connect(url)
    try:
        yield Queries.from_asyncpg_connection(connection)
    finally:
        await connection.close()


async def _add(url: str, together: Barrier, count: int) -> Part:
    requests: list[list[bytes | None]] = [list(map(invoice, range(size))) for size in in_parts(count)]
    jobs: list[int] = []
    async with _connected(url) as queries:
        together.wait()
        began = time.time()
        for payloads in requests:
            jobs += await queries.enqueue(["invoice"] * len(payloads), payloads, [0] * len(payloads))
        return began, time.time(), jobs


async def _work(url: str, together: Barrier, batch: int, seconds: float) -> Part:
    jobs: list[int] = []
    began = ended = 0.0
    async with _connected(url) as queries:
        manager = QueueManager(queries)

        @manager.entrypoint("invoice")
        async def invoice(job: Job) -> None:
            nonlocal began, ended
            ended = time.time()
            if not began:
                began = ended
                asyncio.get_running_loop().call_later(seconds, manager.shutdown.set)
            jobs.append(job.id)

        together.wait()
        await manager.run(
            batch_size=batch,
            mode=QueueExecutionMode.drain,
            dequeue_timeout=timedelta(seconds=0.1),
            log_aggregation_interval=timedelta(0),
        )
    return began, ended, jobs
