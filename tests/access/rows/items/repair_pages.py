from bs4 import BeautifulSoup

from queues.models import Queue
from queues.operations.definitions import importing
from tests.access.rows.items.repair_api import batch_of, flagged, held, owners_bulk_action
from tests.access.table import (
    ADDERS,
    CONTRIBUTORS,
    FOLDER_OWNERS,
    LABELLERS,
    OWNERS,
    SIGNED_IN,
    VIEWERS,
    on_queue,
    on_site,
)

QUEUE, SHARED = "/queues/{w.queue.id}", "/queues/{w.shared.id}"
BULK_ACTION, BATCH = "/bulk-actions/{w.bulk_action}", "/batches/{w.batch}"
ONCE = {"submission": "once"}


def item_action(item, word, allowed, given=None, **entries):
    def as_shown(w):
        page = BeautifulSoup(w.founder.browser().get(f"/items/{getattr(w, item)}/do/{word}").text, "html.parser")
        return {each["name"]: each.get("value", "") for each in page.select("main input")} | entries

    path = f"/items/{{w.{item}}}/do/{word}"
    return [
        on_queue("GET", path, allowed, given=given),
        on_queue("POST", path, allowed, 302, given=given, body=as_shown),
    ]


def form(path, allowed, **entries):
    return [on_queue("GET", path, allowed), on_queue("POST", path, allowed, 302, body=ONCE | entries)]


def copied_to_shared(w):
    w.copy = w.founder.post(f"/items/{w.follow_up}/copy", {"queue": w.queue.name})["items"][0]["id"]
    w.copy = w.founder.post(f"/items/{w.copy}/copy", {"queue": "Shared"})["items"][0]["id"]


def confirmed(w):
    owners_bulk_action(w)
    w.cast["owner"].post(f"/bulk-actions/{w.bulk_action}/confirm")


def hidden_batch(w):
    w.batch = w.founder.post(f"{w.queue.path}/items", {"items": [w.item("a")], "batch": {"name": w.queue.name}})[
        "batch"
    ]


def previewed_definition(w):
    plan = importing.plan(w.founder.actor, Queue.objects.get(id=w.queue.id), {"max_retries": 3})
    return {"definition": '{"max_retries": 3}', "previewed": plan.digest}


ROWS = [
    *item_action("failed", "retry", OWNERS),
    *item_action("failed", "correct", OWNERS, rest='{"Age": 1}'),
    *item_action("pending", "hold", OWNERS),
    *item_action("pending", "resume", OWNERS, given=held),
    *item_action("pending", "defer", OWNERS, until="2030-01-01T00:00"),
    *item_action("pending", "priority", LABELLERS, priority="5"),
    *item_action("pending", "tag", LABELLERS, add="seen"),
    *item_action("locked", "unlock", OWNERS),
    *item_action("pending", "exception", OWNERS, reason="Wrong"),
    *item_action("pending", "done", OWNERS),
    *item_action("pending", "cancel", OWNERS),
    *item_action("pending", "delete", OWNERS),
    *item_action("failed", "checked", OWNERS, given=flagged),
    on_queue("POST", f"{QUEUE}/retry-outage-failures", OWNERS, 302),
    on_queue("GET", "/items/{w.pending}/copy", CONTRIBUTORS),
    on_queue("POST", "/items/{w.pending}/copy", CONTRIBUTORS, 302, body=lambda w: ONCE | {"queue": w.shared.id}),
    on_site("GET", "/items/{w.follow_up}/copy", SIGNED_IN),
    on_site("GET", "/items/{w.copy}", SIGNED_IN, given=copied_to_shared),
    *form(f"{QUEUE}/do/retry?rows=all", OWNERS),
    *form(f"{QUEUE}/do/tag?rows=all", LABELLERS, add="seen"),
    *form(f"{QUEUE}/by-keys", LABELLERS, keys="Ken", do="tag", add="seen"),
    *form(f"{QUEUE}/delete-finished", OWNERS, before="2030-01-01", state="exception"),
    on_queue("GET", f"{QUEUE}/bulk-actions", VIEWERS, given=confirmed),
    on_queue("GET", BULK_ACTION, VIEWERS, given=owners_bulk_action),
    on_queue("GET", BULK_ACTION, VIEWERS, given=confirmed),
    on_queue("GET", f"{BULK_ACTION}/keys-not-found.txt", VIEWERS, given=owners_bulk_action),
    on_queue("POST", f"{BULK_ACTION}/confirm", ["owner"], 302, given=owners_bulk_action),
    on_queue("POST", f"{BULK_ACTION}/stop", OWNERS, 302, given=owners_bulk_action),
    on_queue("GET", f"{QUEUE}/report", VIEWERS),
    on_queue("GET", f"{QUEUE}/count", VIEWERS),
    on_queue("GET", f"{QUEUE}/batches", VIEWERS, given=batch_of("owner")),
    on_queue("GET", BATCH, VIEWERS, given=batch_of("owner")),
    on_site("GET", SHARED + "?batch={w.batch}", SIGNED_IN, given=hidden_batch),
    on_queue("POST", f"{BATCH}/close", ADDERS, 302, given=batch_of("participant")),
    on_queue("POST", f"{BATCH}/close", OWNERS, 302, given=batch_of("owner")),
    on_queue("POST", f"{BATCH}/withdraw", ADDERS, 302, given=batch_of("participant")),
    on_queue("POST", f"{BATCH}/withdraw", OWNERS, 302, given=batch_of("owner")),
    on_queue("GET", f"{QUEUE}/definition.json", VIEWERS),
    on_site("GET", f"{SHARED}/definition.json", SIGNED_IN),
    on_site("GET", "/queues/import", FOLDER_OWNERS),
    on_site(
        "POST",
        "/queues/import",
        FOLDER_OWNERS,
        302,
        body=lambda w: {"definition": '{"max_retries": 3}', "name": "New", "folder": w.folder["id"]},
    ),
    on_queue("GET", f"{QUEUE}/import", OWNERS),
    on_queue("POST", f"{QUEUE}/import", OWNERS, 302, body=previewed_definition),
]
