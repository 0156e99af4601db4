"""A whole installation with its bots, and a stand-in for the service manager that starts what has ended."""

import itertools
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from tests.client.proxy import LossyProxy
from tests.faults import work
from tests.faults.caller import Caller
from tests.faults.disk import Disk
from tests.live.deployment.machines import CELERY
from tests.live.installation import ADMIN, Installation
from tests.live.processes import Process
from tests.live.server import Server
from tests.live.services import PostgreSQL, Redis, postgresql_programs

ROOT = Path(__file__).parents[2]
PATCHED = [sys.executable, "-m", "tests.faults.patched"]
WORKERS = "Workers"
BOTS = [*[("in_batches", work.INVOICES)] * 3, ("one_at_a_time", work.INVOICES), *[("one_at_a_time", work.PAYMENTS)] * 3]


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def children(service):
    try:
        return service.process.children(recursive=True)
    except psutil.NoSuchProcess:
        return []


def kill_all_of(service):
    kill(service.process, *children(service))


def _copy(template, site):
    """From another PostgreSQL server too, which `Installation` cannot do."""
    shutil.copytree(template.data_dir, site.env["CONTROLROOM_DATA_DIR"])
    site.admin_token = template.admin_token
    if site.postgresql:
        programs, url = postgresql_programs(), "CONTROLROOM_DATABASE_URL"
        dump = subprocess.check_output([programs / "pg_dump", "--format=custom", template.env[url]])
        restore = [programs / "pg_restore", "--no-owner", "--single-transaction", "--dbname", site.env[url]]
        subprocess.run(restore, input=dump, check=True)


class Cluster(ExitStack):
    """On SQLite, `serve` alone. On PostgreSQL, also Redis, a Celery worker and beat."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.journal = folder, folder / "journal"
        self.database = self.broker = self.worker = self.beat = None
        self.orphans, self.bots, self._services = [], [], []
        self._bot_numbers = itertools.count()
        self.drops = lambda request: False

    def set_up(self, database, items, patches, features, template):
        self.journal.mkdir(parents=True)
        self.disk = self.enter_context(Disk(megabytes=600 + items // 200))
        if database == "postgresql":
            # With little log in reserve, a full disk is soon felt.
            self.database = PostgreSQL(within=self.disk.folder, min_wal_size="32MB", max_wal_size="128MB")
            self.database.log_file = self.folder / "postgresql.log"
            self.enter_context(self.database)
            self.broker = self.enter_context(Redis())
        self._start_product(patches, template)
        self.proxy = self.enter_context(LossyProxy(self.server.port, lambda request: self.drops(request)))
        self._create_queues()
        for feature in features:
            feature.set_up()
        for style, queue in BOTS:
            self.start_bot(style, queue)
        self.enter_context(self._service_manager())

    def caller(self, token=None):
        """By default the admin's."""
        return self._caller(self.proxy.server_address[1], token)

    def direct_caller(self):
        return self._caller(self.server.port)

    def _caller(self, port, token=None):
        caller = Caller(port, token or self.server.installation.admin_token, self.journal)
        self.callback(caller.connection.close)
        return caller

    def _start(self, process):
        process.launch()
        self.callback(lambda: (kill_all_of(process), process.process.wait()))
        return process

    def _start_product(self, patches, template):
        site = Installation(self.folder, postgresql=self.database.url if self.database else "")
        site.env |= {"CONTROLROOM_DATA_DIR": str(self.disk.folder / "data"), "PYTHONPATH": str(ROOT)}
        if template:
            _copy(template, site)
        else:
            site.with_admin()
        celery = CELERY
        if patches:
            site.command, celery = PATCHED, [*PATCHED, "celery", "-A", "controlroom"]
            site.env["PATCHES"] = " ".join(patches)
        self.callback(lambda: kill(*self.orphans))
        if self.broker:
            site.env["CONTROLROOM_BROKER_URL"] = self.broker.url
            self.worker, self.beat = (
                self._start(Process([*celery, *role], self.folder / f"{role[0]}.log", env=site.env, cwd=self.folder))
                for role in (["worker", "--concurrency=3"], ["beat"])
            )
        self.server = self._start(Server(site, "--workers", "2", *["--no-background"] * bool(self.broker)))
        self.server.wait_until_ready()

    def _create_queues(self):
        self.admin = self.direct_caller()
        self.admin.call("/roles", {"name": WORKERS})
        for name, settings in work.QUEUES.items():
            self.create_queue(name, **settings)

    def create_queue(self, name, **settings):
        everyone = {"accounts": [ADMIN], "roles": [WORKERS]}
        members = {"consumers": everyone, "participants": everyone}
        self.admin.call("/queues", {"name": name, "key_field": "Name", **members, **settings})

    def new_token(self):
        """That of a new bot, which may work every queue."""
        return self.admin.call("/bots", {"name": f"bot-{next(self._bot_numbers)}", "roles": [WORKERS]})["token"]

    def start_bot(self, style, queue):
        command = [sys.executable, "-m", "tests.faults.bot", style, queue, self.proxy.server_address[1], self.journal]
        bot = Process(command, self.folder / "bots.log", env=os.environ | {"TOKEN": self.new_token()}, cwd=ROOT)
        self.bots.append(self.keep_running(bot))

    def keep_running(self, process):
        self._services.append(self._start(process))
        return process

    @contextmanager
    def sql(self):
        """A connection of the run's own, for what the API cannot do or show."""
        site = self.server.installation
        if self.database:
            connection = psycopg.connect(site.env["CONTROLROOM_DATABASE_URL"], autocommit=True)
        else:
            file = Path(site.env["CONTROLROOM_DATA_DIR"], "controlroom.sqlite3")
            connection = sqlite3.connect(file, isolation_level=None)
        with closing(connection):
            yield connection

    @contextmanager
    def _service_manager(self):
        services = [self.database, self.broker, self.server, self.worker, self.beat, *self._services]
        ending = threading.Event()

        def keep_running():
            while not ending.wait(0.2):
                for service in filter(None, services):
                    service.launch()

        manager = threading.Thread(target=keep_running, daemon=True)
        manager.start()
        try:
            yield
        finally:
            ending.set()
            manager.join()
