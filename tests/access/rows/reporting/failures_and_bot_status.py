from tests.access.table import API, CONTRIBUTORS, OWNERS, SIGNED_IN, VIEWERS, on_queue, on_site

COMMENT = {"comment": "Asked the vendor", "submission": "1"}

ROWS = [
    on_queue("GET", "/queues/{w.queue.id}/failures", VIEWERS),
    on_queue("GET", API + "{w.queue.path}/failures", VIEWERS),
    on_queue("GET", "/queues/{w.queue.id}/failures/acknowledge", OWNERS),
    on_queue("POST", "/queues/{w.queue.id}/failures/acknowledge", OWNERS, 302, body={"count": 100}),
    on_queue("POST", API + "{w.queue.path}/failures/acknowledge", OWNERS),
    on_queue("GET", "/items/{w.failed}/comment", CONTRIBUTORS),
    on_queue("POST", "/items/{w.failed}/comment", CONTRIBUTORS, 302, body=COMMENT),
    on_queue("POST", API + "/items/{w.failed}/comment", CONTRIBUTORS, body={"comment": "Asked the vendor"}),
    on_site("GET", "/bot-status", SIGNED_IN),
    on_site("GET", f"{API}/bots", SIGNED_IN),
]
