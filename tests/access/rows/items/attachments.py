from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile

from queues.operations.items import attachments
from tests.access.table import ADDERS, API, CAST, CONSUMER, OWNERS, VIEWERS, on_queue
from tests.access.world import SECRET

ONE = "/attachments/{w.attachment}"


def sent(name, item):
    def given(w):
        place = attachments.Place(w.queue.id, item and getattr(w, item))
        w.attachment = attachments.store(w.cast[name].actor, place, BytesIO(SECRET.encode()), f"{SECRET}.txt").id

    return given


def a_file(w):
    return {"file": SimpleUploadedFile("a.txt", b"a")}


def hidden_from_the_rest(row, allowed):
    return row._replace(statuses=row.statuses | {name: 404 for name in CAST[:-1] if name not in allowed})


unclaimed, claimed, waiting = sent("participant", "pending"), sent("participant", "failed"), sent("participant", None)

ROWS = [
    on_queue("GET", API + "/items/{w.pending}/attachments", VIEWERS, given=unclaimed),
    on_queue("POST", API + "/items/{w.pending}/attachments", ADDERS, 201, body=a_file),
    on_queue("POST", API + "{w.queue.path}/attachments", ADDERS, 201, body=a_file),
    hidden_from_the_rest(on_queue("POST", API + "/leases/{w.lease}/attachments", CONSUMER, 201, body=a_file), CONSUMER),
    on_queue("GET", API + ONE, VIEWERS, given=unclaimed),
    hidden_from_the_rest(on_queue("GET", API + ONE, ["participant"], given=waiting), ["participant"]),
    on_queue("GET", f"{API}{ONE}/content", VIEWERS, given=unclaimed),
    on_queue("DELETE", API + ONE, ADDERS, 204, given=unclaimed),
    on_queue("DELETE", API + ONE, OWNERS, 204, given=claimed),
    on_queue("DELETE", API + ONE, OWNERS, 204, given=sent("owner", "pending")),
    on_queue("GET", "/items/{w.pending}/attach", ADDERS),
    on_queue("POST", "/items/{w.pending}/attach", ADDERS, 302, body=lambda w: a_file(w) | {"submission": "1"}),
    on_queue("GET", ONE, VIEWERS, given=unclaimed),
    on_queue("GET", f"{ONE}/preview", VIEWERS, given=unclaimed),
    on_queue("POST", f"{ONE}/delete", OWNERS, 302, given=claimed),
]
