import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psycopg

from bench.cases.upgrade_inside import LARGE, NAMES
from bench.machine import cpu_seconds, postgresql_processes, processes_of
from bench.run import Run, under
from tests.live.installation import Installation
from tests.live.processes import wait_for
from tests.live.server import Server
from tests.live.services import PostgreSQL

TOKEN = json.loads((Path(__file__).parents[2] / "tests/upgrade/0.1.0/facts.json").read_text())["tokens"]["bot-1"]
QUEUE = f"/queues/{NAMES[LARGE]}"
STOPPED_SECONDS = 60
# Each gives a row while that background work has more to do.
BACKGROUND = {
    "taking keys again": f"SELECT 1 FROM queues_flow WHERE queue_id >= {LARGE} AND memory LIKE '%rekey_from%'",
    "counting late items": "SELECT 1 FROM queues_throughputbackfill",
    "giving follow-ups their batches": "SELECT 1 FROM queues_batchbackfill LIMIT 1",
    "giving failures their kinds": "SELECT 1 FROM queues_failurekindbackfill",
    "summing times": f"""
        SELECT 1 FROM queues_flow flow WHERE queue_id = {LARGE} AND EXISTS (
            SELECT 1 FROM queues_finisheditem WHERE queue_id = {LARGE} AND state = 'completed'
                AND updated_at > flow.summed_until AND updated_at < {{began}}
        )
    """,
}


async def upgrade(run: Run) -> None:
    """From 0.1.0, half finished: how long bots cannot work, and how they fare during the background work"""
    options = run.options
    with nullcontext(options.upgrade_data) if options.upgrade_data else TemporaryDirectory(prefix="bench-") as folder:
        for database in options.databases:
            with run.apart(f"upgrade on {database}"):
                print(f"  {database}, {options.scale_items:,} items")
                kept = Path(folder, f"{database}-{options.scale_items}")
                if not kept.exists():
                    _load(database, options.scale_items, kept)
                with _installation(database, kept) as installation:
                    _measure(run, installation)


@contextmanager
def _installation(database: str, kept: Path | None = None) -> Iterator[Installation]:
    """A copy of the one that is kept, or an empty one. PostgreSQL's files are in its folder."""
    with TemporaryDirectory(prefix="bench-") as folder:
        made = Installation(folder, postgresql="")
        if kept:
            shutil.copytree(kept / "data", made.data_dir)
        made.data_dir.mkdir(exist_ok=True)
        made.cluster = PostgreSQL() if database == "postgresql" else None
        if made.cluster:
            made.env["CONTROLROOM_DATABASE_URL"] = made.cluster.url
            if kept:
                _replace_cluster(made.cluster.folder / "data", kept / "cluster")
        with made.cluster or nullcontext():
            yield made


def _replace_cluster(cluster: Path, kept: Path) -> None:
    owner = cluster.owner()
    shutil.rmtree(cluster)
    shutil.copytree(kept, cluster)
    for path in (cluster, *cluster.rglob("*")):
        shutil.chown(path, owner)


def _load(database: str, items: int, kept: Path) -> None:
    draft = kept.with_suffix(".partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    with _installation(database) as made:
        env = made.env | {"DJANGO_SETTINGS_MODULE": "controlroom.settings"}
        subprocess.run([sys.executable, "-m", "bench.cases.upgrade_inside", str(items)], env=env, check=True)
        shutil.move(made.data_dir, draft / "data")
        if made.cluster:
            _query(made, "CHECKPOINT")
            made.cluster.stop()
            shutil.move(made.cluster.folder / "data", draft / "cluster")
    draft.rename(kept)


def _query(installation: Installation, sql: str) -> list[tuple]:
    url, file = installation.env.get("CONTROLROOM_DATABASE_URL"), installation.data_dir / "controlroom.sqlite3"
    with closing(psycopg.connect(url) if url else sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []


def _counts(installation: Installation) -> Counter[str]:
    counted = "SELECT state, count(*) FROM queues_{} WHERE queue_id = {} GROUP BY state"
    tables = ("openitem", "finisheditem")
    return Counter(dict(row for table in tables for row in _query(installation, counted.format(table, LARGE))))


def _work(api: httpx.Client) -> float:
    """Claims an item and completes it. Returns the seconds of the slower call."""
    claimed = api.post(f"{QUEUE}/claim").raise_for_status()
    completed = api.post(f"/leases/{claimed.json()['items'][0]['lease']}/complete").raise_for_status()
    return max(claimed.elapsed, completed.elapsed).total_seconds()


def _measure(run: Run, installation: Installation) -> None:
    before = _counts(installation)
    # Or the upgrade would wait for the disk to take the copy.
    os.sync()
    server = Server(installation, *run.serve_options)
    cpu_before = cpu_seconds(postgresql_processes())
    began, started = int(time.time() * 1_000_000), time.perf_counter()
    server.launch()
    wait_for(lambda: server.process.poll() is not None or server.is_ready(), 3_600)
    assert server.process.poll() is None, server.log[-5000:]
    with server:
        api = server.api(TOKEN)
        _work(api)
        stopped = time.perf_counter() - started
        print(f"    {'first claim and completion':<46}{stopped:>9.1f} s    {under(stopped, STOPPED_SECONDS, ' s')}")
        cpu = cpu_seconds(processes_of(server) + postgresql_processes()) - cpu_before
        print(f"    {'CPU time until then':<46}{cpu:>9.1f} s")
        _check_keys(api)
        left = {name: partial(_query, installation, sql.format(began=began)) for name, sql in BACKGROUND.items()}
        # A small database has been backed up already.
        if "Copying the database" in server.log:
            left["the backup"] = lambda: "before the upgrade is written" not in server.log
        times = []
        while left and time.perf_counter() - started < stopped + 60 * run.options.minutes:
            for _item in range(20):
                times.append(_work(api))
                time.sleep(0.05)
            for name in [name for name, goes_on in left.items() if not goes_on()]:
                print(f"    {f'{name} ends after':<46}{time.perf_counter() - started:>9.0f} s")
                del left[name]
        if left:
            print(f"    still going on after {run.options.minutes:g} minutes: {', '.join(left)}")
        for name, seconds in (("median", sorted(times)[len(times) // 2]), ("slowest", max(times))):
            print(f"    {f'{name} call of a bot meanwhile':<46}{seconds * 1000:>9,.0f} ms")
        _check_keys(api)
        before.update(completed=len(times) + 1, pending=-len(times) - 1)
        shown = +Counter(api.get(QUEUE).raise_for_status().json()["counts"])
        assert shown == _counts(installation) == before, (shown, before)


def _check_keys(api: httpx.Client) -> None:
    """Of a finished item, of one that 0.1.0 spelled otherwise, and of one that is gone."""
    items = [{"data": {"Name": key}} for key in ("INV-2", "INV 1", "OLD-1")]
    assert api.post(f"{QUEUE}/items", json={"items": items}).raise_for_status().json()["added"] == 0
