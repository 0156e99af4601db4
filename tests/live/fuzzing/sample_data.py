"""Real names and ids on a running server, so that generated calls get past "not found"."""

import copy
import itertools
import subprocess
import sys

ROLES = ("nobody", "outsider", "participant", "consumer", "owner", "admin")
MEMBERS = {f"{role}s": {"accounts": [role]} for role in ("owner", "participant", "consumer")}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
# In turn: all is well, a row is rejected, and a question is asked.
SHEETS = [b"Name,Amount\nAda,1\n", b"Name,Amount\nBo,2\n,x\n", b"Name,Due\nCy,01/02/2027\n"]
FIELDS = [
    {"name": "Amount", "type": "number"},
    {"name": "Due", "type": "date"},
    {"name": "Card", "sensitive": True},
]
_STATES = ("pending", "hold", "locked", "complete", "exception", "abandon")
_APPLIES_TO = {
    "repair.resume": "hold",
    "repair.unlock": "locked",
    **dict.fromkeys(("repair.retry", "repair.done", "repair.correct"), "exception"),
}
_RUN_JOBS = """
import django; django.setup()
from queues import tasks
from queues.models import BulkAction, Erasure, Import, Reencryption
from queues.operations import jobs
runners = (Import, tasks.run_import), (BulkAction, tasks.run_bulk_action), (Reencryption, tasks.run_reencryption)
for model, task in (*runners, (Erasure, tasks.run_erasure)):
    for job in jobs.take_waiting(model):
        task(*job)
"""


