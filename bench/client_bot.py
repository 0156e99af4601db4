"""A bot in a process of its own. For each way named on standard input, it drains the queue and prints the cost."""

import json
import secrets
import sys
import time
from functools import partial

import urllib3

from controlroom_client import ControlRoom


def bare_loop(room: ControlRoom) -> list[int]:
    """The client's two calls with no client, to show what the client adds."""
    pool, worked = urllib3.connection_from_url(room.url, retries=False), []
    headers = {"Authorization": f"Bearer {room.token}"}
    while True:
        keyed = headers | {"Idempotency-Key": secrets.token_hex(16)}
        items = json.loads(pool.urlopen("POST", "/api/v1/queues/Invoices/claim", b"{}", keyed).data)["items"]
        if not items:
            return worked
        assert items[0]["data"]["Invoice"]
        assert pool.urlopen("POST", f"/api/v1/leases/{items[0]['lease']}/complete", b"{}", headers).status == 200
        worked.append(items[0]["id"])


def client_loop(room: ControlRoom, *, result_with_claim: bool) -> list[int]:
    worked = []
    for item in room.queue("Invoices").work(result_with_claim=result_with_claim):
        with item:
            assert item.data["Invoice"]
            worked.append(item.id)
    return worked


BARE, DEFAULT, WITH_CLAIM = "bare urllib3", "two calls", "result with claim"
WAYS = {
    BARE: bare_loop,
    DEFAULT: partial(client_loop, result_with_claim=False),
    WITH_CLAIM: partial(client_loop, result_with_claim=True),
}

if __name__ == "__main__":
    with ControlRoom() as room:
        for way in sys.stdin:
            started = time.process_time()
            worked = WAYS[way.strip()](room)
            print(json.dumps([worked, time.process_time() - started]), flush=True)
