from tests.access.table import API, LABELLERS, SIGNED_IN, VIEWERS, on_queue, on_site

ROWS = [
    on_site("GET", "/overview", SIGNED_IN),
    on_queue("GET", "/queues/{w.queue.id}/forecast", VIEWERS),
    on_site("GET", f"{API}/overview", SIGNED_IN),
    on_site("GET", f"{API}/throughput", SIGNED_IN),
    on_queue("GET", API + "{w.queue.path}/throughput", VIEWERS),
    on_queue("GET", API + "{w.queue.path}/forecast", VIEWERS),
    on_queue("POST", "/queues/{w.queue.id}/forecast/move-ahead", LABELLERS, 302),
    on_queue("POST", "/queues/{w.queue.id}/forecast/move-overdue-ahead", LABELLERS, 302),
    on_queue("POST", API + "{w.queue.path}/forecast/move-ahead", LABELLERS, 202),
]
