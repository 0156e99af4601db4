from django.core.files.uploadedfile import SimpleUploadedFile

from tests.access.table import ADDERS, API, OWNERS, VIEWERS, on_queue
from tests.access.world import SECRET
from tests.operations.imports.helpers import run_imports, upload

IMPORTS, IMPORT = API + "{w.queue.path}/imports", API + "/imports/{w.file_import}"
# One row is already in the queue, so the import waits for an answer.
CONTENT = f"Name\n{SECRET} pending\n"


def waiting_import_of(name):
    def given(w):
        w.file_import = upload(w.queue, CONTENT, f"{SECRET}.csv", caller=w.cast[name])["id"]
        run_imports()

    return given


ROWS = [
    on_queue("GET", IMPORTS, VIEWERS, given=waiting_import_of("owner")),
    on_queue("POST", IMPORTS, ADDERS, 202, body=lambda w: {"file": SimpleUploadedFile("a.csv", CONTENT.encode())}),
    # Participants see only their own imports.
    on_queue("GET", IMPORT, ADDERS, given=waiting_import_of("participant")),
    on_queue("GET", IMPORT, OWNERS, given=waiting_import_of("owner")),
    on_queue(
        "POST", f"{IMPORT}/resume", ADDERS, 202, body={"duplicates": "skip"}, given=waiting_import_of("participant")
    ),
    on_queue("POST", f"{IMPORT}/resume", OWNERS, 202, body={"duplicates": "skip"}, given=waiting_import_of("owner")),
    on_queue("DELETE", IMPORT, OWNERS, 204, given=waiting_import_of("owner")),
]
