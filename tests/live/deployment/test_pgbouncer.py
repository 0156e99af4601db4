"""PostgreSQL as a company runs it: behind PgBouncer, and under a role that is no superuser."""

import os
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from django.db import DataError, OperationalError, connections
from django.db.transaction import atomic

from controlroom.database import ownership
from queues.common.errors import Conflict
from queues.db import lock, lock_waits, query
from queues.engine.core import transaction
from tests import migrated
from tests.live.conftest import require
from tests.live.deployment.test_backups import LATER_RELEASE
from tests.live.installation import ADMIN, PASSWORD, Installation
from tests.live.processes import free_port, wait_for
from tests.live.server import Server
from tests.live.services import PgBouncer, pgbouncer_program

POSTGRESQL = os.environ.get("TEST_DATABASE_URL")
__test__ = bool(POSTGRESQL)
URL = "CONTROLROOM_DATABASE_URL"
ITEMS = 24
LAST = f"R-{ITEMS - 1}"


def pgbouncer(pool_mode="transaction", **settings):
    require(pgbouncer_program(), "This test starts PgBouncer")
    return PgBouncer(POSTGRESQL, pool_mode=pool_mode, **settings)


def test_everything_works_in_transaction_mode_with_a_small_pool(installation, tmp_path):
    """One test, since starting the servers takes longer than any step."""
    with psycopg.connect(installation.env[URL], autocommit=True) as direct:
        direct.execute(f"ALTER DATABASE {installation.database} SET timezone = 'Asia/Tokyo'")
    # Each transaction finds its session wiped, so whatever is left in one fails every time, and not just by chance.
    with pgbouncer(default_pool_size=3, server_round_robin=1, server_reset_query_always=1) as pooler:
        installation.env[URL], installation.command = pooler.in_front_of(installation.env[URL]), LATER_RELEASE
        server, other = Server(installation, "--workers", "1"), Server(installation, "--workers=1", "--no-background")
        server.launch()
        with other, server:
            assert (server.log + other.log).count("Backing up to") == 1
            waiting_bots_work_each_item_once(server.api(), other.api())
            lists_feeds_exports_and_pages_show_them(server)
            installation.run("backup", str(tmp_path / "backup"))
        assert not re.search("Traceback|ERROR ", server.log + other.log), server.log + other.log

        with Installation(tmp_path / "restored", template=migrated.template()) as restored:
            direct_url = restored.env[URL]
            restored.command, restored.env[URL] = LATER_RELEASE, pooler.in_front_of(direct_url)
            restored.run("restore", str(tmp_path / "backup"))
            with psycopg.connect(direct_url) as direct:
                assert direct.execute("SELECT count(*) FROM queues_finisheditem").fetchone() == (ITEMS,)


def waiting_bots_work_each_item_once(one, two):
    one.post("/queues", json={"name": "Q", "consumers": {"accounts": [ADMIN]}}).raise_for_status()
    done = []

    def work(api):
        while len(done) < ITEMS:
            items = api.post("/queues/Q/claim", json={"count": 2, "wait": 1}).raise_for_status().json()["items"]
            for item in items:
                done.append(item["data"]["Invoice"])
                api.post(f"/leases/{item['lease']}/complete", json={}).raise_for_status()

    with ThreadPoolExecutor(8) as pool:
        bots = pool.map(work, [one, two] * 4, timeout=90)
        try:
            # An import is background work.
            content = "Invoice\n" + "".join(f"R-{n}\n" for n in range(ITEMS))
            two.post("/queues/Q/imports", files={"file": ("march.csv", content)}).raise_for_status()
            list(bots)
        except BaseException:
            done.extend([None] * ITEMS)
            raise
    assert sorted(done) == sorted(f"R-{n}" for n in range(ITEMS))


def lists_feeds_exports_and_pages_show_them(server):
    api, browser = server.api(), server.client(follow_redirects=True)
    queue = api.get("/queues/Q").json()
    assert queue["counts"]["completed"] == ITEMS
    wait_for(lambda: len(api.get("/attempts?limit=1000").raise_for_status().json()["results"]) == ITEMS)
    assert api.get("/queues/Q/export.csv").text.count("\r\n") == ITEMS + 1
    (item,) = api.get(f"/queues/Q/items?q={LAST}").raise_for_status().json()["results"]
    assert item["created_at"] > queue["created_at"]
    for path in (f"/items/{item['id']}/history", "/queues/Q/report", "/reports", "/audit", "/status", "/metrics"):
        api.get(path).raise_for_status()

    form = browser.get("/")
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
    browser.post(form.url, data={"csrfmiddlewaretoken": token, "name": ADMIN, "password": PASSWORD})
    assert LAST in browser.get(f"/items/{item['id']}").text
    for path in ("/", "/queues", "/reports"):
        browser.get(path).raise_for_status()


