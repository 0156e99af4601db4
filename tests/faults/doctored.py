"""Changes to the records of a good run, each of which one of the features' checks must find."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

from tests.faults import work
from tests.faults.features import approvals, history, limits, runs, schedules, secrets, waiting

DOCTORED = []


class Doctored(NamedTuple):
    check: Callable
    words: str
    change: Callable

    def findings(self, outcome):
        name = self.check.__module__.rpartition(".")[2]
        # Only what the changes touch is copied, since the rest is large.
        notes, stored = pickle.loads(pickle.dumps((outcome.journal.notes, outcome.recount.features[name])))
        journal = SimpleNamespace(notes=notes, leases=dict(outcome.journal.leases))
        self.change(journal, stored)
        return self.check(journal, SimpleNamespace(features={name: stored}, items=outcome.recount.items))


def found_by(check, words):
    return lambda change: DOCTORED.append(Doctored(check, words, change))


def _fired(journal, stored):
    by_hand = {note.by_hand for note in journal.notes["scheduled"]}
    return next(item for item in stored["items"] if item["id"] not in by_hand)


@found_by(schedules.one_item_for_each_due_time, "has no item for")
def due_time_missed(journal, stored):
    stored["items"].remove(_fired(journal, stored))


@found_by(schedules.one_item_for_each_due_time, "has 2 items")
def due_time_fired_twice(journal, stored):
    stored["items"].append(_fired(journal, stored) | {"id": 0})


def _large(journal):
    return next(note for note in journal.notes["payout"] if note.data["Amount"] > approvals.LARGE)


@found_by(approvals.none_bypassed, "A bot held")
def data_changed_after_approval(journal, stored):
    _large(journal).data["Amount"] += 1


@found_by(approvals.none_bypassed, "A bot held")
def held_before_approval(journal, stored):
    _large(journal).at = 0


@found_by(approvals.none_bypassed, "A bot held")
def approved_by_its_writer(journal, stored):
    for note in journal.notes["approved"]:
        note.by = note.data["Hands"][0]
    for event in stored["events"]:
        event["account"] = event["after"]["data"]["Hands"][0]


@found_by(approvals.approvals_kept, "approved 2 times")
def both_racers_won(journal, stored):
    stored["events"].append(stored["events"][0])


@found_by(approvals.approvals_kept, "not on record")
def approvals_lost(journal, stored):
    stored["events"].clear()


@found_by(waiting.none_asleep, "waited on")
def claim_asleep(journal, stored):
    claim = journal.notes["waited"][0]
    look = SimpleNamespace(at=(claim.since + claim.at) / 2, items=[[1, 0]])
    journal.notes["pending"] = [look] * (waiting.MOST_LOOKS + 1)


@found_by(runs.nothing_left_locked, "goes on")
def ended_run_holds_an_item(journal, stored):
    stored["runs"][0]["attempts"]["running"] = 1


@found_by(runs.dead_tokens_refused, "did")
def dead_token_worked(journal, stored):
    journal.notes["token_tried"][0].was_refused = False


@found_by(secrets.never_stale, "Value 0")
def first_value_read_last(journal, stored):
    journal.notes["secret_read"].append(SimpleNamespace(sent_at=float("inf"), at=float("inf"), version=0))


@found_by(secrets.never_in_clear, "in the reply")
def secret_shown(journal, stored):
    journal.notes["read_by_person"][0].reply = {"reason": f"Login refused for {work.SECRET_MARK}-000001"}


@found_by(history.each_row_once, "there 2 times")
def row_imported_twice(journal, stored):
    stored["items"].append(stored["items"][0])


@found_by(history.each_row_once, "there 0 times")
def row_lost(journal, stored):
    stored["items"].pop()


@found_by(history.each_row_once, "was claimed")
def finished_row_claimed(journal, stored):
    journal.notes["archived"][0].key = "past-0-1"


@found_by(history.each_row_once, "is not taken")
def key_left_free(journal, stored):
    stored["added_again"]["past-0-1"] = {"id": 0, "outcome": "added"}


@found_by(limits.limit_kept, "bots held 6 items")
def one_lease_too_many(journal, stored):
    lease = next(each for each in journal.leases.values() if each.queue == work.ORDERS)
    journal.notes["limited"] = [SimpleNamespace(limit=5, sent_at=0, at=1)]
    journal.leases = dict.fromkeys(range(6), replace(lease, sent_at=2, received_at=3, reported_at=4))


@found_by(limits.limit_kept, "rose to 6")
def count_above_the_limit(journal, stored):
    journal.notes["locked"].append(SimpleNamespace(limit=5, counts=[5, 6]))


@found_by(limits.keys_unique, "They were told")
def key_added_twice(journal, stored):
    for reply in journal.notes["raced"][0].replies:
        reply[0]["outcome"] = "added"
