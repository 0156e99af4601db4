"""Backups, restores and upgrades with real processes."""

import os
import re
import sys
import threading
from pathlib import Path

import pytest

from tests import migrated
from tests.live.installation import CONTROLROOM, Installation
from tests.live.processes import free_port, wait_for
from tests.live.server import Server

# The command line of a later release, which has two more migrations.
LATER = """
import os, sys
from django.db.migrations import Migration, RunSQL
from django.db.migrations.loader import MigrationLoader
from controlroom import cli

def load_disk(loader, load=MigrationLoader.load_disk):
    load(loader)
    for name, sql in [
        ("9998_later", "ALTER TABLE queues_site ADD COLUMN later integer"),
        ("9999_later", os.environ.get("SQL", "UPDATE queues_queue SET description = 'migrated'")),
    ]:
        later = Migration(name, "queues")
        later.dependencies = [max(each for each in loader.disk_migrations if each[0] == "queues")]
        later.operations = [RunSQL([sql])]
        loader.disk_migrations["queues", name] = later
    if os.environ.get("KILLED"):
        later.apply = lambda *_: os._exit(9)
    if os.environ.get("LARGE"):
        sys.modules["controlroom.backups.upgrade"]._FEW_FILES = 0

MigrationLoader.load_disk = load_disk
cli.main()
"""
LATER_RELEASE = [sys.executable, "-c", LATER]
WEB_ONLY = ("--workers", "1", "--no-background")


def test_a_backup_taken_while_bots_work_moves_to_sqlite_and_back_into_a_later_release(server, tmp_path):
    api, done, stop = server.api(), [], threading.Event()
    api.post("/queues", json={"name": "Q", "consumers": {"accounts": ["admin"]}}).raise_for_status()
    added = api.post("/queues/Q/items", json={"items": [{"data": {"Name": "日本\\\t\0", "Sum": 1.5}}]})
    item = added.json()["items"][0]["id"]
    api.post("/queues/Q/claim", json={}).raise_for_status()
    scan = api.post(f"/items/{item}/attachments", files={"file": ("scan.bin", b"\0\xff")}).json()["id"]
    before = api.get(f"/items/{item}").json()["data"], api.get("/queues/Q").json()["created_at"]

    def work():
        while not stop.wait(0.01):
            api.post("/queues/Q/items", json={"items": [{"data": {"N": 1}}]}).raise_for_status()
            (held,) = api.post("/queues/Q/claim", json={}).json()["items"]
            done.append(api.post(f"/leases/{held['lease']}/complete", json={}).raise_for_status())

    (bot := threading.Thread(target=work)).start()
    try:
        server.installation.run("backup", str(tmp_path / "first"))
        assert bot.is_alive() and done
    finally:
        stop.set()
        bot.join()

    with Installation(tmp_path / "sqlite", postgresql="", template=migrated.template("")) as sqlite:
        sqlite.run("restore", str(tmp_path / "first"))
        sqlite.run("backup", str(tmp_path / "second"))
    with Installation(tmp_path / "later", command=LATER_RELEASE) as later:
        assert later.run("restore", str(tmp_path / "second"), check=False, KILLED="yes").returncode == 9
        # As when someone has had a look at the new installation first.
        later.run("migrate")
        later.run("restore", str(tmp_path / "second"))
        with Server(later, *WEB_ONLY) as restored:
            api = restored.api(server.installation.admin_token)
            queue, items = api.get("/queues/Q").json(), api.get("/queues/Q/items?limit=1000").json()["results"]
            assert (queue["state"], queue["description"]) == ("paused", "migrated")
            assert queue["counts"] == {
                state: sum(each["state"] == state for each in items) for state in queue["counts"]
            }
            assert queue["counts"]["unknown"] and not queue["counts"]["locked"]
            assert (api.get(f"/items/{item}").json()["data"], queue["created_at"]) == before
            assert api.get(f"/attachments/{scan}/content").content == b"\0\xff"
            api.post("/queues/Q/items", json={"items": [{"data": {"N": 2}}]}).raise_for_status()


def upgrade_backups(folder):
    return sorted(folder.glob("controlroom-before-upgrade-*"))


def failed_start(installation, **env):
    done = installation.run("serve", "--port", str(free_port()), check=False, **env)
    assert done.returncode
    return done.stderr


def add_item_with_scan(installation):
    with Server(installation, *WEB_ONLY) as old:
        api = old.api()
        api.post("/queues", json={"name": "Q", "consumers": {"accounts": ["admin"]}}).raise_for_status()
        item = api.post("/queues/Q/items", json={"items": [{"data": {}}]}).json()["items"][0]["id"]
        scan = api.post(f"/items/{item}/attachments", files={"file": ("scan.bin", b"scan")}).json()["id"]
    return item, scan


def test_servers_that_upgrade_together_make_one_backup_which_the_old_release_restores_paused(installation, tmp_path):
    _item, scan = add_item_with_scan(installation)
    installation.command = LATER_RELEASE
    first, second = (Server(installation, *WEB_ONLY) for _ in range(2))
    first.launch()
    with second, first:
        assert len(second.api().post("/queues/Q/claim", json={}).json()["items"]) == 1
    assert (first.log + second.log).count("Backing up to") == 1
    (backup,) = upgrade_backups(installation.data_dir)

    installation.command = CONTROLROOM
    assert "from a newer version" in failed_start(installation)
    with Installation(tmp_path / "back") as back:
        back.run("restore", str(backup))
        with Server(back, *WEB_ONLY) as old:
            api = old.api(installation.admin_token)
            assert api.post("/queues/Q/claim", json={}).json()["reason"] == "paused"
            assert api.get("/queues/Q").json()["description"] == ""
            assert api.get(f"/attachments/{scan}/content").content == b"scan"


