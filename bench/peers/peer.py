"""What the peers have in common: a database, a way to be timed, and a check that each job ran once."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Self

from bench.run import Run

# When a process began and ended its part, and the jobs that it handled.
Part = tuple[float, float, list[int]]


class Peer(ABC):
    name: str

    def __init__(self, run: Run, url: str, batch: int, *, alone: bool) -> None:
        self.run, self.url, self.batch, self.alone = run, url, batch, alone
        self._completed: list[int] = []

    @classmethod
    @asynccontextmanager
    async def installed(cls, run: Run, batch: int = 1, *, alone: bool = False) -> AsyncIterator[Self]:
        """In a new database. `alone` gives it one worker."""
        with run.installation("postgresql") as place:
            peer = cls(run, place.env["CONTROLROOM_DATABASE_URL"], batch, alone=alone)
            async with peer.running():
                yield peer
            counts = await peer.count_completed(), len(peer._completed), len(set(peer._completed))
            assert len(set(counts)) == 1, f"{cls.name}'s jobs as recorded, run and distinct: {counts}"

    @abstractmethod
    def running(self) -> AbstractAsyncContextManager[None]:
        """Makes its tables, and keeps its processes."""

    @abstractmethod
    async def add(self, count: int) -> float:
        """The seconds that it took."""

    @abstractmethod
    async def work(self, seconds: float) -> list[Part]:
        """Until the queue is empty, or for `seconds`.

        A part lasts from its first job to its last: the start, the last write and the stop are not counted against it.
        """

    @abstractmethod
    async def warm_up(self) -> None: ...

    @abstractmethod
    async def count_completed(self) -> int:
        """By its database."""

    async def rate(self, seconds: float) -> float:
        """Jobs a second. The clock stops for each top-up."""
        taken, finished = 0.0, 0
        while taken < seconds * 0.8:
            spent, jobs = combined(await self.work(max(seconds - taken, seconds / 2)))
            taken, finished = taken + spent, finished + len(jobs)
            self._completed += jobs
            await self.add(len(jobs))
        return finished / taken


def combined(parts: Iterable[Part]) -> tuple[float, list[int]]:
    """The seconds from the first job to the last, and all the jobs."""
    began, ended, jobs = zip(*(part for part in parts if part[2]), strict=True)
    return max(ended) - min(began), [job for some in jobs for job in some]
