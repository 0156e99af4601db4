from tests.access.table import API, FOLDER_OWNERS, VIEWERS, on_queue

PAGE, ONE = "/folders/{w.folder[id]}", API + "/folders/{w.folder[name]}"
NARROWED = ("/queues", "/overview", "/reports")
HOOK = {"kind": "webhook", "name": "ERP", "events": ["item.failed"], "url": "https://erp.example.com/hook"}


def with_secrets(w):
    secrets, queues = f"/folders/{w.folder['name']}/secrets", [w.queue.name]
    w.founder.call("PUT", f"{secrets}/SAP", {"value": "classified password", "queues": queues})
    w.founder.call("PUT", f"{secrets}/URL", {"value": "classified address", "plain": True})


def with_hook(w):
    w.hook = w.founder.post(f"/folders/{w.folder['name']}/subscriptions", HOOK)


def a_copy(w):
    return {"name": "Copy", "folder": w.folder["name"]}


ROWS = [
    *(on_queue("GET", root + path + "?folder={w.folder[name]}", VIEWERS) for root in ("", API) for path in NARROWED),
    on_queue("GET", "/queues/{w.queue.id}/copy", FOLDER_OWNERS),
    on_queue("POST", "/queues/{w.queue.id}/copy", FOLDER_OWNERS, 302, body=a_copy),
    on_queue("POST", API + "{w.queue.path}/copy", FOLDER_OWNERS, 201, body=a_copy),
    on_queue("GET", f"{ONE}/secrets", FOLDER_OWNERS, given=with_secrets),
    on_queue("GET", f"{ONE}/secrets/SAP", (), given=with_secrets),
    on_queue("GET", f"{ONE}/secrets/URL", FOLDER_OWNERS, given=with_secrets),
    on_queue("PUT", f"{ONE}/secrets/SAP", FOLDER_OWNERS, body={"value": "another value"}),
    on_queue("PATCH", f"{ONE}/secrets/SAP", FOLDER_OWNERS, body={"queues": []}, given=with_secrets),
    on_queue("DELETE", f"{ONE}/secrets/SAP", FOLDER_OWNERS, 204, given=with_secrets),
    on_queue("GET", f"{PAGE}/secrets", FOLDER_OWNERS, given=with_secrets),
    on_queue("GET", f"{PAGE}/secrets/new", FOLDER_OWNERS),
    on_queue("POST", f"{PAGE}/secrets/new?kind=text", FOLDER_OWNERS, 302, body={"name": "New", "value": "a value"}),
    on_queue("GET", f"{PAGE}/secrets/SAP/edit", FOLDER_OWNERS, given=with_secrets),
    on_queue("POST", f"{PAGE}/secrets/SAP/edit", FOLDER_OWNERS, 302, body={"value": "another"}, given=with_secrets),
    on_queue("GET", f"{PAGE}/secrets/SAP/queues", FOLDER_OWNERS, given=with_secrets),
    on_queue("POST", f"{PAGE}/secrets/SAP/queues", FOLDER_OWNERS, 302, given=with_secrets),
    on_queue("POST", f"{PAGE}/secrets/SAP/delete", FOLDER_OWNERS, 302, given=with_secrets),
    on_queue("POST", f"{PAGE}/secrets/confirm", FOLDER_OWNERS, 302, changes=False),
    on_queue("GET", f"{ONE}/subscriptions", FOLDER_OWNERS, given=with_hook),
    on_queue("POST", f"{ONE}/subscriptions", FOLDER_OWNERS, 201, body=HOOK),
    on_queue("DELETE", API + "/subscriptions/{w.hook[id]}", FOLDER_OWNERS, 204, given=with_hook),
    on_queue("GET", "/subscriptions/{w.hook[id]}", FOLDER_OWNERS, given=with_hook),
    on_queue("GET", f"{PAGE}/subscriptions", FOLDER_OWNERS, given=with_hook),
    on_queue("GET", f"{PAGE}/subscriptions/new/webhook", FOLDER_OWNERS),
    on_queue("POST", f"{PAGE}/subscriptions/new/slack", FOLDER_OWNERS, 302, body=HOOK),
]
