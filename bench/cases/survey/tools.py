"""The client's calls, and the commands."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import islice

from bench.cases.survey.features import MEMBER, SECRET, Features
from bench.cases.survey.figures import Figure, Figures, quickest, seconds
from bench.cases.survey.sample import ENCRYPTED, ROWS, WIDE, Site
from controlroom_client import ControlRoom
from tests.live.installation import ADMIN, Installation


def client_calls(features: Features) -> Figures:
    site, server = features.site, features.site.server
    with (
        ControlRoom(server.url, server.installation.admin_token) as room,
        ControlRoom(server.url, site.bots[0]["token"]) as bot,
        ControlRoom(server.url, features.member_token) as member,
    ):
        queue, item_id, batch = room.queue(WIDE), site.pending(), room.queue(WIDE).open_batch("束")
        rows = [site.data() for _row in range(ROWS * site.scale)]
        failed = [site.failed() for _try in range(3)]

        def work(name: str) -> None:
            item = bot.queue(name).claim()
            assert item
            item.heartbeat(status="処理中")
            item.log_sender.write("伝票を登録しました\n")
            item.complete({"伝票": item.data["番号"]})

        flat: dict[str, Callable[[], object]] = {
            "claim, heartbeat, log and complete": partial(work, WIDE),
            "claim, heartbeat, log and complete, encrypted": partial(work, ENCRYPTED),
            "queue.add of one": lambda: queue.add([site.data()]),
            "queue.contains": partial(queue.contains, "none"),
            "queue.counts": queue.counts,
            "room.item": partial(room.item, item_id),
            "room.items, the first 100": lambda: list(islice(room.items(), 100)),
            "batch.add": lambda: batch.add([site.data()]),
            "batch.progress": batch.progress,
            "queue.claim with a wait": lambda: bot.queue(WIDE).claim(wait=5),
            "queue.secret": partial(bot.queue(WIDE).secret, SECRET),
            "room.my_work, the first 100": lambda: list(islice(member.my_work(), 100)),
            "item.approve": lambda: member.item(features.awaiting()).approve(),
            "item.assign": lambda: room.item(failed.pop()).assign(MEMBER),
        }
        growing: dict[str, Callable[[], object]] = {
            "room.queues": room.queues,
            "queue.items, every failure": lambda: [
                item.data for item in room.queue(ENCRYPTED).items(state="exception")
            ],
            "queue.add of many": lambda: room.queue(site.new_queue()).add(rows),
        }
        return {f"client: {name}": Figure(quickest(call), name in growing) for name, call in (flat | growing).items()}


def client_commands(site: Site) -> Figures:
    """Each time includes the command's start."""
    server = site.server
    tree = str(server.installation.folder / "definitions")

    def run(module: str, token: str, *arguments: str) -> None:
        env = os.environ | {"CONTROLROOM_URL": server.url, "CONTROLROOM_TOKEN": token}
        done = subprocess.run([sys.executable, "-m", module, *arguments], env=env, capture_output=True, text=True)
        assert not done.returncode, done.stdout + done.stderr

    config = partial(run, "controlroom_client.config", server.installation.admin_token)
    bot = partial(run, "controlroom_client", site.bots[0]["token"])
    queue = site.new_queue(10 * site.scale)
    site.api.put(f"/queues/{queue}/secrets/{SECRET}", json={"value": site.name() * 3}).raise_for_status()
    timed = {
        "controlroom-config export": partial(config, "export", tree),
        "controlroom-config apply, with nothing to change": partial(config, "apply", tree),
        "controlroom-bot run, with a secret and a log": partial(
            bot, "run", "--queue", queue, "--secret", SECRET, "--", "hostname"
        ),
    }
    figures = {name: Figure(seconds(command), grows=True) for name, command in timed.items()}
    return figures | {"controlroom-bot watch, to the end of a run": Figure(_watched_run(site))}


def _watched_run(site: Site) -> float:
    queue, started = site.new_queue(1), time.perf_counter()
    env = os.environ | {"CONTROLROOM_URL": site.server.url, "CONTROLROOM_TOKEN": site.bots[0]["token"]}
    command = [sys.executable, "-m", "controlroom_client", "watch", "--queue", queue, "--", "hostname"]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as watcher:
        while not any(run["ended_at"] for run in site.api.get("/runs", params={"queue": queue}).json()["results"]):
            assert watcher.poll() is None
            time.sleep(0.02)
        taken = time.perf_counter() - started
        watcher.terminate()
    return taken


def commands(site: Site, empty: Installation) -> Figures:
    """After the server has stopped. Each time includes the command's start."""
    place = site.server.installation
    sheet, backup = place.folder / "rows.csv", str(place.folder / "backup.zip")
    sheet.write_bytes(site.sheet(ROWS * site.scale))
    figures = {"token": Figure(seconds(place.token))}
    for arguments in ("import", WIDE, str(sheet), "--as", ADMIN), ("backup", backup):
        figures[arguments[0]] = Figure(seconds(partial(place.run, *arguments)), grows=True)
    keys = str(place.data_dir / "encryption-keys")
    figures["restore"] = Figure(seconds(partial(empty.run, "restore", backup, CONTROLROOM_KEY_FILE=keys)), grows=True)
    figures["compact"] = Figure(seconds(partial(place.run, "compact")), grows=True)
    return {f"controlroom {name}": figure for name, figure in figures.items()}


def rotation(place: Installation) -> Figures:
    """While the server runs, since its background work does the encrypting."""

    def rotate() -> None:
        place.run("keys", "rotate")
        while "still being encrypted" in place.run("keys", "list").stdout:
            continue

    added = Figure(seconds(partial(place.run, "keys", "add")))
    return {"controlroom keys add": added, "controlroom keys rotate, to its end": Figure(seconds(rotate), grows=True)}
