from tests.access.table import ADDERS, API, CONSUMER, SIGNED_IN, VIEWERS, on_queue, on_site

QUEUE = API + "{w.queue.path}"
LEASE_CALLS = {
    "complete": {},
    "exception": {"reason": "Timed out"},
    "defer": {"until": "2030-01-01"},
    "release": {},
    "abandon": {"reason": "Stopped"},
    "heartbeat": {"status": "Posting"},
}


def consumer_demoted(w):
    w.queue.change(consumers={"accounts": []}, participants={"accounts": ["consumer", "participant"]})


ROWS = [
    on_queue("POST", f"{QUEUE}/items", ADDERS, 201, body={"items": [{"data": {"Name": "Ken"}}]}),
    on_queue("GET", f"{QUEUE}/items", VIEWERS),
    on_queue("GET", f"{QUEUE}/contains?key=Ken", VIEWERS),
    on_queue("GET", f"{QUEUE}/report", VIEWERS),
    on_site("GET", f"{API}/items", SIGNED_IN),
    on_site("GET", f"{API}/items?q=class", SIGNED_IN),
    on_queue("GET", API + "/items/{w.locked}", VIEWERS),
    on_queue("GET", API + "/items/{w.locked}/history", VIEWERS),
    on_site("GET", API + "/items/{w.follow_up}/history", SIGNED_IN),
    on_queue("POST", f"{QUEUE}/claim", CONSUMER),
    # Another account's lease does not exist, even for an owner.
    *(
        on_queue("POST", API + "/leases/{w.lease}/" + call, CONSUMER, refusal=404, body=body)
        for call, body in LEASE_CALLS.items()
    ),
    on_queue("POST", API + "/leases/{w.lease}/complete", CONSUMER, 403, refusal=404, given=consumer_demoted),
]
