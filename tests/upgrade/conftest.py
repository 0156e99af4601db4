from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.test import Client, override_settings

from controlroom.backups import restore, upgrade
from queues.operations import restored
from tests import migrated
from tests.caller import Caller
from tests.upgrade import changes, stored


class OldToken(Caller):
    def __init__(self, name):
        self.name, self.token = name, stored.FACTS["tokens"][name]
        self.http = Client(headers={"Authorization": f"Bearer {self.token}"}, SERVER_NAME="localhost")


def _compared():
    """By table, the rows that it should have and those that it has, in the columns of 0.1.0."""
    both = {}
    for name, table in stored.old_tables().items():
        if wanted := list(filter(None, map(changes.CHANGED.get(name, dict), stored.rows_then(table)))):
            both[name] = wanted, stored.rows_now(table, list(wanted[0]))
    return both


def _upgrade():
    stored.install()
    upgrade.migrate(print)
    return _compared()


def _restore():
    """The rows are read just before the restore pauses everything, which has tests of its own."""
    rows, stop_everything = {}, restored.stop_everything
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(restored, "stop_everything", lambda at: rows.update(_compared()) or stop_everything(at))
        restore.restore(stored.BACKUP)
    return rows


@pytest.fixture(scope="package", params=["upgraded", "restored"])
def _migrated(request, django_db_setup, django_db_blocker, tmp_path_factory):
    """The test database is the stored installation, a minute after it stopped. Each test is rolled back."""
    folder, is_restored = tmp_path_factory.mktemp(request.param), request.param == "restored"
    (folder / "keys").write_text(stored.FACTS["encryption_keys"])
    with (
        override_settings(DATA_DIR=folder, MEDIA_ROOT=folder / "files", KEY_FILE=folder / "keys"),
        time_machine.travel(stored.TAKEN_AT + timedelta(minutes=1), tick=False),
    ):
        try:
            with django_db_blocker.unblock():
                new_schema = stored.definitions()
                stored.drop_tables()
                rows = _restore() if is_restored else _upgrade()
                schema = stored.definitions()
            yield SimpleNamespace(is_restored=is_restored, rows=rows, schema=schema, new_schema=new_schema)
        finally:
            with django_db_blocker.unblock():
                migrated.reset_test_database()


@pytest.fixture
def site(_migrated, db):
    return _migrated


@pytest.fixture
def admin(site):
    return OldToken("admin")


@pytest.fixture
def bot(site):
    return OldToken("bot-1")
