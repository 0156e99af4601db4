from django.core.files.uploadedfile import SimpleUploadedFile

from queues.access import authorization
from queues.models import Import
from queues.operations.imports import lifecycle
from queues.spreadsheets.options import Options
from tests.access.table import ADDERS, OWNERS, VIEWERS, on_queue
from tests.web.forms import FormPage
from tests.web.imports.helpers import run_imports

QUEUE, DRAFT, IMPORT = "/queues/{w.queue.id}", "/queues/{w.draft.id}", "/imports/{w.job}"


def a_file(w):
    return {"file": SimpleUploadedFile(f"{w.queue.name}.csv", b"Name\nclassified pending\nNew\n"), "submission": "once"}


def previewed(w):
    actor = w.cast["participant"].actor
    target = authorization.queue_by_id(actor, w.queue.id)
    w.job = lifecycle.create(actor, target, a_file(w)["file"], Options(), preview=True).id


def asking(w):
    previewed(w)
    lifecycle.resume(w.cast["participant"].actor, w.job, Options())
    run_imports()
    assert Import.objects.get(id=w.job).state == "needs_input"


def as_shown(w):
    return dict(FormPage.open(w.founder, f"/imports/{w.job}/preview").entries) | {"start": ""}


ROWS = [
    on_queue("GET", f"{QUEUE}/imports", VIEWERS, given=previewed),
    on_queue("GET", f"{QUEUE}/imports/new", ADDERS),
    on_queue("POST", f"{QUEUE}/imports/new", ADDERS, 302, body=a_file),
    on_queue("POST", f"{DRAFT}/edit/structure", OWNERS, body=a_file),
    on_queue("GET", f"{IMPORT}/preview", ADDERS, given=previewed),
    on_queue("POST", f"{IMPORT}/preview", ADDERS, 302, given=previewed, body=as_shown),
    on_queue("GET", IMPORT, ADDERS, given=asking),
    on_queue("POST", f"{IMPORT}/answer", ADDERS, 302, given=asking, body={"duplicates": "skip"}),
    on_queue("POST", f"{IMPORT}/discard", ADDERS, 302, given=previewed),
]