@pytest.mark.parametrize("ignored", ["extra_float_digits", "options"])
def test_each_statement_has_the_options_and_leaves_none_in_the_session(db, ignored):
    ask = "SELECT current_setting('lock_timeout') || current_setting('jit') || current_setting('test.note')"
    with (
        pgbouncer(default_pool_size=1, ignore_startup_parameters=ignored) as pooler,
        closing(through(pooler)) as pooled,
    ):
        pooled.settings_dict["OPTIONS"]["options"] += r" --test.note=5%\ 'a'"

        def asked(cursor, *statement):
            with cursor:
                cursor.execute(*statement)
                return cursor.fetchall()

        for autocommit in (True, False):
            pooled.set_autocommit(autocommit)
            for way in (
                lambda: asked(pooled.cursor(), ask),
                lambda: asked(pooled.cursor(), f"{ask} WHERE %s", [True]),
                lambda: asked(pooled.chunked_cursor(), ask),
                lambda: pooled.statements.run(f"{ask} WHERE $1", [True]),
            ):
                assert way() == [("5soff5% 'a'",)]
                pooled.commit()
        pooled.set_autocommit(True)
        with pytest.raises(DataError), pooled.wrap_database_errors:
            pooled.statements.run("SELECT 1 / $1", [0])

        left = "SELECT current_setting('test.note'), (SELECT count(*) FROM pg_prepared_statements)"
        with psycopg.connect(pooler.url, dbname=pooled.settings_dict["NAME"]) as next_client:
            assert next_client.execute(left).fetchone() == ("", 0)
    connections["default"].ensure_connection()
    assert not connections["default"].is_behind_pooler


def test_a_queue_whose_lock_has_timed_out_gets_only_short_waits_for_a_while(db, monkeypatch):
    """Otherwise its waiters would fill the pool, and keep out both the other queues and the lock watch."""
    blocked, free, direct = 900_001, 900_002, connections["default"]

    def patience(queue_id):
        with atomic():
            lock(queue_id, exclusive=False)
            return query("SELECT current_setting('lock_timeout')")[0][0]

    monkeypatch.setattr(lock_waits, "_queue_timed_out_until", {})
    with pgbouncer(default_pool_size=1) as pooler, closing(through(pooler)) as pooled:
        pooled.settings_dict["OPTIONS"]["options"] += " -c lock_timeout=200ms"
        connections["default"] = pooled
        try:
            with direct.cursor() as holder:
                holder.execute("SELECT pg_advisory_lock(%s)", [blocked])
                with pytest.raises(OperationalError), transaction.exclusive(blocked):
                    pass
                holder.execute("SELECT pg_advisory_unlock(%s)", [blocked])
            assert (patience(blocked), patience(free)) == ("100ms", "200ms")
        finally:
            connections["default"] = direct


def test_statement_mode_is_refused_at_the_start(empty_installation):
    with pgbouncer(pool_mode="statement") as pooler:
        url = pooler.in_front_of(empty_installation.env[URL])
        refused = empty_installation.run("serve", "--port", str(free_port()), check=False, **{URL: url})
    assert refused.returncode == 1 and "statement pooling mode" in refused.stderr


def through(pooler):
    database = connections.create_connection("default")
    usual = database.settings_dict
    database.settings_dict = usual | {"HOST": "127.0.0.1", "PORT": pooler.port, "OPTIONS": dict(usual["OPTIONS"])}
    return database


def test_a_role_that_does_not_own_the_database_is_told_so(empty_installation):
    role, url = f"role_{uuid.uuid4().hex}", empty_installation.env[URL]
    as_role = f"{url}{'&' if '?' in url else '?'}options=--role%3D{role}"
    with psycopg.connect(url, autocommit=True) as superuser:
        superuser.execute(f"CREATE ROLE {role}; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        try:
            refused = empty_installation.run("serve", "--port", str(free_port()), check=False, **{URL: as_role})
            assert f"ALTER DATABASE {empty_installation.database} OWNER TO {role}" in refused.stderr
        finally:
            superuser.execute(f"DROP ROLE {role}")


def test_a_role_that_does_not_own_the_tables_is_told_so(db):
    role = f"role_{uuid.uuid4().hex}"
    with connections["default"].cursor() as cursor:
        cursor.execute(f"CREATE ROLE {role}; SET LOCAL ROLE {role}")
        with pytest.raises(Conflict, match="another role owns queues_"):
            ownership.check()
        cursor.execute("RESET ROLE")
