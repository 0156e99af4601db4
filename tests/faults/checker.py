"""Holds the journal against the recount. Each check yields what is wrong, and its docstring is its promise."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

from tests.faults import work
from tests.faults.producers import IMPORT_ROWS

_IN_HISTORY = {"failed": "exception", "rejected": "exception"}
_UNHARMED = ("deferred", "released")


def _leases_by_item(journal):
    found = defaultdict(list)
    for lease in sorted(journal.leases.values(), key=lambda lease: lease.attempt):
        found[lease.item_id].append(lease)
    return found


def items_kept(journal, recount):
    """No acknowledged item lost or altered"""
    by_name = {item["key"]: item for item in recount.items.values()}
    for name, (queue, item_id) in journal.added.items():
        item = recount.items.get(item_id) if item_id else by_name.get(name)
        if not item or (item["queue"], item["key"]) != (queue, name):
            yield f"{name} is missing"
    yield from (f"{item['key']} has other data" for item in recount.items.values() if not work.is_intact(item))
    yield from (f"{lease.name} came with other data" for lease in journal.leases.values() if not lease.is_intact)


def nothing_doubled(journal, recount):
    """No item doubled, and a follow-up for exactly each completion that had one"""
    names = Counter(item["key"] for item in recount.items.values())
    yield from (f"{name} is there {count} times" for name, count in names.items() if count > 1)
    due = {
        (item["key"] + work.FOLLOW_UP, item["id"])
        for item in recount.items.values()
        if item["state"] == "completed" and work.has_follow_up(item["key"])
    }
    found = {(item["key"], item["parent"]) for item in recount.items.values() if item["key"] not in journal.added}
    yield from (f"{name} is missing" for name, _parent in due - found)
    yield from (f"{name} came from nowhere" for name, _parent in found - due)


def results_kept(journal, recount):
    """No acknowledged claim, checkpoint or result lost or altered"""
    for item_id, leases in _leases_by_item(journal).items():
        item, saved = recount.items.get(item_id), 0
        for lease in leases:
            if not item or item["key"] != lease.item_name or item["attempts"] < lease.attempt:
                yield f"The claim of {lease.name} is forgotten"
            elif lease.accepted in ("completed", "rejected") and not _ended_by(item, lease):
                yield f"{lease.name} was {lease.accepted}, but its item is {item['state']}: {item['output']}"
            elif lease.accepted and lease.accepted not in ("completed", "rejected") and _is_last(item, lease):
                yield f"{lease.name} was {lease.accepted}, but its item never came back"
            if lease.verdict not in (None, "ok") and (lease.verdict != "lease_lost" or _was_valid(lease)):
                yield f"The result of {lease.name} was refused with {lease.verdict}"
            if _checkpoint(lease.checkpoint) < saved:
                yield f"{lease.name} came without the latest checkpoint"
            saved = lease.attempt if lease.renewed_at else saved
        if item and _checkpoint(item["checkpoint"]) < saved:
            yield f"{item['key']} has lost its checkpoint"
        if history := recount.histories.get(item_id):
            outcomes = {attempt["number"]: attempt["outcome"] for attempt in history["attempts"]}
            for lease in leases:
                if lease.accepted and outcomes.get(lease.attempt) != _IN_HISTORY.get(lease.outcome, lease.outcome):
                    yield f"{lease.name} was {lease.outcome}, but its history says {outcomes.get(lease.attempt)}"


def _checkpoint(checkpoint):
    return checkpoint["attempt"] if checkpoint else 0


def _was_valid(lease):
    return lease.answered_at < lease.expires_at


def _is_last(item, lease):
    return item["attempts"] == lease.attempt and not _ran_out_of_retries(item)


def _ran_out_of_retries(item):
    return item["state"] == "exception" and item["attempts"] > work.MAX_RETRIES


def _ended_by(item, lease):
    if item["attempts"] != lease.attempt:
        return False
    if lease.outcome == "completed":
        return (item["state"], item["output"]) == ("completed", work.output_of(lease.name))
    return lease.outcome == "rejected" and (item["state"], item["reason"]) == ("exception", lease.name)


def one_lease(journal, recount):
    """No item under two valid leases"""
    for leases in _leases_by_item(journal).values():
        for earlier, later in pairwise(leases):
            given_up_at = min(earlier.expires_at, earlier.reported_at or math.inf)
            honoured_at = max(earlier.renewed_at or 0, earlier.reported_at if earlier.accepted else 0)
            if earlier.attempt == later.attempt or later.received_at < given_up_at:
                yield f"{later.name} was handed out while {earlier.name} held"
            elif honoured_at > later.received_at:
                yield f"{earlier.name} was honoured after {later.name} was handed out"


def one_outcome(journal, recount):
    """No outcome counted twice or made up"""
    by_item = _leases_by_item(journal)
    for item_id, item in recount.items.items():
        if sum(lease.accepted in ("completed", "rejected") for lease in by_item[item_id]) > 1:
            yield f"{item['key']} was finished twice"
        was_reported = any(_ended_by(item, lease) and lease.verdict in (None, "ok") for lease in by_item[item_id])
        if item["state"] in ("completed", "exception") and not was_reported and not _ran_out_of_retries(item):
            yield f"{item['key']} is {item['state']}, which no bot with its lease reported"
    for item_id, history in recount.histories.items():
        item, attempts = recount.items[item_id], history["attempts"]
        if [attempt["number"] for attempt in attempts] != list(range(1, item["attempts"] + 1)):
            yield f"{item['key']} had {item['attempts']} attempts, and its history has {len(attempts)}"
        if sum(attempt["outcome"] == "completed" for attempt in attempts) != (item["state"] == "completed"):
            yield f"The history of {item['key']} does not fit its state"


def counts_exact(journal, recount):
    """Counts and throughput totals equal to a recount"""
    for queue in work.QUEUES:
        items = {item_id: item for item_id, item in recount.items.items() if item["queue"] == queue}
        states, totals = Counter(item["state"] for item in items.values()), recount.totals[queue]
        if Counter(recount.counts[queue]) != states:
            yield f"{queue} counts {recount.counts[queue]}, but holds {dict(states)}"
        attempts = sum(item["attempts"] for item in items.values())
        recounted = {"attempts": attempts, "completed": states["completed"]}
        for name, count in recounted.items():
            if totals[name] != count:
                yield f"{queue} reports {totals[name]} {name}, but the recount is {count}"
        # An item that went on afterwards stays counted.
        for state in ("exception", "cancelled"):
            if totals[state] < states[state]:
                yield f"{queue} reports {totals[state]} {state}, but the recount is {states[state]}"
        # Whether a killed bot's last release or deferral arrived is not known.
        verdicts = Counter(
            lease.verdict for lease in journal.leases.values() if lease.outcome in _UNHARMED and lease.item_id in items
        )
        most = attempts - states["completed"] - verdicts["ok"]
        # An attempt whose lease ran out stays a failed one, even if its result came after all.
        late = sum(
            lease.outcome in ("completed", *_UNHARMED) and lease.item_id in items and lease.may_have_run_out
            for lease in journal.leases.values()
        )
        if not most - verdicts[None] <= totals["failed_attempts"] <= most + late:
            yield f"{queue} reports {totals['failed_attempts']} failed attempts, but the journal has {most}"


def jobs_done(journal, recount):
    """Every import and bulk action done, and once"""
    yield from (str(job) for job in journal.jobs if (job["state"], job["items"]) != ("done", IMPORT_ROWS))
    if recount.jobs != len(journal.jobs):
        yield f"{len(journal.jobs)} jobs were seen through, but there are {recount.jobs}"
    for item_id, item in recount.items.items():
        tags = [work.TAG] if item["key"].startswith(work.IMPORTED) and item["key"] in journal.added else []
        if item["tags"] != tags:
            yield f"{item['key']} has the tags {item['tags']}"
        history = recount.histories.get(item_id)
        if history and sum(event["action"] == "item.tagged" for event in history["events"]) != len(tags):
            yield f"The history of {item['key']} does not have its tagging once"


def all_worked(journal, recount):
    """Every item finished, or held for review because its bot went silent"""
    for item in recount.items.values():
        is_for_review = item["state"] == "unknown" and work.QUEUES[item["queue"]]["on_lease_expiry"] == "review"
        if item["state"] not in ("completed", "exception") and not is_for_review:
            yield f"{item['key']} is still {item['state']}"


def no_surprises(journal, recount):
    """No 500, and no refusal that a bot should not expect"""
    return journal.surprises


CHECKS = [
    items_kept, nothing_doubled, results_kept, one_lease, one_outcome, counts_exact, jobs_done, all_worked, no_surprises
]  # fmt: skip


def check(journal, recount, checks):
    return {each.__doc__: list(each(journal, recount)) for each in checks}
