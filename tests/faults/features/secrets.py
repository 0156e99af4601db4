"""A password that is replaced all the time, a bot that reads it and quotes it, and a person who looks for it."""

import itertools
import json
import mmap
import time
from bisect import bisect
from contextlib import suppress

from tests.faults import work
from tests.faults.features.feature import Feature

QUEUE = "Logins"
_PATH = f"/queues/{QUEUE}"
_SECRET = f"{_PATH}/secrets/SAP"
# Only the last 10 values stay masked, so the owner does not get that far ahead of the bot.
_MOST_AHEAD = 5
_TABLES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'",
    "postgresql": "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
}


def never_stale(journal, recount):
    """No secret read stale after a change was acknowledged"""
    changes = journal.notes["secret_set"]
    acknowledged, sent = [each.at for each in changes], [each.sent_at for each in changes]
    for read in journal.notes["secret_read"]:
        oldest, newest = bisect(acknowledged, read.sent_at) - 1, bisect(sent, read.at) - 1
        if not oldest <= read.version <= newest:
            yield f"Value {read.version} was read while it should be {oldest} to {newest}"


def never_in_clear(journal, recount):
    """No secret in clear in a table, a file, a log or a reply to a person"""
    yield from (f"It is in {place}" for place in recount.features["secrets"]["places"])
    for note in journal.notes["read_by_person"]:
        if work.SECRET_MARK in json.dumps(note.reply):
            yield f"It is in the reply to {note.path}"


def files_with(mark, *folders):
    for file in (file for folder in folders for file in folder.rglob("*")):
        # It may be empty, a folder, or gone by now.
        with suppress(ValueError, IsADirectoryError, FileNotFoundError):
            if file.is_file():
                with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as content:
                    if content.find(mark.encode()) >= 0:
                        yield str(file)


class Secrets(Feature):
    name = "secrets"
    kinds = ("changes", "reads by a bot", "reports that quoted it", "masks seen by a person")
    checks = (never_stale, never_in_clear)

    def set_up(self):
        cluster, self.duties = self.cluster, [self._replace, self._read, self._quote]
        cluster.create_queue(QUEUE)
        self.owner, self.person, token = cluster.caller(), cluster.caller(), cluster.new_token()
        self.reader, self.bot = cluster.caller(token), cluster.caller(token)
        self.version, self.quoted, self.numbers = -1, 0, itertools.count()
        self._replace()

    def _replace(self):
        if self.version < self.quoted + _MOST_AHEAD:
            sent_at, self.version = time.time(), self.version + 1
            value = {"username": "rpa", "password": f"{work.SECRET_MARK}-{self.version:06}"}
            self.owner.call(_SECRET, {"value": value}, method="PUT")
            self.owner.note("secret_set", sent_at=sent_at)
            self.count("changes", self.version > 0)
        return 0.4

    def _password(self, caller):
        password = caller.call(_SECRET)["value"]["password"]
        caller.note("secret_read", sent_at=caller.tried_at, version=(version := int(password[-6:])))
        self.count("reads by a bot")
        return password, version

    def _read(self):
        self._password(self.reader)
        return 0.1

    def _quote(self):
        self.bot.call(f"{_PATH}/items", {"items": [{"data": {"Name": f"login-{next(self.numbers)}"}}]})
        for item in self.bot.call(f"{_PATH}/claim", {})["items"]:
            password, self.quoted = self._password(self.bot)
            words, lease = f"Login refused for {password}", f"/leases/{item['lease']}"
            self.bot.call(f"{lease}/heartbeat", {"status": words, "checkpoint": {"said": words}})
            self.bot.call(f"{lease}/log", {"stream": "stdout", "offset": 0, "lines": [{"text": words + "\n"}]})
            self.bot.call(f"{lease}/exception", {"reason": words, "output": {"said": words}})
            self.count("reports that quoted it")
            own = f"/items/{item['id']}"
            for path in (own, f"{own}/history", f"{own}/attempts/1/log", f"{_PATH}/secrets", _SECRET):
                self._look(self.person, path)
        return 0.7

    def _look(self, person, path):
        person.note("read_by_person", path=path, reply=(reply := person.call(path, refusals=["forbidden"])))
        self.count("masks seen by a person", json.dumps(reply).count("[***]"))

    def read(self, caller):
        self._look(caller, f"/audit?subject={QUEUE}&limit=1000")
        files = files_with(work.SECRET_MARK, self.cluster.disk.folder, self.cluster.folder)
        return {"places": [*self._tables_with(work.SECRET_MARK), *files]}

    def _tables_with(self, mark):
        """A database's files do not show what it has compressed, or not written yet."""
        with self.cluster.sql() as connection:
            for (table,) in connection.execute(_TABLES["postgresql" if self.cluster.database else "sqlite"]).fetchall():
                if any(mark in repr(row) for row in connection.execute(f'SELECT * FROM "{table}"')):
                    yield f"the table {table}"
