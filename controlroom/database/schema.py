"""Keeping the database's schema in step with the code."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from queues.common.errors import Conflict

# A schema's version is the migrations that made it, each by app and name.
Version = set[tuple[str, str]]


def applied(loader: MigrationLoader) -> Version:
    """A migration that replaces others is listed as those, which are the names that older releases know."""
    return set(loader.applied_migrations) - {key for key, each in loader.disk_migrations.items() if each.replaces}


def plan(loader: MigrationLoader, version: Version) -> list[Migration]:
    """The migrations that make this version, in order."""
    graph = loader.graph
    keys = dict.fromkeys(key for leaf in graph.leaf_nodes() for key in graph.forwards_plan(leaf))
    migrations = {key: loader.get_migration(*key) for key in keys}
    return [each for key, each in migrations.items() if version >= set(each.replaces or [key])]


def build(version: Version) -> None:
    """Make the tables of this version in an empty database."""
    executor = MigrationExecutor(connection)
    executor.migrate(None, [(each, False) for each in plan(executor.loader, version)])


def unknown(loader: MigrationLoader, version: Iterable[tuple[str, str]]) -> list[str]:
    """The migrations in it that only a newer release has."""
    known = {*loader.disk_migrations, *(old for each in loader.disk_migrations.values() for old in each.replaces)}
    return sorted(".".join(each) for each in version if each not in known)


def refuse_newer(loader: MigrationLoader) -> None:
    if newer := unknown(loader, applied(loader)):
        raise Conflict(
            f"The database is from a newer version of Control Room (it has the migration {newer[0]}), and was left "
            "as it is. Install that version again, or restore a backup into an empty installation."
        )


def is_fully_migrated(loader: MigrationLoader) -> bool:
    return set(loader.applied_migrations) >= set(loader.graph.nodes)


def is_current() -> bool:
    loader = MigrationLoader(connection)
    return is_fully_migrated(loader) and not unknown(loader, applied(loader))


def apply_pending() -> None:
    """In the caller's transaction."""
    with _more_memory():
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


@contextmanager
def _more_memory() -> Iterator[None]:
    """For building indexes and joining whole tables. No bot works meanwhile."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL maintenance_work_mem = '256MB'; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off")
            yield
            return
        (usual,) = cursor.execute("PRAGMA cache_size").fetchone()
        cursor.execute("PRAGMA cache_size = -262144")
        yield
        cursor.execute(f"PRAGMA cache_size = {usual}")
