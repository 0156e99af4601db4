from queues.models import Account, Delivery, Site, Subscription
from tests.access.table import ADMIN, API, OWNERS, on_queue, on_site

# Nothing in the access tests sends the outbox.
FORM = {"name": "classified hook", "events": ["item.failed"], "url": "https://classified.test/"}
NEW = {"kind": "webhook", **FORM}
PAGE, LIST = "/queues/{w.queue.id}/subscriptions", API + "/queues/{w.queue.name}/subscriptions"
ONE, DELIVERY = "/subscriptions/{w.hook}", "/deliveries/{w.delivery}/resend"


def hook(w):
    w.hook = w.founder.post(f"{w.queue.path}/subscriptions", NEW)["id"]
    w.delivery = Delivery.objects.create(subscription_id=w.hook, event="queue.drained", at=1, state="failed").id


def leavers_hook(w):
    hook(w)
    Subscription.objects.update(saved_by=Account.objects.create(name="leaver", is_active=False))


def held(w):
    Site.objects.update(outbox_held=True)


ROWS = [
    on_queue("GET", PAGE, OWNERS, given=hook),
    on_queue("GET", f"{PAGE}/new/email", OWNERS),
    on_queue("POST", f"{PAGE}/new/slack", OWNERS, 302, body=FORM),
    on_queue("GET", ONE, OWNERS, given=hook),
    on_queue("GET", f"{ONE}/edit", OWNERS, given=hook),
    on_queue("POST", f"{ONE}/edit", OWNERS, 302, body=FORM, given=hook),
    on_queue("GET", f"{ONE}/secret", OWNERS, 302, given=hook),
    on_queue("POST", f"{ONE}/secret", OWNERS, given=hook),
    *[on_queue("POST", f"{ONE}/{word}", OWNERS, 302, given=hook) for word in ("on", "off", "delete", "test")],
    on_queue("POST", f"{ONE}/review", OWNERS, 302, given=leavers_hook),
    on_queue("POST", f"{API}{ONE}/review", OWNERS, given=leavers_hook),
    on_queue("POST", f"{ONE}/resend-failed", OWNERS, 302, given=hook),
    on_queue("POST", DELIVERY, OWNERS, 302, given=hook),
    on_site("GET", "/outbox", ADMIN),
    on_site("POST", "/outbox", ADMIN, 302, body={"private_hosts": "erp.test"}),
    on_site("POST", "/outbox/hold", ADMIN, 302),
    *[on_site("POST", f"/outbox/{word}", ADMIN, 302, given=held) for word in ("release", "discard")],
    on_queue("GET", LIST, OWNERS, given=hook),
    on_queue("POST", LIST, OWNERS, 201, body=NEW),
    on_queue("GET", API + ONE, OWNERS, given=hook),
    on_queue("PATCH", API + ONE, OWNERS, body={"enabled": False}, given=hook),
    on_queue("DELETE", API + ONE, OWNERS, 204, given=hook),
    on_queue("GET", f"{API}{ONE}/deliveries", OWNERS, given=hook),
    on_queue("POST", f"{API}{ONE}/secret", OWNERS, given=hook),
    *[
        on_queue("POST", API + path, OWNERS, 202, given=hook)
        for path in (f"{ONE}/test", f"{ONE}/resend-failed", DELIVERY)
    ],
    on_site("GET", f"{API}/outbox", ADMIN),
    on_site("PATCH", f"{API}/outbox", ADMIN, body={"private_hosts": ["erp.test"]}),
    on_site("POST", f"{API}/outbox/hold", ADMIN),
    *[on_site("POST", f"{API}/outbox/{word}", ADMIN, given=held) for word in ("release", "discard")],
]
