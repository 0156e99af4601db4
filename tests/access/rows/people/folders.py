from queues.models import Account, Queue
from queues.operations.queues import moving
from queues.web.common import merging
from tests.access.table import ADMIN, API, FOLDER_OWNERS, OWNERS, QUEUE_ADMINS, SIGNED_IN, VIEWERS, on_queue, on_site
from tests.access.world import SECRET

PAGE, ONE = "/folders/{w.folder[id]}", API + "/folders/{w.folder[name]}"
BOT, API_BOT = PAGE + "/bots/{w.bot.id}", API + "/bots/{w.bot.id}"
MOVE = "/queues/{w.queue.id}/move"


def a_bot(w):
    w.bot = Account.objects.get(id=w.founder.post("/bots", {"name": f"{SECRET}-bot", "folder": w.folder["name"]})["id"])
    w.token = w.bot.tokens.get()


def a_site_bot(w):
    w.bot = Account.objects.get(id=w.cast["admin"].post("/bots", {"name": f"{SECRET}-bot"})["id"])


def emptied(w):
    Queue.objects.update(folder=None)


def another_folder(w):
    w.other = w.founder.post("/folders", {"name": "Other", "owners": {"accounts": list(SIGNED_IN)}})


def as_previewed(w):
    queue = Queue.objects.get(id=w.queue.id)
    changes = moving.access_changes(w.caller.actor, queue, moving.destination(w.founder.actor, queue, "Other"))
    return {"to": w.other["id"], "previewed": merging.fingerprint(changes)}


def in_folder(name):
    return lambda w: {"name": name, "folder": w.folder["name"]}


ROWS = [
    on_site("GET", "/folders", SIGNED_IN),
    on_site("GET", "/folders/new", QUEUE_ADMINS),
    on_site("POST", "/folders/new", QUEUE_ADMINS, 302, body={"name": "New"}),
    on_queue("GET", PAGE, VIEWERS),
    on_queue("GET", f"{PAGE}/rename", FOLDER_OWNERS),
    on_queue("POST", f"{PAGE}/rename", FOLDER_OWNERS, 302, body={"name": "Renamed"}),
    on_site("POST", f"{PAGE}/delete", FOLDER_OWNERS, 302, refusal=404, given=emptied),
    on_queue("GET", f"{PAGE}/members/viewers", FOLDER_OWNERS),
    on_queue(
        "POST", f"{PAGE}/members/viewers", FOLDER_OWNERS, 302, body=lambda w: {"members": f"a{w.caller.account.id}"}
    ),
    on_queue("GET", f"{PAGE}/bots", FOLDER_OWNERS, given=a_bot),
    on_queue("POST", f"{PAGE}/bots", FOLDER_OWNERS, body={"name": "bot-1", "lists": "consumers"}),
    on_queue("GET", f"{BOT}/tokens", FOLDER_OWNERS, given=a_bot),
    on_queue("POST", f"{BOT}/tokens", FOLDER_OWNERS, given=a_bot),
    on_queue("POST", BOT + "/tokens/{w.token.id}/revoke", FOLDER_OWNERS, 302, given=a_bot),
    on_queue("POST", f"{BOT}/remove", FOLDER_OWNERS, 302, given=a_bot),
    on_queue("POST", f"{BOT}/tokens", FOLDER_OWNERS, 404, given=a_site_bot),
    on_queue("GET", MOVE, OWNERS),
    on_queue("GET", MOVE + "?to={w.other[id]}", FOLDER_OWNERS, given=another_folder),
    on_queue("POST", MOVE, FOLDER_OWNERS, 302, body=as_previewed, given=another_folder),
    *(on_queue("GET", path + "?folder={w.folder[name]}", FOLDER_OWNERS) for path in ("/audit", f"{API}/audit")),
    *(on_queue("GET", start + "/audit/export.csv?folder={w.folder[name]}", FOLDER_OWNERS) for start in ("", API)),
    on_site("GET", f"{API}/folders", SIGNED_IN),
    on_site("POST", f"{API}/folders", QUEUE_ADMINS, 201, body={"name": "New"}),
    on_queue("GET", ONE, VIEWERS),
    on_queue("PATCH", ONE, FOLDER_OWNERS, body={"viewers": {"accounts": ["outsider"]}}),
    on_site("DELETE", ONE, FOLDER_OWNERS, 204, refusal=404, given=emptied),
    on_queue("GET", f"{ONE}/bots", FOLDER_OWNERS, given=a_bot),
    on_site("POST", f"{API}/queues", FOLDER_OWNERS, 201, body=in_folder("New")),
    on_site("POST", f"{API}/bots", FOLDER_OWNERS, 201, body=in_folder("bot-1")),
    on_queue("GET", API + "{w.queue.path}/move-preview?folder=Other", FOLDER_OWNERS, given=another_folder),
    on_queue("PATCH", API + "{w.queue.path}", FOLDER_OWNERS, body={"folder": "Other"}, given=another_folder),
    on_queue("PATCH", API + "{w.queue.path}", QUEUE_ADMINS, body={"folder": None}),
    on_site("GET", f"{API_BOT}/tokens", FOLDER_OWNERS, given=a_bot),
    on_site("POST", f"{API_BOT}/tokens", FOLDER_OWNERS, 201, given=a_bot),
    on_site("POST", f"{API_BOT}/tokens", ADMIN, 201, given=a_site_bot),
    on_site("DELETE", API_BOT + "/tokens/{w.token.id}", FOLDER_OWNERS, 204, given=a_bot),
    on_site("DELETE", API_BOT, FOLDER_OWNERS, 204, given=a_bot),
    on_site("DELETE", API_BOT, ADMIN, 204, given=a_site_bot),
]
