"""A run's figures, as Markdown."""

from collections import Counter
from statistics import median

EXAMPLES = 3


def lines(database, seed, outcome):
    journal, items = outcome.journal, outcome.recount.items.values()
    states = Counter(item["state"] for item in items)
    verdicts = Counter(lease.verdict for lease in journal.leases.values() if lease.outcome)
    faults = sum(map(len, outcome.recoveries.values()))
    yield f"## {database}, seed {seed}: {'FAILED' if outcome.broken else 'passed'} in {outcome.seconds:.0f} s\n"
    yield f"- {faults} faults, {outcome.during_jobs} of them while an import or a bulk action was under way"
    yield f"- {len(journal.jobs)} imports and bulk actions"
    yield f"- {len(items):,} items: " + ", ".join(f"{count:,} {state}" for state, count in states.most_common())
    yield (
        f"- Acknowledged: {len(journal.leases):,} leases, {journal.entries['renewed']:,} heartbeats"
        f" and {verdicts['ok']:,} results. {verdicts['lease_lost']:,} late results were refused."
    )
    amid = sum(lease.received_at < outcome.last_fault_at for lease in journal.leases.values())
    yield f"- {amid:,} of those leases were handed out before the last fault was over"
    yield f"- {outcome.dropped_replies:,} replies dropped, and {journal.entries['repeated']:,} requests repeated"
    if not outcome.could_fill_disk:
        yield "- **The disk was not filled**, since mounting a tmpfs is not allowed here"
    yield "\n| Fault | Times | Seconds to the next acknowledged add: median | Longest |\n|---|---|---|---|"
    for kind, seconds in sorted(outcome.recoveries.items()):
        yield f"| `{kind}` | {len(seconds)} | {median(seconds):.1f} | {max(seconds):.1f} |"
    if outcome.activity:
        yield "\n| Feature | Work | Times | By the last fault |\n|---|---|---|---|"
    for (feature, kind), count in outcome.activity.items():
        yield f"| {feature} | {kind} | {count:,} | {outcome.amid_faults.get((feature, kind), 0):,} |"
    yield "\n| Promise | Breaches |\n|---|---|"
    for promise, found in outcome.findings.items():
        yield f"| {promise} | {len(found):,} |"
    yield ""
    for promise, found in outcome.broken.items():
        yield from (f"- {promise}: {each}" for each in found[:EXAMPLES])
