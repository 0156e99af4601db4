from tests.access.table import API, CONSUMER, OWNERS, SIGNED_IN, VIEWERS, on_queue, on_site
from tests.access.world import SECRET
from tests.operations.runs.watcher import Watcher


def running(w):
    w.run = Watcher(w.queue, f"{SECRET} machine").start()


def stopped(w):
    running(w)
    w.run.command("stop")


ROWS = [
    on_queue("POST", API + "{w.queue.path}/runs", CONSUMER, 201, body={"worker": "vm"}),
    on_queue("POST", API + "/runs/{w.run.id}/heartbeat", CONSUMER, given=running, changes=False),
    on_queue("POST", API + "/runs/{w.run.id}/finish", CONSUMER, body={"exit_code": 0}, given=running),
    on_site("GET", API + "/runs", SIGNED_IN, given=running),
    on_queue("GET", API + "/runs/{w.run.id}", VIEWERS, given=running),
    on_queue("POST", API + "/runs/{w.run.id}/stop", OWNERS, given=running),
    on_queue("POST", API + "/runs/{w.run.id}/kill", OWNERS, given=running),
    on_queue("POST", API + "/runs/{w.run.id}/resume", OWNERS, given=stopped),
    on_site("GET", "/runs", SIGNED_IN, given=running),
    on_queue("GET", "/queues/{w.queue.id}/runs", VIEWERS, given=running),
    on_queue("GET", "/runs/{w.run.id}", VIEWERS, given=running),
    on_queue("POST", "/runs/{w.run.id}/stop", OWNERS, 302, given=running),
    on_queue("POST", "/runs/{w.run.id}/kill", OWNERS, 302, given=running),
    on_queue("POST", "/runs/{w.run.id}/resume", OWNERS, 302, given=stopped),
]
