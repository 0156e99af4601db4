from tests.access.situations import below_threshold, paused, retrying
from tests.access.table import OWNERS, SIGNED_IN, VIEWERS, on_queue, on_site

QUEUE = "/queues/{w.queue.id}"

ROWS = [
    on_site("GET", "/", SIGNED_IN, 302),
    on_site("GET", "/queues", SIGNED_IN),
    on_site("GET", "/queues?q=class", SIGNED_IN),
    on_site("GET", "/activity", SIGNED_IN),
    on_queue("GET", QUEUE, VIEWERS),
    on_queue("GET", "/queues/{w.draft.id}", VIEWERS),
    on_site("GET", "/queues/{w.shared.id}", SIGNED_IN),
    on_queue("POST", f"{QUEUE}/pause", OWNERS, 302),
    on_queue("POST", f"{QUEUE}/resume", OWNERS, 302, given=paused),
    on_queue("POST", f"{QUEUE}/start", OWNERS, 302, given=below_threshold),
    on_queue("POST", f"{QUEUE}/retry-pass", OWNERS, 302, given=retrying),
    on_queue("GET", "/items/{w.failed}", VIEWERS),
    on_queue("GET", "/items/{w.locked}", VIEWERS),
    on_site("GET", "/items/{w.follow_up}", SIGNED_IN),
    on_queue("GET", "/items/{w.failed}/data.json", VIEWERS),
]
