"""The results that ride on a claim. Each stands alone."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import UNSET, Struct, UnsetType

from queues.access import Actor
from queues.engine import leases
from queues.engine.add import AddedItem
from queues.engine.lease_calls import require_consumer
from queues.engine.leases import Lease
from queues.engine.ledger import Ledger
from queues.engine.requests import Report
from queues.engine.settle import settle
from queues.engine.transaction import Transaction
from queues.errors import Problem
from queues.text import shortened


class Verdict(Struct, gc=False):
    """`next_lease` is there only when `keep_locked` has begun a new attempt."""

    lease: str
    ok: bool = True
    code: str | None = None
    detail: str | UnsetType = UNSET
    next_lease: str | UnsetType = UNSET
    follow_ups: list[AddedItem] | UnsetType = UNSET


_Pending = tuple[Actor, Lease, Report, Verdict]


def settle_all(
    txn: Transaction, claimed_queue_id: int, senders: Sequence[tuple[Actor, Sequence[Report]]]
) -> list[list[Verdict]]:
    """Each sender is known to be a consumer of the claimed queue."""
    verdicts = [[Verdict(report.lease) for report in reports] for _actor, reports in senders]
    by_queue: dict[tuple[int, Actor | None], list[_Pending]] = defaultdict(list)
    for (actor, reports), own in zip(senders, verdicts, strict=True):
        for report, verdict in zip(reports, own, strict=True):
            if lease := leases.parse(report.lease):
                unchecked = None if lease.queue_id == claimed_queue_id else actor
                by_queue[lease.queue_id, unchecked].append((actor, lease, report, verdict))
            else:
                verdict.lease = shortened(report.lease, 100)
                _refuse(verdict, leases.not_found())

    for (queue_id, unchecked), group in by_queue.items():
        try:
            if unchecked:
                require_consumer(unchecked, queue_id)
            ledger = txn.enter(queue_id)
        except Problem as problem:
            for *_sent, verdict in group:
                _refuse(verdict, problem)
        else:
            _settle_in(txn, ledger, group)
    return verdicts


def _settle_in(txn: Transaction, ledger: Ledger, group: list[_Pending]) -> None:
    rows = ledger.load([each[1].item_id for each in group])
    for actor, lease, report, verdict in group:
        try:
            settled = settle(txn, ledger, actor, lease, rows.get(lease.item_id), report)
        except Problem as problem:
            _refuse(verdict, problem)
            continue
        if settled.kept:
            verdict.next_lease = leases.name_of(settled.row)
            # Another result in this request may end the new attempt, and one write changes a row once.
            ledger.flush()
        if settled.follow_ups:
            verdict.follow_ups = settled.follow_ups


def _refuse(verdict: Verdict, problem: Problem) -> None:
    verdict.ok, verdict.code, verdict.detail = False, problem.code, problem.detail