def test_a_large_site_is_backed_up_as_it_was_whatever_bots_do_meanwhile_and_after_a_restart(installation, tmp_path):
    item, scan = add_item_with_scan(installation)
    installation.command = LATER_RELEASE
    installation.env |= {"LARGE": "yes"}
    assert "not migrated" in failed_start(installation, CONTROLROOM_BACKUP_DIR=str(tmp_path / "share" / "backups"))
    said = failed_start(installation, KILLED="yes")
    backup = Path(re.search(r"copy to (.+) while bots work", said)[1])
    # In the file's way, so that the first try fails.
    backup.mkdir()
    with Server(installation, *WEB_ONLY) as new:
        api = new.api()
        api.delete(f"/attachments/{scan}").raise_for_status()
        (held,) = api.post("/queues/Q/claim", json={}).json()["items"]
        api.post(f"/leases/{held['lease']}/complete", json={}).raise_for_status()
        wait_for(lambda: "is tried again later" in new.log)
    backup.rmdir()
    with Server(installation, *WEB_ONLY) as new:
        wait_for(lambda: f"is written to {backup}" in new.log)
        api = new.api()
        # Stored files are removed again once the copy is gone.
        kept = set(installation.data_dir.rglob("attachments/*/*"))
        later = api.post(f"/items/{item}/attachments", files={"file": ("later.bin", b"later")}).json()["id"]
        assert set(installation.data_dir.rglob("attachments/*/*")) > kept
        api.delete(f"/attachments/{later}").raise_for_status()
        assert set(installation.data_dir.rglob("attachments/*/*")) == kept
    assert not list(installation.data_dir.glob("*sqlite3-before-upgrade*"))

    with Installation(tmp_path / "back", template=migrated.template()) as back:
        back.run("restore", str(backup))
        with Server(back, *WEB_ONLY) as old:
            api = old.api(installation.admin_token)
            queue = api.get("/queues/Q").json()
            assert (queue["description"], queue["counts"]["pending"], queue["counts"]["completed"]) == ("", 1, 0)
            assert api.get(f"/attachments/{scan}/content").content == b"scan"


def test_a_failed_upgrade_leaves_the_database_to_the_old_release_and_each_try_backs_up_anew(installation, tmp_path):
    installation.command = LATER_RELEASE
    assert "no_such_table" in failed_start(installation, SQL="DELETE FROM no_such_table")
    installation.command = CONTROLROOM
    installation.createadmin("since")

    (backup,) = upgrade_backups(installation.data_dir)
    backup.with_name(f"{backup.name}.killed.partial").touch()
    installation.command = LATER_RELEASE
    failed_start(installation, KILLED="yes")
    assert upgrade_backups(installation.data_dir) == [backup]
    with Installation(tmp_path / "back", template=migrated.template()) as back:
        back.run("restore", str(backup))
        assert back.token("since")


def test_nothing_is_migrated_without_a_backup_unless_the_admin_says_so(installation, tmp_path):
    unmounted = {"CONTROLROOM_BACKUP_DIR": str(tmp_path / "share" / "backups")}
    installation.command = LATER_RELEASE
    assert "not migrated, because it could not be backed up" in failed_start(installation, **unmounted)
    installation.command = CONTROLROOM
    assert installation.token()

    installation.command = LATER_RELEASE
    if not installation.postgresql:
        (installation.data_dir / "controlroom.sqlite3-before-upgrade.killed.partial").touch()
    with Server(installation, *WEB_ONLY, "--no-upgrade-backup", **unmounted) as server:
        assert server.api().get("/queues").status_code == 200
    assert not list(tmp_path.rglob("*before-upgrade*"))


def test_a_machine_with_another_storage_does_not_upgrade_until_it_is_adopted(installation, tmp_path):
    installation.run("adopt", "storage")
    (tmp_path / "other").mkdir()
    installation.command = LATER_RELEASE
    installation.env |= {"CONTROLROOM_FILES_DIR": str(tmp_path / "other")}
    installation.env |= {"CONTROLROOM_BACKUP_DIR": str(tmp_path / "backups")}
    assert "file storage is not the one" in failed_start(installation)
    assert not upgrade_backups(tmp_path / "backups")

    installation.run("adopt", "storage")
    installation.createadmin("migrates")
    assert len(upgrade_backups(tmp_path / "backups")) == 1


@pytest.mark.any_database
def test_a_server_without_background_work_deletes_upgrade_backups_after_a_week(installation, tmp_path):
    (shared := tmp_path / "backups").mkdir()
    old = [folder / "controlroom-before-upgrade-1.backup" for folder in (installation.data_dir, shared)]
    recent, other = (installation.data_dir / name for name in ("controlroom-before-upgrade-2.backup", "mine.backup"))
    for file in [*old, other]:
        file.touch()
        os.utime(file, (0, 0))
    recent.touch()
    with Server(installation, *WEB_ONLY, CONTROLROOM_BACKUP_DIR=str(shared)):
        wait_for(lambda: not any(file.exists() for file in old))
    assert recent.exists() and other.exists()
