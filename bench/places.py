"""Where a database is: on this machine, 1 ms away, or on a disk whose commit takes 5 ms."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.relay import Relay
from bench.run import Run
from tests.live.services import PostgreSQL

SYNC_MS = 5


def near(run: Run) -> AbstractContextManager[Run]:
    return nullcontext(run)


@contextmanager
def far(run: Run) -> Iterator[Run]:
    with Relay(run.postgresql) as relay:
        yield replace(run, postgresql=relay.url)


@contextmanager
def slow_disk(run: Run) -> Iterator[Run]:
    """Servers, and a PostgreSQL of their own, with slow_disk.c preloaded."""
    if sys.platform != "linux" or not shutil.which("cc"):
        raise RuntimeError("The slow disk needs Linux and a C compiler (cc). Without them, choose other --places.")
    with TemporaryDirectory(prefix="bench-") as folder:
        library, source = Path(folder, "slow_disk.so"), Path(__file__).with_name("slow_disk.c")
        subprocess.run(["cc", "-shared", "-fPIC", f"-DDELAY_MS={SYNC_MS}", "-o", library, source], check=True)
        for path in (library.parent, library):
            path.chmod(0o755)  # PostgreSQL may run as another user.
        slow = replace(run, server_env={"LD_PRELOAD": str(library)})
        if not run.postgresql:
            yield slow
            return
        postgresql = PostgreSQL(wal_sync_method="fdatasync")
        postgresql.popen_options["env"] = environ | slow.server_env
        with postgresql:
            yield replace(slow, postgresql=postgresql.url)


# Turns a run into one whose servers and peers have these conditions.
Conditions = Callable[[Run], AbstractContextManager[Run]]


@dataclass(frozen=True)
class Place:
    database: str
    conditions: Conditions


PLACES = {
    "sqlite": Place("sqlite", near),
    "postgresql": Place("postgresql", near),
    "far-postgresql": Place("postgresql", far),
    "slow-sqlite": Place("sqlite", slow_disk),
    "slow-postgresql": Place("postgresql", slow_disk),
}
