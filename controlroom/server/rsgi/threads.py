"""The threads that run the application, and which requests may take them."""

import asyncio
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar
from wsgiref.types import WSGIEnvironment

from queues.api.core.middleware import bot_call

Result = TypeVar("Result")

# Each holds a database connection.
THREADS = 8
# Only bots' calls may take the last of them.
KEPT_FOR_BOTS = 2
# One may be waiting for the database's probe.
HEALTH_THREADS = 2


class Pool:
    """`ThreadPoolExecutor` with `run_in_executor` takes several times the processor time for each call."""

    def __init__(self, name: str, size: int) -> None:
        self._loop = asyncio.get_event_loop()
        self._calls: SimpleQueue[tuple[asyncio.Future[Any], Callable[[], Any]]] = SimpleQueue()
        for _ in range(size):
            threading.Thread(target=self._work, name=name, daemon=True).start()

    def run(self, call: Callable[[], Result]) -> asyncio.Future[Result]:
        future = self._loop.create_future()
        self._calls.put((future, call))
        return future

    def _work(self) -> None:
        while True:
            self._run_one(*self._calls.get())

    def _run_one(self, future: asyncio.Future[Any], call: Callable[[], Any]) -> None:
        try:
            self._loop.call_soon_threadsafe(future.set_result, call())
        except BaseException as error:
            self._loop.call_soon_threadsafe(future.set_exception, error)


class Threads:
    def __init__(self) -> None:
        self._requests = Pool("request", THREADS)
        self._health = Pool("health", HEALTH_THREADS)
        self._not_kept = asyncio.Semaphore(THREADS - KEPT_FOR_BOTS)

    async def run(self, environ: WSGIEnvironment, call: Callable[[], Result]) -> Result:
        path = environ["PATH_INFO"]
        if environ["REQUEST_METHOD"] == "POST" and bot_call(path):
            return await self._requests.run(call)
        # With a token, /readyz reads the whole status from the database.
        if path == "/healthz" or (path == "/readyz" and "HTTP_AUTHORIZATION" not in environ):
            return await self._health.run(call)
        async with self._not_kept:
            return await self._requests.run(call)
