"""The results that ride on a claim. Each stands alone."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import UNSET, Struct, UnsetType

from queues.access import Actor
from queues.engine import leases
from queues.engine.add import AddedItem
from queues.engine.lease_calls import require_consumer
from queues.engine.leases import Lease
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


def settle_all(txn: Transaction, actor: Actor, claimed_queue_id: int, reports: Sequence[Report]) -> list[Verdict]:
    verdicts = []
    by_queue: dict[int, list[tuple[Lease, Report, Verdict]]] = defaultdict(list)
    for report in reports:
        verdict = Verdict(report.lease)
        verdicts.append(verdict)
        if lease := leases.parse(report.lease):
            by_queue[lease.queue_id].append((lease, report, verdict))
        else:
            verdict.lease = shortened(report.lease, 100)
            _refuse(verdict, leases.not_found())

    for queue_id, group in by_queue.items():
        try:
            if queue_id != claimed_queue_id:
                require_consumer(actor, queue_id)
            ledger = txn.enter(queue_id)
        except Problem as problem:
            for _lease, _report, verdict in group:
                _refuse(verdict, problem)
            continue
        rows = ledger.load([lease.item_id for lease, _report, _verdict in group])
        for lease, report, verdict in group:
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
    return verdicts


def _refuse(verdict: Verdict, problem: Problem) -> None:
    verdict.ok, verdict.code, verdict.detail = False, problem.code, problem.detail
