from tests.access.table import API, OWNERS, SIGNED_IN, VIEWERS, on_queue, on_site

ITEM = API + "/items/{w.waiting}"
PAGE = "/items/{w.waiting}"
APPROVER = ("participant",)
APPROVE_ALL = {"do": {"action": "approve"}, "filter": {}}


def waiting(w):
    w.queue.change(approval={"when": "Amount is not empty", "approvers": {"accounts": list(APPROVER)}})
    item = w.item("waiting")
    (w.waiting,) = w.queue.add(item | {"data": item["data"] | {"Amount": 1}})


def on_waiting(method, path, allowed, approver, status=200, **options):
    return on_queue(method, path, allowed, status, given=waiting, as_approver=approver, **options)


ROWS = [
    on_waiting("POST", f"{ITEM}/approve", APPROVER, 200),
    on_waiting("POST", f"{ITEM}/reject", APPROVER, 200, body={"reason": "No order"}),
    *(on_waiting("GET", path, VIEWERS, 200) for path in (ITEM, f"{ITEM}/history", f"{ITEM}/attachments", PAGE)),
    on_waiting("POST", f"{ITEM}/correct", OWNERS, 403, body=lambda w: {"data": w.item("waiting")["data"]}),
    *(on_waiting("POST", f"{ITEM}/{word}", OWNERS, 403) for word in ("cancel", "reveal")),
    on_waiting("POST", API + "{w.queue.path}/bulk-actions", APPROVER, 404, 202, body=APPROVE_ALL),
    # Whoever may not decide an item is told that it was skipped.
    on_site(
        "POST",
        f"{API}/approvals",
        SIGNED_IN,
        body=lambda w: {"do": {"action": "approve"}, "items": [{"id": w.pending}]},
        changes=False,
    ),
]
