"""A queue with the settings of a real one, whose `max_locked` is by turns binding, near and far."""

import itertools
import math
import time
from concurrent.futures import ThreadPoolExecutor

from tests.faults import work
from tests.faults.features.feature import Feature

BOTS = 4
# The bots together ask for 4 to 100 items.
FAR = work.QUEUES[work.ORDERS]["max_locked"]
LIMITS = (5, FAR, 30, 30)
BACKLOG = 150
_PATH = f"/queues/{work.ORDERS}"


def _highest_limit(changes, since, until):
    """Of those that may have been in force then: each from when it was sent until the next was acknowledged."""
    starts = [(-math.inf, FAR), *((change.sent_at, change.limit) for change in changes)]
    ends = [*(change.at for change in changes), math.inf]
    return max(limit for (start, limit), end in zip(starts, ends, strict=True) if start <= until and end >= since)


def limit_kept(journal, recount):
    """No claim took a queue past `max_locked`"""
    held = []
    for lease in sorted(journal.leases.values(), key=lambda lease: lease.received_at):
        if lease.queue == work.ORDERS:
            now = lease.received_at
            held = [each for each in (*held, lease) if now < min(each.expires_at, each.reported_at or math.inf)]
            # The last of these was handed out while all the others were locked.
            if held and len(held) > (
                limit := _highest_limit(journal.notes["limited"], max(each.sent_at for each in held), now)
            ):
                yield f"With {lease.name}, bots held {len(held)} items, and the limit was {limit}"
    for look in journal.notes["locked"]:
        # A lower limit takes nothing from bots, so they may be above it, but only on their way down.
        for before, after in itertools.pairwise(look.counts):
            if after > max(before, look.limit):
                yield f"The count of locked items rose to {after}, and the limit was {look.limit}"


def keys_unique(journal, recount):
    """Of two racing adds of a unique key, one added it and the other was told its id"""
    for note in journal.notes["raced"]:
        for first, second in zip(*note.replies, strict=True):
            if first["id"] != second["id"] or {first["outcome"], second["outcome"]} != {"added", "duplicate"}:
                yield f"They were told {first} and {second}"


class Limits(Feature):
    name = "limits"
    kinds = ("keys added twice at once", "changes of the limit", "counts at the limit", "counts far below it")
    checks = (limit_kept, keys_unique)

    def set_up(self):
        for _ in range(BOTS):
            self.cluster.start_bot("holding", work.ORDERS)
        self.owner, *self.loaders = (self.cluster.caller() for _ in range(3))
        self.pool = self.cluster.enter_context(ThreadPoolExecutor(2))
        self.numbers, self.limits = itertools.count(), itertools.cycle(LIMITS)
        self.duties = [self._load, self._change_limit]

    def _load(self):
        if self.loaders[0].call(_PATH)["counts"]["pending"] < BACKLOG:
            names = [f"order-{next(self.numbers)}" for _ in range(BACKLOG // 2)]
            replies = list(self.pool.map(lambda loader: loader.add(work.ORDERS, names), self.loaders))
            self.loaders[0].note("raced", replies=replies)
            self.count("keys added twice at once", len(names))
        return 0.3

    def _set_limit(self, limit):
        sent_at = time.time()
        self.owner.call(_PATH, {"max_locked": limit}, method="PATCH")
        self.owner.note("limited", limit=limit, sent_at=sent_at)

    def _change_limit(self):
        self._set_limit(limit := next(self.limits))
        self.count("changes of the limit")
        counts = []
        for _ in range(10):
            counts.append(self.owner.call(_PATH)["counts"]["locked"])
            time.sleep(0.15)
        self.owner.note("locked", limit=limit, counts=counts)
        self.count("counts at the limit", counts.count(limit))
        self.count("counts far below it", sum(0 < count < limit / 10 for count in counts))
        return 0

    def close(self):
        super().close()
        self._set_limit(FAR)
