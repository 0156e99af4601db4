from tests.access.table import API, CONSUMER, VIEWERS, on_queue
from tests.access.world import SECRET
from tests.operations.runs.watcher import Watcher


def upload(offset):
    return {"stream": "stdout", "offset": offset, "lines": [{"text": f"{SECRET} line\n"}]}


def logged(w):
    w.run = Watcher(w.queue, f"{SECRET} machine").start()
    for path in (f"/runs/{w.run.id}/log", f"/leases/{w.lease}/log"):
        w.cast["consumer"].post(path, upload(0))


ROWS = [
    on_queue("POST", API + "/leases/{w.lease}/log", CONSUMER, refusal=404, body=upload(0)),
    on_queue("POST", API + "/runs/{w.run.id}/log", CONSUMER, body=upload(100), given=logged),
    on_queue("GET", API + "/runs/{w.run.id}/log", VIEWERS, given=logged),
    on_queue("GET", API + "/items/{w.locked}/attempts/1/log", VIEWERS, given=logged),
    on_queue("GET", "/runs/{w.run.id}/log", VIEWERS, given=logged),
    on_queue("GET", "/items/{w.locked}/attempts/1/log", VIEWERS, given=logged),
]
