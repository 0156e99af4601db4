"""Every page and endpoint, called by each of the cast. A new route needs a row in `rows`: see table.py."""

import copy
import re
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import time_machine
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from queues.common import codec
from queues.models import Approver, FinishedItem, PoolMember
from tests.access.rows import ALL_ROWS
from tests.access.rows.items.assignment import as_assignee
from tests.access.table import API, CAST, FOR_BOTS, SIGN_IN, SIGNED_IN
from tests.access.world import SECRET, World

pytestmark = pytest.mark.django_db
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class Stage:
    """Makes calls in a world that is built once. One client serves them all, since a new one is slow to start."""

    def __init__(self):
        self.world = World(list(SIGNED_IN))
        self.client = Client(SERVER_NAME="localhost")
        self.sessions = {name: caller.browser().cookies for name, caller in self.world.cast.items()}
        self.tables = connection.introspection.table_names()

    def contents(self, tables):
        with connection.cursor() as cursor:
            return {table: sorted(map(repr, cursor.execute(f'SELECT * FROM "{table}"').fetchall())) for table in tables}

    def writes(self):
        """For each table, a number that grows when it is written. Far quicker than `contents`."""
        if connection.vendor == "sqlite":
            return dict.fromkeys(self.tables, connection.connection.total_changes)
        counts = " + ".join(f"pg_stat_get_xact_tuples_{kind}(oid)" for kind in ("inserted", "updated", "deleted"))
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT relname, {counts} FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"
            )
            return dict(cursor.fetchall())

    def send(self, name, method, path, body, *, with_token):
        caller = self.world.cast.get(name)
        self.client.cookies.clear()
        if caller and not with_token:
            self.client.cookies.update(copy.deepcopy(self.sessions[name]))
        headers = {"Authorization": f"Bearer {caller.token}"} if caller and with_token else {}
        has_file = isinstance(body, dict) and any(hasattr(part, "read") for part in body.values())
        if method == "POST" and (not path.startswith(FOR_BOTS) or has_file):
            return self.client.post(path, body, headers=headers)
        return self.client.generic(method, path, codec.encode(body) if body and not has_file else b"", headers=headers)

    @contextmanager
    def prepared(self, row):
        """The world that the row needs, which is put back afterwards."""
        world = copy.copy(self.world)
        with rolled_back():
            if row.given:
                row.given(world)
            yield world

    def request(self, world, row, name):
        """The row's path and body for this caller."""
        world.caller = world.cast.get(name, world.cast["outsider"])
        return row.path.format(w=world), row.body(world) if callable(row.body) else row.body or {}

    def play(self, world, row, name):
        with rolled_back():
            return self.try_out(name, row.method, *self.request(world, row, name))

    def try_out(self, name, method, path, body):
        """The status, all that the caller was shown, and the tables that changed. The call is then undone."""
        with rolled_back():
            writes = self.writes()
            response = self.send(name, method, path, body, with_token=path.startswith(FOR_BOTS))
            shown = f"{response.headers} {response.getvalue().decode(errors='replace')}"
            after = self.contents(table for table, count in self.writes().items() if count != writes[table])
        changed = [table for table, rows in self.contents(after).items() if rows != after[table]]
        # Reading a feed moves this on, and it holds only a time.
        changed = [table for table in changed if table != "queues_feedposition"]
        # Repeating the name that the caller sent tells them nothing.
        for part in (*re.split("[/=]", path), *codec.scalars(body)):
            shown = shown.replace(f"The queue with name '{part}' was not found", "")
        for part in filter(None, (*re.split("[/=]", path), *body.values())):
            shown = shown.replace(f"There is no folder named “{part}”.", "").replace(f"folder%3D{part}", "")
        to_sign_in = response.get("Location", "").startswith("/sign-in?next=")
        return SIGN_IN if to_sign_in else response.status_code, shown, changed


@pytest.fixture(scope="module")
def stage(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), time_machine.travel(datetime(2027, 3, 1, tzinfo=UTC), tick=False), rolled_back():
        yield Stage()


def check_approver(stage, world, row):
    """Being an approver opens the items that wait, and nothing else."""
    with rolled_back():
        outsider = world.cast["outsider"].account
        Approver.objects.bulk_create(
            Approver(queue_id=each.id, account=outsider) for each in (world.queue, world.draft)
        )
        status, shown, _changed = stage.play(world, row, "outsider")
    assert status == (row.as_approver or row.statuses["outsider"]), "approver"
    assert row.as_approver or SECRET not in shown.lower(), "approver"


def check_assignee(stage, world, row):
    """Having one item, and being in its queue's pool, opens that item and nothing else."""
    with rolled_back():
        outsider = world.cast["outsider"].account
        PoolMember.objects.create(queue_id=world.queue.id, account=outsider)
        FinishedItem.objects.filter(item=world.failed).update(assignee=outsider)
        status, shown, _changed = stage.play(world, row, "outsider")
    own = as_assignee(row)
    assert status == (own or row.statuses["outsider"]), "assignee"
    assert own or SECRET not in shown.lower(), "assignee"
    assert not re.search(f"{SECRET}( pending| locked|-folder| description)", shown), "assignee"


@pytest.mark.parametrize("row", ALL_ROWS, ids=lambda row: f"{row.method} {row.path}")
def test_row(stage, row):
    with stage.prepared(row) as world:
        played = {name: stage.play(world, row, name) for name in CAST}
        check_approver(stage, world, row)
        check_assignee(stage, world, row)
    assert {name: status for name, (status, _shown, _changed) in played.items()} == row.statuses
    for name, (status, shown, changed) in played.items():
        is_let_in = status != SIGN_IN and status < 400
        assert bool(changed) == (is_let_in and row.method != "GET" and row.changes), (name, changed)
        assert name not in ("outsider", "anonymous") or SECRET not in shown.lower(), name
        assert "/leases/" in row.path or stage.world.lease.rpartition("-")[2] not in shown, name


def routes(patterns, prefix=""):
    for each in patterns:
        route = prefix + str(each.pattern)
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def test_every_route_and_method_has_a_row(stage):
    covered = {route: {} for route in routes(get_resolver().url_patterns)}
    for row in ALL_ROWS:
        with stage.prepared(row) as world:
            path, _body = stage.request(world, row, "admin")
            covered[resolve(path.partition("?")[0]).route][row.method] = row
    assert [route for route, rows in covered.items() if not rows] == [], "These need a row in tests/access/rows"

    for route, rows in covered.items():
        # A page with a form takes a method that no browser sends for a GET.
        as_get = "POST" in rows and "GET" in rows and not f"/{route}".startswith(FOR_BOTS)
        row = next(iter(rows.values()))
        with stage.prepared(row) as world:
            path, body = stage.request(world, row, "admin")
            for method in set(METHODS) - set(rows):
                status, _shown, changed = stage.try_out("admin", method, path, body)
                assert (status == 405 or as_get) and not changed, f"{method} {route} needs a row in tests/access/rows"


def test_a_session_opens_only_pages_and_a_token_only_the_api(stage):
    assert stage.send("admin", "GET", f"{API}/queues", {}, with_token=False).status_code == 401
    assert stage.send("admin", "GET", "/queues", {}, with_token=True).url == "/sign-in?next=/queues"
