from tests.access.situations import below_threshold, paused, retrying, sensitive_field_removed
from tests.access.table import API, OWNERS, QUEUE_ADMINS, SIGNED_IN, VIEWERS, on_queue, on_site

QUEUE = API + "{w.queue.path}"
DRAFT = API + "{w.draft.path}"

ROWS = [
    on_site("GET", f"{API}/queues", SIGNED_IN),
    on_site("POST", f"{API}/queues", QUEUE_ADMINS, 201, body={"name": "New"}),
    on_queue("GET", QUEUE, VIEWERS),
    on_site("GET", f"{API}/queues/Shared", SIGNED_IN),
    on_queue("PATCH", QUEUE, OWNERS, body={"max_retries": 3}),
    on_queue("DELETE", DRAFT, OWNERS, 204),
    on_queue("GET", f"{QUEUE}/definition", VIEWERS),
    on_site("GET", f"{API}/queues/Shared/definition", SIGNED_IN),
    on_queue("POST", f"{DRAFT}/publish", OWNERS),
    on_queue("POST", f"{QUEUE}/pause", OWNERS),
    on_queue("POST", f"{QUEUE}/resume", OWNERS, given=paused),
    on_queue("POST", f"{QUEUE}/start", OWNERS, given=below_threshold),
    on_queue("POST", f"{QUEUE}/unmark", OWNERS, body={"field": "IBAN"}, given=sensitive_field_removed),
    on_queue("POST", f"{QUEUE}/retry-pass", OWNERS, given=retrying),
]
