from queues.operations.items import approvals
from queues.web.items import lookup
from tests.access.rows.items.approval import APPROVER
from tests.access.rows.items.approval import waiting as add_waiting
from tests.access.table import API, SIGNED_IN, on_queue, on_site


def waiting(w):
    add_waiting(w)
    w.decision = {"do": "approve", "shown": f"{w.waiting}:{approvals.version_of(lookup.load(w.waiting))}"}


ONE, MANY = "/my-work/approvals/{w.waiting}", "/my-work/approvals?rows={w.waiting}"

ROWS = [
    on_site("GET", "/my-work", SIGNED_IN, given=waiting, as_approver=200),
    on_site("GET", "/my-work/next", SIGNED_IN, 302, given=waiting),
    on_queue("GET", ONE, APPROVER, given=waiting, as_approver=200),
    on_queue("POST", ONE, APPROVER, 302, body=lambda w: w.decision, given=waiting, as_approver=302),
    on_site("GET", MANY, APPROVER, given=waiting, as_approver=200),
    on_site("POST", MANY, APPROVER, 302, body=lambda w: w.decision, given=waiting, as_approver=302),
    on_site("GET", "/account/email", SIGNED_IN),
    on_site("POST", "/account/email", SIGNED_IN, 302, body={"digest": "off"}),
    on_site("GET", f"{API}/my-work", SIGNED_IN, given=waiting, as_approver=200),
    on_site("GET", f"{API}/my-work/email", SIGNED_IN),
    on_site("PATCH", f"{API}/my-work/email", SIGNED_IN, body={"digest": "off"}),
]
