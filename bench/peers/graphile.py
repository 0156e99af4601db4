"""Graphile Worker: two Node processes of 8 workers, which stay between turns so that they are warm."""

import asyncio
import os
import shutil
import subprocess
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import msgspec
import psycopg

from bench.items import in_parts, invoice
from bench.peers.peer import Part, Peer

PROCESSES, WORKERS = 2, 8
MANIFEST, SCRIPT = (Path(__file__).with_name(name) for name in ("package.json", "graphile.js"))
PACKAGES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "controlroom-bench"
ADD = """
    SELECT count(*) FROM graphile_worker.add_jobs(ARRAY(
        SELECT json_populate_recordset(NULL::graphile_worker.job_spec, %s::json)
    ))
"""


def install_packages() -> None:
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit("Graphile Worker needs Node.js and npm, which are not on PATH. Without them, use: --peers pgqueuer")
    installed = PACKAGES / "installed.json"
    if not installed.exists() or installed.read_bytes() != MANIFEST.read_bytes():
        print(f"  (installing Graphile Worker in {PACKAGES})")
        PACKAGES.mkdir(parents=True, exist_ok=True)
        shutil.copy(MANIFEST, PACKAGES)
        quietly = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", *quietly], cwd=PACKAGES, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(MANIFEST, installed)


class GraphileWorker(Peer):
    name = "Graphile Worker"
    _added = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        install_packages()
        processes, workers = (1, 1) if self.alone else (PROCESSES, WORKERS)
        async with AsyncExitStack() as stack:
            # One after the other, since the first makes the tables.
            self._nodes = [await stack.enter_async_context(self._node(workers)) for _ in range(processes)]
            yield

    @asynccontextmanager
    async def _node(self, workers: int) -> AsyncIterator[Process]:
        command = ["node", str(SCRIPT), self.url, str(workers), str(self.batch)]
        env = os.environ | {"NODE_PATH": str(PACKAGES / "node_modules"), "NO_LOG_SUCCESS": "1"}
        node = await asyncio.create_subprocess_exec(*command, env=env, stdin=PIPE, stdout=PIPE, limit=2**26)
        try:
            await _answer(node)
            yield node
        finally:
            node.stdin.close()
            await node.wait()

    async def add(self, count: int) -> float:
        started = time.perf_counter()
        with psycopg.connect(self.url, autocommit=True) as connection:
            for size in in_parts(count):
                jobs = (b'{"identifier":"invoice","payload":%b}' % invoice(number) for number in range(size))
                connection.execute(ADD, [(b"[%b]" % b",".join(jobs)).decode()])
        self._added += count
        return time.perf_counter() - started

    async def work(self, seconds: float) -> list[Part]:
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute("ANALYZE graphile_worker._private_jobs")
        for node in self._nodes:
            node.stdin.write(b"%f\n" % seconds)
        return [msgspec.json.decode(await _answer(node), type=Part) for node in self._nodes]

    async def warm_up(self) -> None:
        await self.rate(0.5)

    async def count_completed(self) -> int:
        """It deletes a job that is done."""
        with psycopg.connect(self.url) as connection:
            return self._added - connection.execute("SELECT count(*) FROM graphile_worker.jobs").fetchone()[0]


async def _answer(node: Process) -> bytes:
    line = await node.stdout.readline()
    assert line, "Graphile Worker ended"
    return line