class SampleData:
    def __init__(self, server, receiver, random):
        """`receiver` is the host and port of every webhook."""
        self.server, self.receiver, self.random = server, receiver, random
        self.url = f"http://{receiver}/hook"
        self.numbers = itertools.count()
        self.clients = {"admin": server.api()}
        bots = {role: self.post("admin", "/bots", name=role) for role in ROLES[1:-1]}
        self.tokens = {role: bot["token"] for role, bot in bots.items()} | {"admin": server.installation.admin_token}
        self.clients = {role: server.api(token) for role, token in self.tokens.items()}
        server.installation.createadmin("colleague")
        self.colleague = server.api(server.installation.token("colleague"))
        self.spare_bot = self.post("admin", "/bots", name="spare")["id"]
        self.queues = [self.new_queue(), self.new_queue(fields=FIELDS, encrypted=True)]
        self.items = [self.item_in(state) for state in _STATES]
        self.imports = [self.new_import(sheet) for sheet in SHEETS]
        self.bulk_actions = [self.new_bulk_action(confirm=False)]
        self.new_webhook()
        self.erasure = self.secrets_in = None
        self.run_jobs()

    def run_jobs(self):
        """The server has no background work, so that it sends nothing anywhere."""
        env = self.server.installation.env | {"DJANGO_SETTINGS_MODULE": "controlroom.settings"}
        done = subprocess.run([sys.executable, "-c", _RUN_JOBS], env=env, capture_output=True, text=True)
        assert not done.returncode and "Traceback" not in done.stderr, done.stderr

    def send(self, role, path, **request):
        response = self.clients[role].post(path, **request)
        assert response.is_success, f"{path}: {response.text}"
        return response.json()

    def post(self, role, path, **body):
        return self.send(role, path, json=body)

    def name(self):
        return f"Name {next(self.numbers)}"

    def queue(self):
        return self.random.choice(self.queues)

    def new_queue(self, **settings):
        members = copy.deepcopy(MEMBERS)
        members["participants"]["accounts"].append("consumer")
        members["consumers"]["accounts"].append("spare")
        name = self.post("admin", "/queues", name=self.name(), key_field="Name", **members, **settings)["name"]
        if not settings.get("draft"):
            self.add(name)
        return name

    def data(self):
        return {"Name": self.name(), "Amount": 12.5, "Card": "4111"}

    def add(self, queue, **more):
        self.newest = data = self.data()
        added = self.post("owner", f"/queues/{queue}/items", items=[{"data": data, "tags": ["uk"]}], **more)
        return added["items"][0]["id"], data["Name"]

    def claimed(self):
        queue = self.queue()
        _id, key = self.add(queue)
        return self.post("consumer", f"/queues/{queue}/claim", key=key)["items"][0]

    def item_in(self, state):
        """`state` is pending, locked, hold, or the lease call that ends the item's attempt."""
        if state in ("pending", "hold"):
            item_id, _key = self.add(self.queue())
            return self.post("owner", f"/items/{item_id}/hold")["id"] if state == "hold" else item_id
        item = self.claimed()
        if state != "locked":
            body = {"output": {"a": [1]}} if state == "complete" else {"reason": "Timed out"}
            self.post("consumer", f"/leases/{item['lease']}/{state}", **body)
        return item["id"]

    def item_to_approve(self):
        """The admin may approve nothing that its bots added."""
        queue = self.new_queue(approval={"approvers": {"accounts": ["admin"]}})
        items = [{"data": self.data()}]
        return self.colleague.post(f"/queues/{queue}/items", json={"items": items}).json()["items"][0]["id"]

    def new_batch(self):
        queue = self.queue()
        item_id, _key = self.add(queue, batch={"name": self.name()})
        return self.clients["owner"].get(f"/items/{item_id}").json()["batch"]

    def new_import(self, sheet):
        return self.send("owner", f"/queues/{self.queues[1]}/imports", files={"file": ("rows.csv", sheet)})["id"]

    def new_bulk_action(self, **more):
        action = {"action": "priority", "priority": 1}
        return self.post("owner", f"/queues/{self.queue()}/bulk-actions", do=action, filter={}, **more)["id"]

    def new_attachment(self):
        file = self.random.choice([("shot.png", PNG), ("scan.pdf", b"%PDF-1.7\n"), ("note.txt", b"Text")])
        return self.send("owner", f"/items/{self.item_in('pending')}/attachments", files={"file": file})["id"]

    def new_view(self):
        return self.post("owner", f"/queues/{self.new_queue()}/views", name=self.name(), shared=True)["id"]

    def new_schedule(self):
        return self.post("owner", f"/queues/{self.new_queue()}/schedules", name=self.name(), cron="0 6 * * *")["id"]

    def new_secret(self, path):
        name, is_plain = f"SECRET_{next(self.numbers)}", path.startswith("/folders")
        self.clients["admin"].put(f"{path}/secrets/{name}", json={"value": name, "plain": is_plain}).raise_for_status()
        return name

    def allow_receiver(self):
        self.clients["admin"].patch("/outbox", json={"private_hosts": [self.receiver]}).raise_for_status()

    def new_webhook(self):
        self.allow_receiver()
        webhook = {"kind": "webhook", "name": self.name(), "events": ["item.completed"], "url": self.url}
        return self.post("owner", f"/queues/{self.new_queue()}/subscriptions", **webhook)["id"]

    def new_task(self):
        activity = f"{next(self.numbers):032x}"
        self.post("consumer", f"/robocorp-tasks/{activity}/start", lease=self.claimed()["lease"])
        return activity

    def leavers_token(self):
        self.clients["admin"].post("/people", json={"name": "leaver"})
        self.server.installation.token("leaver")
        return self.clients["admin"].get("/people/leaver/tokens").json()["results"][-1]["id"]

    def waiting_erasure(self):
        """The same one for as long as it waits, since making one runs the jobs."""
        if not self.erasure or self.clients["admin"].get(f"/erasures/{self.erasure}").json()["state"] != "needs_input":
            queue = self.new_queue()
            self.erasure = self.post("admin", "/erasures", text=self.newest["Name"], queues=[queue])["id"]
            self.run_jobs()
        return self.erasure

    def target(self, operation, collection, fitting, parameter):
        """Something in the `collection` that a path begins with. What a call may spoil is made for that call."""
        choose = self.random.choice
        name, reads = operation.definition.raw["operationId"], operation.method == "get"
        match collection:
            case "queues" | "folders" if parameter == "secret":
                return self.new_secret(f"/{collection}/{self.secrets_in}")
            case "queues" if name.startswith("secrets."):
                self.secrets_in = self.queue()
                return self.secrets_in
            case "folders":
                self.allow_receiver()
                self.secrets_in = self.post("admin", "/folders", name=self.name(), **MEMBERS)["name"]
                return self.secrets_in
            case "queues" if name == "alerts.create":
                self.allow_receiver()
                return self.new_queue()
            case "queues" if name.startswith("queues.") and not reads:
                return self.new_queue(draft=name == "queues.publish")
            case "queues":
                return self.queue()
            case "items" if name == "logs.read_attempt":
                return 1 if parameter == "number" else self.item_in("complete")
            case "runs":
                return self.post("consumer", f"/queues/{self.new_queue()}/runs", worker="vm-1")["run"]["id"]
            case "items" if name in ("repair.approve", "repair.reject") and fitting:
                return self.item_to_approve()
            case "items" if reads:
                return choose(self.items)
            case "items":
                return self.item_in(_APPLIES_TO.get(name, "pending") if fitting else choose(_STATES))
            case "leases":
                return self.claimed()["lease"]
            case "imports":
                return choose(self.imports) if reads or name == "imports.resume" else self.new_import(SHEETS[0])
            case "bulk-actions":
                return choose(self.bulk_actions) if reads else self.new_bulk_action(confirm=True)
            case "erasures" if parameter == "place":
                return self.clients["admin"].get(f"/erasures/{self.erasure}/places").json()["results"][0]["id"]
            case "erasures":
                return self.waiting_erasure()
            case "calendars":
                return self.post("admin", "/calendars", name=self.name(), country="BR")["name"]
            case "people" if name == "people.revoke_token":
                return self.leavers_token() if parameter == "token_id" else "leaver"
            case "people" | "roles":
                return self.post("admin", f"/{collection}", name=self.name())["name"]
            case "report-emails":
                email = {"name": self.name(), "cron": "0 7 * * *", "recipients": ["boss@example.com"]}
                return self.post("admin", "/report-emails", **email)["id"]
            case "schedules":
                return self.new_schedule()
            case "bots" if parameter == "token_id":
                return self.post("admin", f"/bots/{self.spare_bot}/tokens")["id"]
            case "bots" if name in ("bots.remove", "bots.change"):
                return self.post("admin", "/bots", name=self.name())["id"]
            case "bots":
                return self.spare_bot
            case "deliveries":
                return self.post("owner", f"/subscriptions/{self.new_webhook()}/test")["id"]
            case "robocorp-tasks":
                return f"{next(self.numbers):032x}" if name == "robocorp.start" else self.new_task()
        makers = {"batches": self.new_batch, "attachments": self.new_attachment, "views": self.new_view}
        return (makers | {"subscriptions": self.new_webhook})[collection]()
