"""All that migrations since 0.1.0 do to its rows on purpose. Any other difference fails the upgrade test."""

from tests.upgrade import stored

# "Text keys", "Number keys" and "Open keys" take their keys again, and the second has removed numbers.
_FLOWS = {1: ',"rekey_from":0}', 2: ',"rekey_from":0,"had_text_keys":true}', 3: ',"rekey_from":0}'}


def _is_stopped(row):
    """It waits although its batch was withdrawn, or because an outage's failure was forgiven."""
    return row["refunds"] or (row["batch_id"], row["state"]) == (stored.FACTS["withdrawn_batch"], "retrying")


def _figures(row):
    """A queue that 0.1.0 was deleting may have lost some of its figures already."""
    queues = stored.rows_then(stored.old_tables()["queues_queue"])
    return None if any(each["id"] == row["queue_id"] and each["state"] == "deleted" for each in queues) else row


def _subscription(row):
    # Whoever is alerted to unknown outcomes is also alerted to possible double work.
    if row["kind"] != "webhook" and "item.unknown" in row["events"]:
        row = row | {"events": [*row["events"], "item.double_work"]}
    # These are now kept for each queue.
    return {name: value for name, value in row.items() if name not in ("incidents", "failures_after")}


# By table, a function from a row of 0.1.0, as a dict by column, to that row after the upgrade, or to None if it is
# deleted. It leaves out a column that is dropped, or whose new value is random. For example:
#     "queues_queue": lambda row: row | {"probe_seconds": max(row["probe_seconds"], 10)},
CHANGED = {
    "mfa_authenticator": lambda row: {name: value for name, value in row.items() if name != "last_used_at"},
    "queues_flow": lambda row: row | {"memory": row["memory"][:-1] + _FLOWS.get(row["queue_id"], "}")},
    "queues_openitem": lambda row: row | {"due_at": 1} if _is_stopped(row) else row,
    "queues_subscription": _subscription,
    "queues_throughput": _figures,
    "queues_throughputsum": _figures,
    # It starts again, to index sensitive values.
    "queues_rewrite": lambda row: row | {"stage": 0, "after": 0, "items_done": 0},
}

# Tables that get more rows.
GROWN = {"auth_permission", "django_content_type", "queues_pastrow", "queues_rewrite"}
