from queues.models import Erasure, Finding
from tests.access.table import API, OWNERS, SIGNED_IN, on_site

ONE = "/erasures/{w.erasure}"
PLACE = ONE + "/places/{w.place}"
TEXT = {"text": "Ann Lee"}


def waiting(w):
    """It is the owner's, and nobody else's."""
    account, fields = w.cast["owner"].account, {"state": "needs_input", "text": "Ann Lee", "found": 1, "created_at": 0}
    w.erasure = Erasure.objects.create(account=account, queue_ids=[w.queue.id], **fields).id
    where = {"queue_id": w.queue.id, "kind": "item", "target": w.pending, "item_id": w.pending}
    w.place = Finding.objects.create(erasure_id=w.erasure, parts=["data"], is_near=False, **where).id


def owning_nothing(w):
    w.shared.change(owners={"accounts": ["founder"]})


def own(method, path, status=200, **options):
    return on_site(method, path, ("owner",), status, refusal=404, given=waiting, **options)


ROWS = [
    on_site("GET", "/erasures", OWNERS, given=owning_nothing),
    on_site("POST", "/erasures", OWNERS, 302, body=TEXT, given=owning_nothing),
    own("GET", ONE),
    own("POST", PLACE, 302, body={"keep": "1"}),
    own("POST", ONE + "/confirm", 302),
    own("POST", ONE + "/stop", 302),
    on_site("GET", API + "/erasures", SIGNED_IN, given=waiting),
    on_site("POST", API + "/erasures", OWNERS, 202, body=TEXT, given=owning_nothing),
    own("GET", API + ONE),
    own("GET", API + ONE + "/places"),
    own("PATCH", API + PLACE, body={"keep": True}),
    own("POST", API + ONE + "/confirm"),
    own("POST", API + ONE + "/stop"),
]
