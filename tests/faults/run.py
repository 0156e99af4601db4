"""One fault run on one database."""

import random
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field

from tests.faults import checker, injectors, work
from tests.faults.caller import PATIENCE_SECONDS, Stuck
from tests.faults.cluster import Cluster
from tests.faults.features import FEATURES
from tests.faults.journal import Journal
from tests.faults.producers import Producers
from tests.faults.recount import Recount

RECOVERY = "Recovery with no one's help"
ACTIVITY = "Every kind of work happened"
# Of all replies, between the faults too.
USUALLY_DROPPED = 0.01
_UNDER_WAY = "pending,locked,retrying,deferred,staged"


@dataclass
class Outcome:
    # By kind of fault: the seconds from each one until a new add was acknowledged.
    recoveries: dict = field(default_factory=lambda: defaultdict(list))
    during_jobs: int = 0
    last_fault_at: float = 0
    dropped_replies: int = 0
    could_fill_disk: bool = True
    seconds: float = 0
    journal: Journal | None = None
    recount: Recount | None = None
    # By feature and kind of work: how often it happened by the end of the last fault, and in all.
    amid_faults: dict = field(default_factory=dict)
    activity: dict = field(default_factory=dict)
    # By promise: what broke it.
    findings: dict = field(default_factory=lambda: {RECOVERY: []})

    @property
    def broken(self):
        return {promise: found for promise, found in self.findings.items() if found}


def run(folder, database, *, items, faults, seed, kinds=None, patches=(), features=tuple(FEATURES), template=None):
    """`folder` gets the journal and the logs. Copying a `template` installation saves migrating."""
    outcome, chance, started = Outcome(), random.Random(seed), time.monotonic()
    with Cluster(folder) as cluster:
        features = [FEATURES[name](cluster, seed) for name in features]
        cluster.set_up(database, items, patches, features, template)
        chosen = [inject for inject in injectors.ON[database] if not kinds or inject.__name__ in kinds]
        if injectors.fill_disk in chosen and not cluster.disk.can_fill:
            outcome.could_fill_disk = False
            chosen.remove(injectors.fill_disk)
        plan = injectors.in_turn(chosen, faults, chance) if chosen else []
        cluster.drops = lambda request: chance.random() < USUALLY_DROPPED
        producers, caller = Producers(cluster.caller, seed), cluster.direct_caller()
        for each in (producers, *features):
            each.open()
        try:
            _inject_faults(cluster, producers, plan, items, chance, outcome)
            outcome.amid_faults = _activity(features)
            for feature in features:
                feature.closing.set()
            for each in (producers, *features):
                each.close()
            _wait_until_worked(caller)
        except (Stuck, AssertionError) as error:
            for each in (producers, *features):
                each.closing.set()
            outcome.findings[RECOVERY].append(str(error))
        outcome.findings[RECOVERY] += [failure for each in (producers, *features) for failure in each.failures]
        outcome.dropped_replies = len(cluster.proxy.dropped)
        outcome.recount = Recount(caller, chance, features)
    outcome.journal = Journal(cluster.journal)
    checks = [*checker.CHECKS, *(each for feature in features for each in feature.checks)]
    outcome.findings |= checker.check(outcome.journal, outcome.recount, checks)
    outcome.activity = _activity(features)
    outcome.findings[ACTIVITY] = idle(outcome.activity)
    outcome.seconds = time.monotonic() - started
    return outcome


def _activity(features):
    return {(feature.name, kind): count for feature in features for kind, count in feature.counts.items()}


def idle(activity):
    return [f"{feature}: no {kind}" for (feature, kind), count in activity.items() if not count]


def _inject_faults(cluster, producers, plan, items, chance, outcome):
    """Each fault falls at a random moment while its share of the items is being added and worked."""
    caller = cluster.direct_caller()
    for number, inject in enumerate(plan, 1):
        producers.wanted = items * number // len(plan)
        producers.job_wanted.set()
        time.sleep(chance.uniform(0.1, 0.8))
        outcome.during_jobs += producers.has_job
        print(f"{time.strftime('%X')} Fault {number} of {len(plan)}: {inject.__name__}", file=sys.stderr)
        inject(cluster, chance)
        injected_at = time.monotonic()
        caller.add(work.PAYMENTS, producers.names(1))
        outcome.recoveries[inject.__name__].append(time.monotonic() - injected_at)
        outcome.last_fault_at = time.time()
        _let_bots_catch_up(caller, producers, 2 * items // len(plan))


def _let_bots_catch_up(caller, producers, backlog):
    """Or the next fault could find no bot at work, and a slow machine would do most of the work in peace."""

    def count(queue, state):
        return caller.call(f"/queues/{queue}")["counts"][state]

    def is_behind():
        return count(work.INVOICES, "pending") + max(producers.wanted - producers.sent, 0) > backlog

    deadline, paid = time.monotonic() + 10, count(work.PAYMENTS, "completed")
    while count(work.PAYMENTS, "completed") == paid or is_behind():
        if time.monotonic() > deadline:
            return
        time.sleep(0.05)


def _wait_until_worked(caller):
    # In this order, since the others lead to payments.
    for queue in (work.FILINGS, work.CALLS, work.ORDERS, work.INVOICES, work.PAYMENTS):
        first, moved_at, calm = None, time.monotonic(), 0
        # A list can miss an item that changes state while it is read.
        while calm < 3:
            page = caller.call(f"/queues/{queue}/items?state={_UNDER_WAY}&limit=10")
            calm = 0 if page["results"] or page["next"] else calm + 1
            if (ids := [item["id"] for item in page["results"]]) != first:
                first, moved_at = ids, time.monotonic()
            elif time.monotonic() > moved_at + PATIENCE_SECONDS:
                raise Stuck(f"{queue} was not worked off")
            time.sleep(0.1)
