"""Bots whose claims wait, and items that come a few at a time. The main checks cover what is lost or doubled."""

import itertools
import time
from bisect import bisect
from collections import Counter

from tests.faults import work
from tests.faults.features.feature import Feature

BOTS = 3
LOOK_SECONDS = 0.2
# Looks and not seconds, so that time in which the server is down or slow does not count.
MOST_LOOKS = 20


def none_asleep(journal, recount):
    """No claim left waiting beside a pending item"""
    looks = journal.notes["pending"]
    times = [look.at for look in looks]
    for claim in journal.notes["waited"]:
        during = looks[bisect(times, claim.since) : bisect(times, claim.at)]
        for item, count in Counter(tuple(item) for look in during for item in look.items).items():
            if count > MOST_LOOKS:
                yield f"A claim waited on while item {item[0]} was seen pending {count} times"


class Waiting(Feature):
    name = "waiting"
    kinds = ("items added", "items taken by waiting claims")
    checks = (none_asleep,)

    def set_up(self):
        for _ in range(BOTS):
            self.cluster.start_bot("waiting", work.CALLS)
        self.caller, self.numbers, self.duties = self.cluster.caller(), itertools.count(), [self._add_a_few]

    def _add_a_few(self):
        """No more come until these have gone, since they would wake a claim that these did not."""
        names = [f"call-{next(self.numbers)}" for _ in range(self.chance.choice([1, 1, 2, 5]))]
        self.caller.add(work.CALLS, names)
        self.count("items added", len(names))
        time.sleep(LOOK_SECONDS)
        self.until(self._have_all_gone, "No waiting claim took a pending item", LOOK_SECONDS)
        self.count("items taken by waiting claims", len(names))
        return self.chance.uniform(0, 0.3)

    def _have_all_gone(self):
        pending = [
            (each["id"], each["attempts"]) for each in self.caller.rows(f"/queues/{work.CALLS}/items", "state=pending")
        ]
        if pending:
            self.caller.note("pending", items=pending)
        return not pending
