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
from queues.engine.settle import complete, is_bare_completion, settle
from queues.engine.transaction import Transaction
from queues.errors import Problem
from queues.rows import Row
from queues.text import shortened


class Verdict(Struct, gc=False):
    """`next_lease` is there only when `keep_locked` has begun a new attempt."""

    lease: str
    ok: bool = True
    code: str | None = None
    detail: str | UnsetType = UNSET
    next_lease: str | UnsetType = UNSET
    follow_ups: list[AddedItem] | UnsetType = UNSET


class _Result(Struct, gc=False):
    position: int
    lease: Lease
    report: Report
    is_bare_completion: bool


class Sent:
    """One claim's results, read before its transaction begins, since other bots wait for that."""

    def __init__(self, actor: Actor, reports: Sequence[Report]) -> None:
        self.actor = actor
        self.by_queue: dict[int, list[_Result]] = defaultdict(list)
        self._verdicts = [Verdict(report.lease) for report in reports]
        for position, report in enumerate(reports):
            if lease := leases.parse(report.lease):
                self.by_queue[lease.queue_id].append(_Result(position, lease, report, is_bare_completion(report)))
            else:
                self._verdicts[position] = _refused(shortened(report.lease, 100), leases.not_found())

    def item_ids(self, queue_id: int) -> list[int]:
        return [result.lease.item_id for result in self.by_queue.get(queue_id, ())]

    def first_verdicts(self) -> list[Verdict]:
        """A new list each time, since the transaction may be run again."""
        return self._verdicts.copy()


_Share = tuple[Actor, list[_Result], list[Verdict]]


def settle_all(txn: Transaction, claimed_queue_id: int, senders: Sequence[Sent]) -> list[list[Verdict]]:
    """Each sender is known to be a consumer of the claimed queue."""
    verdicts = [sent.first_verdicts() for sent in senders]
    by_queue: dict[tuple[int, Actor | None], list[_Share]] = defaultdict(list)
    for sent, own in zip(senders, verdicts, strict=True):
        for queue_id, results in sent.by_queue.items():
            unchecked = None if queue_id == claimed_queue_id else sent.actor
            by_queue[queue_id, unchecked].append((sent.actor, results, own))

    for (queue_id, unchecked), shares in by_queue.items():
        try:
            if unchecked:
                require_consumer(unchecked, queue_id)
            ledger = txn.enter(queue_id)
        except Problem as problem:
            for _actor, results, own in shares:
                for result in results:
                    own[result.position] = _refused(result.report.lease, problem)
        else:
            _settle_in(txn, ledger, shares)
    return verdicts


def _settle_in(txn: Transaction, ledger: Ledger, shares: list[_Share]) -> None:
    rows = ledger.load([result.lease.item_id for _actor, results, _verdicts in shares for result in results])
    # Completions that follow one another are applied together.
    done: dict[int, Row] = {}
    for actor, results, verdicts in shares:
        for result in results:
            row = rows.get(result.lease.item_id)
            if result.is_bare_completion and row is not None and leases.is_held(row, result.lease.secret, actor.id):
                done[row.item_id] = row
                continue
            if done:
                complete(ledger, list(done.values()))
                done.clear()
            verdicts[result.position] = _settle_one(txn, ledger, actor, result, row)
    complete(ledger, list(done.values()))


def _settle_one(txn: Transaction, ledger: Ledger, actor: Actor, result: _Result, row: Row | None) -> Verdict:
    try:
        settled = settle(txn, ledger, actor, result.lease, row, result.report)
    except Problem as problem:
        return _refused(result.report.lease, problem)
    verdict = Verdict(result.report.lease, follow_ups=settled.follow_ups or UNSET)
    if settled.kept:
        verdict.next_lease = leases.name_of(settled.row)
        # Another result in this request may end the new attempt, and one write changes a row once.
        ledger.flush()
    return verdict


def _refused(lease: str, problem: Problem) -> Verdict:
    return Verdict(lease, False, problem.code, problem.detail)
