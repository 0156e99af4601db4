import asyncio
import random
import statistics
import time
from contextlib import closing

from bench.cases.idle import many_open_files
from bench.connection import Connection
from bench.machine import cpu_seconds, postgresql_processes, processes_of, wait_until_idle
from bench.run import Run, under
from bench.workload import Bot, Workload, decode_claim, new_bots
from controlroom_client.loop.work_listener import WAIT_SECONDS
from tests.live.server import Server

ITEMS_A_SECOND = 10
# For the server to take in all the bots' first requests.
SETTLE_SECONDS = 5


async def waiting(run: Run) -> None:
    """Bots that wait for work, each with its own account and connection: their idle cost, and an item's pickup"""
    bots = run.options.idle_bots
    for database in run.options.databases:
        with run.apart(f"waiting on {database}"), run.server(database) as server, many_open_files():
            accounts = new_bots(server.api(), "Waiting", bots)
            for queues in (1, bots // 2):
                print(f"  {database}, {bots:,} bots on {queues} queues")
                await _measure(server, _queues(server, queues, accounts), run.options.seconds)


def _queues(server: Server, count: int, accounts: dict[str, str]) -> list[Workload]:
    api, pairs = server.api(), list(accounts.items())
    return [Workload(server, bots=dict(pairs[n::count]), name=f"Q{count}-{n}", api=api) for n in range(count)]


async def _measure(server: Server, queues: list[Workload], seconds: float) -> None:
    for workload in queues:
        await workload.start_bots()
    bots = [bot for workload in queues for bot in workload.bots]
    # Not timed: each token's and each queue's first use.
    await asyncio.gather(*(bot.complete_and_claim(1) for bot in bots))
    wait_until_idle()
    if len(queues) > 1:
        # The first round of housekeeping sums the figures of each new queue, which is no cost of waiting.
        await asyncio.sleep(12 * seconds)
    without_bots = await _share_of_a_core(server, 3 * seconds)
    crowd = Crowd(bots)
    await crowd.begin()
    # By default a whole wait, in which every bot renews once and the listeners do all their periodic work.
    cost = 100 * (await _share_of_a_core(server, WAIT_SECONDS * seconds / 5) - without_bots)
    print(f"    idle, above the server's own {100 * without_bots:.1f}%: {cost:4.1f}% of a core   {under(cost, 5, '%')}")
    for crowd.peeks, subject in ((False, "a waiting claim"), (True, "a peek, then a claim")):
        if crowd.peeks:
            await crowd.leave()
            await crowd.begin()
        times = await crowd.pickups(server, queues, int(3 * ITEMS_A_SECOND * seconds))
        centiles = statistics.quantiles(times, n=100, method="inclusive")
        p50, p99 = centiles[49], centiles[98]
        figures = f"p50 {p50:5.1f} ms {under(p50, 25, ' ms')}   p99 {p99:5.1f} ms {under(p99, 100, ' ms')}"
        print(f"    {subject:<22}{figures}")
    await crowd.leave()
    for workload in queues:
        workload.check()


async def _share_of_a_core(server: Server, seconds: float) -> float:
    before = cpu_seconds(processes_of(server) + postgresql_processes())
    await asyncio.sleep(seconds)
    return (cpu_seconds(processes_of(server) + postgresql_processes()) - before) / seconds


class Crowd:
    def __init__(self, bots: list[Bot]) -> None:
        self.peeks, self._bots = False, bots
        self._tasks: dict[Bot, asyncio.Task[None]] = {}
        self._picked_at: asyncio.Queue[float] = asyncio.Queue()
        self._random = random.Random(0)

    async def begin(self) -> None:
        """Their first waits end evenly over the next whole wait, as on a site that has run for a while."""
        for number, bot in enumerate(self._random.sample(self._bots, len(self._bots))):
            self._tasks[bot] = asyncio.create_task(
                self._work(bot, SETTLE_SECONDS + WAIT_SECONDS * number / len(self._bots))
            )
        await asyncio.sleep(SETTLE_SECONDS)

    async def leave(self) -> None:
        for bot, task in self._tasks.items():
            assert task.cancel(), task.exception()
            bot.connection.close()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        self._tasks.clear()

    async def pickups(self, server: Server, queues: list[Workload], count: int) -> list[float]:
        """Milliseconds from the reply to an add until a bot has the item."""
        times = []
        with closing(await Connection.open(server.port, server.installation.admin_token)) as producer:
            for _ in range(count):
                workload = self._random.choice(queues)
                await producer.post(f"{workload.path}/items", next(workload.requests_to_add(1)))
                added_at = time.perf_counter()
                times.append(1000 * (await asyncio.wait_for(self._picked_at.get(), 30) - added_at))
                await asyncio.sleep(self._random.uniform(0.5, 1.5) / ITEMS_A_SECOND)
        # The last result may still be on its way.
        await asyncio.sleep(1)
        return times

    async def _work(self, bot: Bot, wait: float) -> None:
        path = f"{bot.workload.path}/claim"
        while True:
            body = b'{"wait":%g,"peek":%b}' % (wait, b"true" if self.peeks else b"false")
            reply, wait = decode_claim(await bot.connection.post(path, body)), WAIT_SECONDS
            if self.peeks and reply.retry_after is None:
                reply = await bot.complete_and_claim(1)
            if reply.items:
                self._picked_at.put_nowait(time.perf_counter())
                bot.held = reply.items
                await bot.complete_and_claim(0)
