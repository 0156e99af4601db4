"""The faults. Each waits until it has a victim, and leaves the mending to the product and the service manager."""

import time
from contextlib import suppress
from itertools import chain, cycle, islice

import psutil

from tests.faults.cluster import children, kill, kill_all_of
from tests.live.processes import is_running, wait_for

FULL_DISK_SECONDS = 2


def _children_of_serve(cluster, *, listening):
    found = []
    for child in children(cluster.server):
        with suppress(psutil.Error):
            listens = any(each.status == psutil.CONN_LISTEN for each in child.net_connections())
            # One that is still starting has few threads.
            if listens == listening and child.num_threads() > 3:
                found.append(child)
    return found


def job_workers(cluster):
    return children(cluster.worker) if cluster.worker else _children_of_serve(cluster, listening=False)


def _running(service):
    wait_for(lambda: is_running(service.process) and service.is_ready())
    return service


def kill_web_worker(cluster, chance):
    kill(chance.choice(wait_for(lambda: _children_of_serve(cluster, listening=True))))


def kill_serve(cluster, chance):
    kill_all_of(_running(cluster.server))


def kill_serve_but_not_its_children(cluster, chance):
    cluster.orphans += children(_running(cluster.server))
    kill(cluster.server.process)
    wait_for(lambda: not any(map(is_running, cluster.orphans)))


def kill_bot(cluster, chance):
    kill(_running(chance.choice(cluster.bots)).process)


def drop_replies(cluster, chance):
    """Half of all replies, until those to several adds and claims are among them."""
    usual, before = cluster.drops, len(cluster.proxy.dropped)
    cluster.drops = lambda request: chance.random() < 0.5
    for call in ("/items ", "/claim "):
        wait_for(lambda call=call: sum(call in request for request in cluster.proxy.dropped[before:]) >= 3)
    cluster.drops = usual


def fill_disk(cluster, chance):
    with cluster.disk.full():
        time.sleep(FULL_DISK_SECONDS)


def kill_background(cluster, chance):
    kill(*wait_for(lambda: job_workers(cluster)))


def kill_celery_worker(cluster, chance):
    wait_for(lambda: children(cluster.worker))
    kill_all_of(cluster.worker)


def kill_celery_child(cluster, chance):
    kill(chance.choice(wait_for(lambda: children(cluster.worker))))


def kill_beat(cluster, chance):
    kill_all_of(_running(cluster.beat))


def restart_postgresql(cluster, chance):
    stopping = _running(cluster.database).process
    cluster.database.ask_to_stop()
    wait_for(lambda: not is_running(stopping))


def kill_postgresql(cluster, chance):
    kill_all_of(_running(cluster.database))


def restart_redis(cluster, chance):
    _running(cluster.broker).ask_to_stop()


def kill_redis(cluster, chance):
    kill_all_of(_running(cluster.broker))


_ANYWHERE = [kill_web_worker, kill_serve, kill_serve_but_not_its_children, kill_bot, drop_replies, fill_disk]
_OF_SERVICES = [restart_postgresql, kill_postgresql, restart_redis, kill_redis]
ON = {
    "sqlite": [*_ANYWHERE, kill_background],
    "postgresql": [*_ANYWHERE, kill_celery_worker, kill_celery_child, kill_beat, *_OF_SERVICES],
}
_SLOW = (kill_serve, kill_serve_but_not_its_children, fill_disk)
NAMES = sorted({inject.__name__ for injectors in ON.values() for inject in injectors})


def in_turn(injectors, count, chance):
    """In shuffled rounds. The first has every kind, and each second one leaves out those after which all must wait."""
    quick = [inject for inject in injectors if inject not in _SLOW] or injectors
    rounds = (chance.sample(kinds, len(kinds)) for kinds in cycle([injectors, quick]))
    return list(islice(chain.from_iterable(rounds), count))
