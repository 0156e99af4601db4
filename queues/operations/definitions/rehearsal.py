"""Runs steps for real and rolls them back, which finds their faults and their exact changes.

One transaction for all would keep bots waiting, so there are many short ones. Each first repeats the roles, calendars
and folders that its steps need.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy

from django.db import transaction

from queues.common.errors import Problem
from queues.engine.core import reruns
from queues.operations import jobs
from queues.operations.accounts.administration import accounts_locked
from queues.operations.definitions import entries
from queues.operations.definitions.entries import Entry
from queues.operations.definitions.faults import Faults
from queues.operations.definitions.new_queues import NewQueues
from queues.operations.definitions.scope_steps import QueueStep
from queues.operations.definitions.steps import RoleStep, Step
from queues.operations.queues import confirmations

# On SQLite, bots wait for this long.
_SECONDS = 0.15
# Someone waits for the reply, so the pauses only let the waiting bots in.
REST = 0.05


@contextmanager
def _rolled_back() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def outcome(step: Step, present: Entry | None, handing_over_first: Sequence[Step] = ()) -> Entry | None:
    """The entry as the step would leave it. Call it with `site_locked`."""
    trial = copy(step)
    trial.confirm = confirmations.KINDS
    with _rolled_back():
        trial.write(present)
        after = trial.read()
        for each in (*handing_over_first, trial):
            if each.last:
                each.hand_over()
        if after and trial.last:
            # The actor may no longer see it.
            after = trial.read() or after | {"owners": entries.sorted_members(trial.last["owners"])}
    return after and trial.with_links(after)


def _folder(step: Step) -> str:
    """A folder's queues go together, so that few transactions have to repeat it."""
    return entries.key(step.wanted.get("folder") or "")


class Rehearsal:
    def __init__(self, steps: Sequence[Step], faults: Faults) -> None:
        self._steps = {(each.section, each.key): each for each in steps}
        self._waiting = deque(sorted(steps, key=_folder))
        self._faults = faults
        self._new_queues = NewQueues(outcome)
        # Those whose writes the open transaction has, each with the copy that made them.
        self._written: dict[Step, Step] = {}
        # Together they decide whether anyone is left to manage accounts.
        self._managing = [each for each in steps if isinstance(each, RoleStep) and each.manages_accounts]

    def run(self) -> None:
        """Sets each step's `after`."""
        jobs.in_steps(lambda: reruns.on_lock_conflict(lambda _locks: self._some()), REST)

    def _some(self) -> bool:
        if not self._waiting:
            return False
        self._written, ends_at = {}, None
        with _rolled_back(), accounts_locked(self._waiting[0].actor):
            while self._waiting and (ends_at is None or time.monotonic() < ends_at):
                step = self._waiting[0]
                if step in self._written:
                    break
                self._prepare(step)
                ends_at = ends_at or time.monotonic() + _SECONDS
                self._try(step)
                self._waiting.popleft()
        return bool(self._waiting)

    def _prepare(self, step: Step) -> None:
        for reference in step.needs():
            if (needed := self._steps.get(reference)) and needed not in self._written:
                self._prepare(needed)
                self._write(needed)
        for other in self._managing if step in self._managing else ():
            if other is not step and other not in self._written:
                self._write(other)

    def _write(self, step: Step) -> None:
        self._written[step] = trial = copy(step)
        # Its own turn reports the fault.
        with suppress(Problem), transaction.atomic():
            present = step.read()
            trial.wanted = step.for_others(present)
            if trial.differing(present):
                trial.write(present)

    def _try(self, step: Step) -> None:
        earlier = self._managing[: self._managing.index(step)] if step in self._managing else []
        while True:
            try:
                step.before = step.current()
                step.after = self._if_new(step) or outcome(step, step.before, [self._written[each] for each in earlier])
            except Problem as problem:
                if self._faults.drop(step, problem):
                    continue
            return

    def _if_new(self, step: Step) -> Entry | None:
        if isinstance(step, QueueStep) and step.before is None and step.revision is None:
            with suppress(Problem):
                return self._new_queues.outcome(step)
        return None
