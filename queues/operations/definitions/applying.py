"""Applying definitions: everything is checked and rehearsed, and then each thing is saved in its own transaction."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from queues.access.authorization import Actor
from queues.common import text
from queues.common.errors import Conflict, FieldError, Problem, pointer
from queues.engine.core import reruns
from queues.operations import jobs
from queues.operations.accounts.administration import site_locked
from queues.operations.definitions import checking, entries, notes, rehearsal
from queues.operations.definitions.faults import Faults
from queues.operations.definitions.scope_steps import QueueStep
from queues.operations.definitions.shapes import Applied, Confirmation
from queues.operations.definitions.steps import RoleStep, Step


def apply(actor: Actor, given: dict[str, Any], *, dry_run: bool = False, confirm: Collection[str] = ()) -> Applied:
    """`given` is as it was decoded, so that every fault in its shape can be named."""
    faults = Faults()
    steps = checking.steps_of(actor, given, confirm, faults)
    pending = _in_order([each for each in steps if each.differing(each.before)])
    asked = {each: checking.against_items(each, faults) for each in pending if isinstance(each, QueueStep)}
    rehearsal.Rehearsal(pending, faults).run()
    faults.raise_any()
    if not dry_run:
        _require_confirmed(asked, confirm)
        _save([each for each in pending if each.after != each.before])
    changes = [change for each in steps for change in entries.changes(each.kind, each.before, each.after)]
    return Applied(changes, [each for listed in asked.values() for each in listed], notes.on(actor, steps, changes))


def _in_order(steps: list[Step]) -> list[Step]:
    """A new queue comes before those that feed it. `link` closes the cycles."""
    queues = {each.key: each for each in steps if isinstance(each, QueueStep)}
    placed: dict[Step, None] = dict.fromkeys(each for each in steps if not isinstance(each, QueueStep))
    for first in queues.values():
        chain: dict[Step, None] = {}
        step: QueueStep | None = first
        while step and step not in placed and step not in chain:
            chain[step] = None
            fed = queues.get(entries.key(step.wanted.get("next_queue") or ""))
            step.new_next_queue = text.clean_name(fed.wanted["name"]) if fed and fed.before is None else None
            step = fed if step.new_next_queue else None
        placed |= dict.fromkeys(reversed(chain))
    return list(placed)


def _require_confirmed(asked: dict[QueueStep, list[Confirmation]], confirm: Collection[str]) -> None:
    unconfirmed = [(step, each) for step, listed in asked.items() for each in listed if each.kind not in confirm]
    if unconfirmed:
        errors = [
            FieldError(pointer("definitions", "queues", step.position, each.setting), each.detail)
            for step, each in unconfirmed
        ]
        kinds = ", ".join(f'"{kind}"' for kind in dict.fromkeys(each.kind for _step, each in unconfirmed))
        advice = _("Nothing was saved. To go ahead, send it again with %(field)s.") % {"field": f'"confirm": [{kinds}]'}
        raise Conflict(f"{errors[0].detail} {advice}", code="confirmation_needed", errors=errors)


def _save(steps: Sequence[Step]) -> None:
    work = _work(steps)

    def next_one() -> bool:
        if (found := next(work, None)) is None:
            return False
        step, do = found
        try:
            reruns.on_lock_conflict(lambda _locks: _locked(do))
        except Problem as problem:
            detail = _("Something was changed meanwhile, so only a part was applied. Apply the definitions again.")
            errors = problem.under("definitions", step.section, step.position).errors
            raise Conflict(detail, code="changed_meanwhile", errors=errors) from None
        return True

    jobs.in_steps(next_one, rehearsal.REST)


def _locked(do: Callable[[], None]) -> None:
    with site_locked():
        do()


def _work(steps: Sequence[Step]) -> Iterator[tuple[Step, Callable[[], None]]]:
    yield from ((each, partial(_write, each)) for each in steps)
    yield from ((each, each.link) for each in steps if each.links)
    # Queues, folders and then roles, since each can carry the actor's right to change those before it.
    roles = sorted((each for each in steps if isinstance(each, RoleStep)), key=lambda each: each.manages_accounts)
    others = [each for each in reversed(steps) if not isinstance(each, RoleStep)]
    yield from ((each, each.hand_over) for each in (*others, *roles) if each.last)


def _write(step: Step) -> None:
    if (present := step.current()) != step.before:
        step.before, step.after = present, rehearsal.outcome(step, present)
    if step.after != step.before:
        step.write(present)
