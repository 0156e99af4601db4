"""Two servers, two workers and two beats, each with a data folder of its own, as if on six machines."""

import copy
import itertools
import signal
import sys
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.live.installation import ADMIN, Installation
from tests.live.processes import Process, wait_for
from tests.live.server import Server

CELERY = [sys.executable, "-m", "celery", "-A", "controlroom"]


def machine(installation, name, **env):
    """The same database and settings, and nothing else in common."""
    other = copy.copy(installation)
    other.folder = installation.folder / name
    other.folder.mkdir()
    other.env = installation.env | {"CONTROLROOM_DATA_DIR": str(other.folder / "data")} | env
    return other


def celery(host, *arguments):
    return Process([*CELERY, *arguments], host.folder / "celery.log", env=host.env, cwd=host.folder)


class Machines:
    def __init__(self, installation, database, broker):
        self.installation, self.database, self.broker = installation, database, broker
        options = ("--workers", "1", "--no-background")
        self.servers = [Server(machine(installation, f"web-{n}"), *options) for n in (1, 2)]
        self.workers = [
            celery(machine(installation, f"worker-{n}"), "worker", "--concurrency=1", f"--hostname=worker-{n}")
            for n in (1, 2)
        ]
        self.beats = [celery(machine(installation, f"beat-{n}"), "beat") for n in (1, 2)]
        self.everyone = [*self.servers, *self.workers, *self.beats]
        self._numbers = itertools.count()
        self.one, self.two = (server.api() for server in self.servers)

    def new_queue(self, name, **settings):
        self.one.post("/queues", json={"name": name, "consumers": {"accounts": [ADMIN]}, **settings}).raise_for_status()

    def send_file(self, queue, rows):
        content = "Invoice\n" + "".join(f"R-{next(self._numbers)}\n" for _ in range(rows))
        sent = self.one.post(f"/queues/{queue}/imports", files={"file": ("march.csv", content)})
        return sent.raise_for_status().json()["id"]

    def finished_import(self, job):
        wait_for(lambda: self.two.get(f"/imports/{job}").json()["state"] != "running")
        return self.two.get(f"/imports/{job}").json()


@contextmanager
def running(folder, database, broker, **env):
    installation = Installation(folder, postgresql=database.url)
    installation.env |= {"CONTROLROOM_BROKER_URL": broker.url, "CONTROLROOM_SECRET_KEY": "shared " * 8, **env}
    machines = Machines(installation.with_admin(), database, broker)
    with ExitStack() as stack:
        for process in machines.everyone:
            stack.push(process)
            process.launch()
        stack.callback(lambda: [_signal(process, signal.SIGKILL) for process in machines.everyone])
        for server in machines.servers:
            server.wait_until_ready()
        yield machines


def kill(service):
    family = _signal(service, signal.SIGKILL)
    psutil.wait_procs(family, timeout=1)
    service.process.wait()


@contextmanager
def frozen(service):
    """Its connections stay open and new ones are accepted, by the kernel, but nothing is answered."""
    service.process.suspend()
    _signal(service, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal(service, signal.SIGCONT)


def _signal(process, number):
    if process.process.poll() is not None:
        return []
    family = [process.process, *process.process.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.send_signal(number)
    return family
