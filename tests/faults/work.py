"""The queues, and each item's data and fate, which follow from its name."""

import zlib
from datetime import UTC, datetime, timedelta

INVOICES, PAYMENTS, STRAGGLERS = "Invoices", "Payments", "Stragglers"
ORDERS, CALLS, FILINGS = "Orders", "Calls", "Filings"
MAX_RETRIES = 10
_RETRIED = {"max_retries": MAX_RETRIES, "retry_wait_seconds": 0}
# Most have no unique keys, so that nothing but the idempotency key stands between a repeat and a double.
QUEUES = {
    INVOICES: {**_RETRIED, "lease_seconds": 4, "on_lease_expiry": "retry", "retry_wait_seconds": 1},
    PAYMENTS: {**_RETRIED, "lease_seconds": 4, "on_lease_expiry": "review"},
    STRAGGLERS: {**_RETRIED, "lease_seconds": 1, "on_lease_expiry": "retry"},
    ORDERS: {
        **_RETRIED,
        "lease_seconds": 4,
        "on_lease_expiry": "retry",
        "unique_keys": "ever",
        "fields": [{"name": "Name", "required": True}, {"name": "Vendor"}, {"name": "Cents", "type": "number"}],
        "pause_after_failures": 10,
        "probe_seconds": 1,
        "max_locked": 1000,
    },
    CALLS: {**_RETRIED, "lease_seconds": 4, "on_lease_expiry": "retry"},
    # No lease runs out here, so only the end of a run frees what it held.
    FILINGS: {**_RETRIED, "lease_seconds": 86_400, "on_lease_expiry": "review"},
}
IMPORTED = "row-"
FOLLOW_UP = "-payment"
TAG = "checked"
# Every secret's value has this in it, and nothing else has.
SECRET_MARK = "hunter2"


def _number(*parts):
    return zlib.crc32(repr(parts).encode())


def data_of(name):
    data = {"Name": name, "Vendor": f"株式会社 São João {_number(name):x}"}
    return data if name.startswith(IMPORTED) else data | {"Cents": _number(name) ** 3, "Lines": [{"n": 1}, None]}


def is_intact(item):
    return list(item["data"].items()) == list(data_of(item["key"]).items())


def has_follow_up(name):
    return not name.endswith(FOLLOW_UP) and _number(name, "follow-up") % 50 == 0


def output_of(lease):
    return {"voucher": lease}


def result_for(item):
    """What a bot reports, as it rides on a claim. `rejected` is told apart from `failed` only by the journal."""
    name, lease = item["key"], item["lease"]
    match _number(name, item["attempts"]) % 100 if item["attempts"] < 4 else None:
        case 0 | 1 | 2:
            return "failed", {"outcome": "exception", "reason": f"Timed out on {lease}"}
        case 3:
            return "rejected", {"outcome": "exception", "reason": lease, "kind": "business"}
        case 4:
            return "deferred", {"outcome": "deferred", "until": (datetime.now(UTC) + timedelta(seconds=1)).isoformat()}
        case 5:
            return "released", {"outcome": "released"}
    return "completed", completion(name, lease)


def completion(name, lease):
    result = {"outcome": "completed", "output": output_of(lease)}
    if has_follow_up(name):
        result["follow_ups"] = [{"queue": PAYMENTS, "data": data_of(name + FOLLOW_UP)}]
    return result
