from django.core.files.uploadedfile import SimpleUploadedFile

from tests.access.table import API, CAST, CONSUMER, EVERYONE, Row, on_queue, on_site
from tests.operations.robocorp.task import Task

PROCESS = "/robocorp/process-v1/workspaces/w/processes/{w.queue.name}"
RUN = f"{PROCESS}/runs/r/robotRuns/other"
ITEM = "/robocorp/json-v1/workspaces/w/workitems/{w.lease}"
OUTPUT = "/robocorp/json-v1/workspaces/w/workitems/{w.output}"
TASK = f"{API}/robocorp-tasks/one"
NEW_FILE = {"fileName": "a.pdf", "fileSize": 3}


def started(w):
    w.task = Task(w.cast["consumer"], w.queue.name)
    w.task.tell("start", lease=w.lease)
    w.task.on("GET", w.lease, "data")


def with_output(w):
    started(w)
    w.output = w.task.output(w.lease, {})
    w.task.on("GET", w.output, "data")


def with_file(w):
    started(w)
    w.upload = w.task.announce(w.lease, "plain.pdf")
    w.task.send(w.upload)
    w.file = w.task.on("GET", w.lease, "files")[-1]["fileId"]
    w.download = w.task.on("GET", w.lease, f"files/{w.file}")["url"]


def demoted(given):
    def prepare(w):
        given(w)
        w.queue.change(consumers={"accounts": []}, participants={"accounts": ["consumer", "participant"]})

    return prepare


def own(method, path, given=started, status=200, refusal=404, **options):
    """Another account's attempts, outputs and tasks do not exist, even for an owner."""
    return on_site(method, path, CONSUMER, status, refusal=refusal, given=given, **options)


def by_link(method, name, status, given=with_file, **options):
    """A link works for whoever has it, and as long as its maker has the right."""
    body = (lambda w: {"file": SimpleUploadedFile("any", b"abc")}) if (method, status) == ("POST", 200) else None
    path = f"/robocorp/{name}?link={{w.link}}"

    def prepare(w):
        given(w)
        w.link = getattr(w, name).partition("=")[2]

    return Row(method, path, dict.fromkeys(CAST, status), body, prepare, **options)


ROWS = [
    on_queue("POST", f"{RUN}/reserve-next-work-item", CONSUMER),
    own("POST", f"{RUN}/release-work-item", body=lambda w: {"workItemId": w.lease, "state": "COMPLETED"}),
    own("POST", PROCESS + "/work-items/{w.lease}/output", body={"payload": {}}),
    own("GET", f"{ITEM}/data", refusal=403),
    own("GET", f"{OUTPUT}/data", with_output, refusal=403),
    own("PUT", f"{OUTPUT}/data", with_output, body={"Name": "Ken"}),
    own("PUT", f"{ITEM}/data", body=lambda w: w.item("locked")["data"] | {"Paid": True}),
    own("GET", f"{ITEM}/files"),
    own("GET", f"{ITEM}/files", demoted(started), 403),
    own("POST", f"{ITEM}/files", body=NEW_FILE, changes=False),
    own("POST", f"{OUTPUT}/files", with_output, body=NEW_FILE),
    own("GET", ITEM + "/files/{w.file}", with_file),
    own("DELETE", ITEM + "/files/{w.file}", with_file),
    on_site("GET", "/robocorp/download?link=guessed", EVERYONE, 403),
    by_link("GET", "download", 200),
    by_link("POST", "upload", 200),
    by_link("GET", "download", 403, demoted(with_file)),
    by_link("POST", "upload", 403, demoted(with_file)),
    own("POST", f"{TASK}/start", None, body=lambda w: {"lease": w.lease}),
    own("POST", f"{TASK}/heartbeat", body={"stop": True}),
    own("POST", f"{TASK}/end", body={"outcome": "completed"}),
    own("POST", f"{TASK}/end", demoted(started), 403, body={"outcome": "completed"}),
]
