"""A queue on a real server, with bots that work it and a record of what they were told."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing

import httpx
import msgspec

from bench.connection import Connection
from bench.items import in_parts, invoice
from tests.live.server import Server

SENDERS = 2


class Claimed(msgspec.Struct):
    id: int
    key: str
    lease: str


class Settled(msgspec.Struct):
    ok: bool


class ClaimReply(msgspec.Struct):
    items: list[Claimed]
    results: list[Settled]
    retry_after: int | None


decode_claim = msgspec.json.Decoder(ClaimReply).decode


def new_bots(api: httpx.Client, prefix: str, count: int) -> dict[str, str]:
    """Their tokens, by name."""
    names = (f"{prefix}-bot-{number}" for number in range(count))
    return {name: api.post("/bots", json={"name": name}).raise_for_status().json()["token"] for name in names}


class Workload:
    def __init__(
        self,
        server: Server,
        *,
        bots: int | dict[str, str] = 16,
        name: str = "Invoices",
        api: httpx.Client | None = None,
        **settings: object,
    ) -> None:
        """`bots` is how many to make, or the result of `new_bots`."""
        self.server, self.api, self.path = server, api or server.api(), f"/queues/{name}"
        accounts = new_bots(self.api, name, bots) if isinstance(bots, int) else bots
        self.tokens = list(accounts.values())
        queue = {"name": name, "key_field": "Invoice", "consumers": {"accounts": list(accounts)}}
        self.api.post("/queues", json=queue | settings).raise_for_status()
        self.bots: list[Bot] = []
        self.added = self.claimed = 0
        self.completed: list[int] = []
        # By state, the items that a case has put out of the bots' reach.
        self.set_aside: Counter[str] = Counter()

    def requests_to_add(self, count: int, more: Callable[[int], bytes] = lambda _number: b"") -> Iterator[bytes]:
        """`more` gives an item's other members, each after a comma."""
        for size in in_parts(count):
            numbers = range(self.added, self.added + size)
            self.added += size
            yield b'{"items":[%b]}' % b",".join(b'{"data":%b%b}' % (invoice(each), more(each)) for each in numbers)

    async def send(self, requests: Iterator[bytes]) -> None:
        async def sender() -> None:
            token = self.server.installation.admin_token
            with closing(await Connection.open(self.server.port, token)) as connection:
                for body in requests:
                    await connection.post(f"{self.path}/items", body)

        await asyncio.gather(*(sender() for _ in range(SENDERS)))

    async def add(self, count: int) -> None:
        await self.send(self.requests_to_add(count))

    async def start_bots(self) -> None:
        self.bots = [Bot(self, await Connection.open(self.server.port, token)) for token in self.tokens]

    async def work(self, count: int, batch: int) -> float:
        """The seconds that the bots take to claim `count` items. Each keeps its last batch for next time."""
        return await self.share(count // batch, lambda bot: bot.complete_and_claim(batch))

    async def rate(self, round_size: int, work: Callable[[int], Awaitable[float]], seconds: float) -> float:
        """Items a second, over as many rounds of `work` as fill `seconds`. The clock stops for each top-up."""
        taken, before = 0.0, len(self.completed)
        while taken < seconds:
            claimed = self.claimed
            taken += await work(round_size)
            await self.add(self.claimed - claimed)
        return (len(self.completed) - before) / taken

    async def share(
        self, steps: int, step: Callable[["Bot"], Awaitable[object]], bots: int | None = None, seconds: float = math.inf
    ) -> float:
        """The seconds that the bots, or the first few, take for so many steps between them, or about `seconds`."""
        turns = iter(range(steps))

        async def take_turns(bot: Bot) -> None:
            for _ in turns:
                await step(bot)
                if time.perf_counter() - started > seconds:
                    return

        started = time.perf_counter()
        await asyncio.gather(*map(take_turns, self.bots[:bots]))
        return time.perf_counter() - started

    async def stop_bots(self) -> None:
        for bot in self.bots:
            await bot.complete_and_claim(0)
            bot.connection.close()

    def check(self) -> None:
        assert len(set(self.completed)) == len(self.completed), "An item was handed out twice"
        counts = self.api.get(self.path).raise_for_status().json()["counts"]
        expected = self.set_aside + Counter(completed=len(self.completed))
        expected["pending"] += self.added - expected.total()
        assert counts == dict.fromkeys(counts, 0) | expected, (counts, expected)


class Bot:
    def __init__(self, workload: Workload, connection: Connection) -> None:
        self.workload, self.connection = workload, connection
        self.held: list[Claimed] = []

    async def complete_and_claim(self, count: int, **wanted: str) -> ClaimReply:
        results = [{"lease": item.lease, "outcome": "completed"} for item in self.held]
        body = msgspec.json.encode({"results": results, "count": count, **wanted})
        reply = decode_claim(await self.connection.post(f"{self.workload.path}/claim", body))
        assert sum(result.ok for result in reply.results) == len(results), "A result was refused"
        self.workload.completed += [item.id for item in self.held]
        self.held = reply.items
        self.workload.claimed += len(reply.items)
        return reply

    async def claim_then_complete(self, *, keyed: bool = False) -> None:
        (item,) = decode_claim(await self.connection.post(f"{self.workload.path}/claim", b"{}", keyed=keyed)).items
        self.workload.claimed += 1
        await self.connection.post(f"/leases/{item.lease}/complete", b"{}")
        self.workload.completed.append(item.id)
