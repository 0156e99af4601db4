from tests.access.rows.items.import_api import waiting_import_of
from tests.access.rows.items.repair_pages import form, item_action
from tests.access.table import API, OWNERS, on_queue

QUEUE = API + "{w.queue.path}"

ROWS = [
    on_queue("POST", API + "/items/{w.pending}/erase", OWNERS),
    on_queue("POST", f"{QUEUE}/bulk-actions", OWNERS, 202, body={"do": {"action": "erase"}, "filter": {}}),
    on_queue("GET", f"{QUEUE}/retention?days=30", OWNERS),
    on_queue("POST", API + "/imports/{w.file_import}/erase", OWNERS, given=waiting_import_of("owner")),
    on_queue("POST", "/imports/{w.file_import}/erase", OWNERS, 302, given=waiting_import_of("owner")),
    *item_action("pending", "erase", OWNERS),
    *form("/queues/{w.queue.id}/do/erase?rows=all", OWNERS),
]
