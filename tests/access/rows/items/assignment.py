from queues.models import FinishedItem
from tests.access.rows.items import attachments
from tests.access.rows.items.repair_pages import item_action
from tests.access.table import API, OWNERS, on_queue

FAILED = "/items/{w.failed}"


def offered(w):
    w.queue.change(business_exceptions_to={"accounts": ["viewer"]})
    FinishedItem.objects.filter(item=w.failed).update(failure_kind="business")


def assigned(w):
    w.queue.act(w.failed, "assign", to="viewer")


ROWS = [
    on_queue("POST", f"{API}{FAILED}/assign", OWNERS, body={"to": "viewer"}),
    on_queue("POST", f"{API}{FAILED}/assign", [*OWNERS, "viewer"], body={"to": "viewer"}, given=offered),
    on_queue("POST", f"{API}{FAILED}/take", ["viewer"], given=offered),
    *item_action("failed", "assign", OWNERS, to="0", comment="Nobody's"),
    on_queue("POST", f"{FAILED}/take", ["viewer"], 302, given=offered),
    on_queue("POST", f"{FAILED}/hand-back", ["viewer"], 302, given=assigned),
]

# The calls that reach the failed item, and what its assignee gets. On every other row they get what the outsider does.
_AS_ASSIGNEE = {
    **{f"GET {path}": 200 for path in ("/my-work", f"{API}/my-work")},
    **{f"POST {API}{FAILED}/{word}": 200 for word in ("take", "comment", "retry", "correct")},
    **{f"POST {API}{FAILED}/{word}": 403 for word in ("assign", "checked", "reveal")},
    **{f"GET {FAILED}{page}": 200 for page in ("", "/data.json", "/comment", "/do/retry", "/do/correct")},
    **{f"GET {FAILED}/do/{word}": 403 for word in ("assign", "checked")},
    **{f"POST {FAILED}/{page}": 302 for page in ("take", "hand-back", "comment", "do/retry", "do/correct")},
    **{f"POST {FAILED}/{page}": 403 for page in ("do/assign", "do/checked", "reveal")},
}


def as_assignee(row):
    return 403 if row.given is attachments.claimed else _AS_ASSIGNEE.get(f"{row.method} {row.path}")
