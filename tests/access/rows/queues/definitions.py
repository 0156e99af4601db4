from tests.access.table import ADMIN, API, OWNERS, QUEUE_ADMINS, SIGNED_IN, on_site

APPLY = f"{API}/definitions/apply"


def applying(allowed, **definitions):
    return on_site("POST", APPLY, allowed, body={"definitions": definitions})


ROWS = [
    on_site("GET", f"{API}/definitions", SIGNED_IN),
    applying(ADMIN, roles=[{"name": "Clerks"}]),
    applying(QUEUE_ADMINS, calendars=[{"name": "Osaka"}]),
    applying(QUEUE_ADMINS, folders=[{"name": "Claims"}]),
    # To the outsider, it is a new queue outside any folder.
    on_site(
        "POST", APPLY, OWNERS, body=lambda w: {"definitions": {"queues": [{"name": w.queue.name, "max_retries": 7}]}}
    ),
]
