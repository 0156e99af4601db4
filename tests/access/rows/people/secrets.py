from queues.models import Account
from queues.operations.accounts import accounts
from tests.access.table import API, CONSUMER, LABELLERS, OWNERS, VIEWERS, on_queue, on_site
from tests.caller import Caller
from tests.operations.secrets.helpers import put, read, vault_query

PAGES = "/queues/{w.queue.id}/secrets"
SECRETS = API + "{w.queue.path}/secrets"
VAULT = "/robocorp/secrets-v1/workspaces/{w.queue.name}/secrets"
LOGIN = {"name": "New", "username": "rpa", "password": "another value"}


def with_secrets(w):
    put(w.queue, "SAP", "classified password", by=w.cast["owner"])
    put(w.queue, "URL", "classified address", plain=True)
    w.key = vault_query()


def as_bots(w):
    with_secrets(w)
    Account.objects.filter(name__in=w.cast).update(kind=Account.Kind.BOT)
    # A first read is written down, which the table takes for a GET that changes something.
    read(w.queue)


def with_new_reader(w):
    with_secrets(w)
    bot = Caller(accounts.add(None, Account(name="reader", kind=Account.Kind.BOT), []))
    w.queue.change(consumers={"accounts": ["consumer", "reader"]})
    bot.get(f"{w.queue.path}/secrets/SAP")


ROWS = [
    on_queue("GET", SECRETS, VIEWERS, given=with_secrets),
    on_queue("GET", f"{SECRETS}/SAP", (), given=with_secrets),
    on_queue("GET", f"{SECRETS}/SAP", CONSUMER, given=as_bots),
    on_queue("GET", f"{SECRETS}/URL", LABELLERS, given=with_secrets),
    on_queue("PUT", f"{SECRETS}/SAP", OWNERS, body={"value": "another value"}, given=with_secrets),
    on_queue("DELETE", f"{SECRETS}/SAP", OWNERS, 204, given=with_secrets),
    on_queue("GET", VAULT + "/SAP?{w.key}", (), given=with_secrets),
    on_queue("GET", VAULT + "/SAP?{w.key}", CONSUMER, given=as_bots),
    on_site("GET", "/robocorp/secrets-v1/workspaces/any/secrets/SAP?{w.key}", CONSUMER, refusal=404, given=as_bots),
    on_queue("GET", PAGES, OWNERS, given=with_new_reader),
    on_queue("GET", f"{PAGES}/new", OWNERS),
    on_queue("POST", f"{PAGES}/new", OWNERS, 302, body=LOGIN),
    on_queue("GET", f"{PAGES}/SAP/edit", OWNERS, given=with_secrets),
    on_queue("POST", f"{PAGES}/SAP/edit", OWNERS, 302, body={"value": "another value"}, given=with_secrets),
    on_queue("POST", f"{PAGES}/SAP/delete", OWNERS, 302, given=with_secrets),
    on_queue("POST", f"{PAGES}/confirm", OWNERS, 302, given=with_new_reader, changes=False),
]
