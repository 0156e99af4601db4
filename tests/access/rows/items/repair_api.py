from queues.domain import flags
from queues.models import FinishedItem
from tests.access.table import ADDERS, API, CONTRIBUTORS, LABELLERS, OWNERS, VIEWERS, on_queue

QUEUE = API + "{w.queue.path}"
PENDING, FAILED, LOCKED = (f"{API}/items/{{w.{state}}}" for state in ("pending", "failed", "locked"))
BULK_ACTION, BATCH = API + "/bulk-actions/{w.bulk_action}", API + "/batches/{w.batch}"
RETRY_ALL = {"do": {"action": "retry"}, "filter": {}}
TAG_ALL = {"do": {"action": "tag", "add": ["seen"]}, "filter": {}}


def held(w):
    w.founder.post(f"/items/{w.pending}/hold")


def flagged(w):
    FinishedItem.objects.filter(item=w.failed).update(flags=flags.DOUBLE_WORK)


def owners_bulk_action(w):
    w.bulk_action = w.cast["owner"].post(f"{w.queue.path}/bulk-actions", RETRY_ALL | {"confirm": False})["id"]


def batch_of(name):
    def given(w):
        body = {"items": [w.item("in a batch")], "batch": {}, "close_batch": False}
        w.batch = w.cast[name].post(f"{w.queue.path}/items", body)["batch"]

    return given


ROWS = [
    on_queue("POST", f"{FAILED}/retry", OWNERS),
    on_queue("POST", f"{FAILED}/correct", OWNERS, body=lambda w: {"data": w.item("failed")["data"] | {"Age": 1}}),
    on_queue("POST", f"{PENDING}/hold", OWNERS),
    on_queue("POST", f"{PENDING}/resume", OWNERS, given=held),
    on_queue("POST", f"{PENDING}/defer", OWNERS, body={"until": "2030-01-01"}),
    on_queue("POST", f"{PENDING}/priority", LABELLERS, body={"priority": 5}),
    on_queue("POST", f"{PENDING}/tag", LABELLERS, body={"add": ["seen"]}),
    on_queue("POST", f"{LOCKED}/unlock", OWNERS),
    on_queue("POST", f"{PENDING}/exception", OWNERS, body={"reason": "Wrong"}),
    on_queue("POST", f"{PENDING}/done", OWNERS),
    on_queue("POST", f"{PENDING}/cancel", OWNERS),
    on_queue("POST", f"{FAILED}/checked", OWNERS, given=flagged),
    on_queue("DELETE", PENDING, OWNERS, 204),
    # A copy needs the right to see its source, and to add to its target.
    on_queue("POST", f"{PENDING}/copy", CONTRIBUTORS, 201, body={"queue": "Shared"}),
    on_queue("POST", API + "/items/{w.follow_up}/copy", ADDERS, 201, body=lambda w: {"queue": w.queue.name}),
    on_queue("GET", f"{QUEUE}/bulk-actions", VIEWERS, given=owners_bulk_action),
    on_queue("POST", f"{QUEUE}/bulk-actions", OWNERS, 202, body=RETRY_ALL),
    on_queue("POST", f"{QUEUE}/bulk-actions", LABELLERS, 202, body=TAG_ALL),
    on_queue("GET", BULK_ACTION, VIEWERS, given=owners_bulk_action),
    on_queue("POST", f"{BULK_ACTION}/confirm", ["owner"], given=owners_bulk_action),
    on_queue("POST", f"{BULK_ACTION}/stop", OWNERS, given=owners_bulk_action),
    on_queue("GET", f"{QUEUE}/batches", VIEWERS, given=batch_of("owner")),
    on_queue("GET", BATCH, VIEWERS, given=batch_of("owner")),
    # Participants control only their own batches.
    on_queue("POST", f"{BATCH}/close", ADDERS, given=batch_of("participant")),
    on_queue("POST", f"{BATCH}/close", OWNERS, given=batch_of("owner")),
    on_queue("POST", f"{BATCH}/withdraw", ADDERS, 202, given=batch_of("participant")),
    on_queue("POST", f"{BATCH}/withdraw", OWNERS, 202, given=batch_of("owner")),
]
