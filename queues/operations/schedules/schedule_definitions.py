"""The schedules in a queue's definition, which are matched by name."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from queues.access.authorization import Actor
from queues.common import text
from queues.common.errors import FieldError, Invalid, Problem
from queues.engine.core.unit_of_work import UnitOfWork
from queues.models import Queue, Schedule
from queues.operations.schedules import schedules as operations
from queues.operations.schedules.schedule_shapes import NewSchedule
from queues.queries import schedules

Entry = dict[str, Any]


def of(queue: Queue) -> list[Entry]:
    entries = (schedules.definition_of(queue, each) for each in schedules.of_queue(queue.id))
    return sorted(entries, key=lambda each: text.caseless(each["name"]))


def apply(unit: UnitOfWork, actor: Actor, wanted: Sequence[NewSchedule]) -> None:
    """Those that are not listed are deleted."""
    names = [text.caseless(each.name) for each in wanted]
    present = {text.caseless(each.name): each for each in schedules.of_queue(unit.queue.id)}
    for name in sorted(present.keys() - names):
        operations.remove(unit, actor, present[name])
    problems = []
    for position, (name, new) in enumerate(zip(names, wanted, strict=True)):
        try:
            if name in names[:position]:
                raise Invalid.at("/name", _("This schedule is listed twice."))
            operations.save(unit, actor, present.get(name) or Schedule(queue_id=unit.queue.id, data="{}"), new)
        except Problem as problem:
            named = _("%(setting)s: %(fault)s")
            problem.errors = [
                FieldError(place, named % {"setting": text.shortened(new.name, 100), "fault": fault})
                for place, fault in problem.under("schedules", position).errors
            ]
            problems.append(problem)
    if problems:
        problems[0].errors = [error for each in problems for error in each.errors]
        raise problems[0]
