from tests.access.table import API, OWNERS, on_queue

ROWS = [on_queue("POST", start + "/items/{w.failed}/reveal", OWNERS) for start in ("", API)]
