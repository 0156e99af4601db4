"""Every fault of a request, gathered so that one reply names them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from queues.common import limits
from queues.common.errors import FieldError, Forbidden, Invalid, Problem, pointer
from queues.operations.definitions.steps import Step


class Faults:
    def __init__(self) -> None:
        self._errors: dict[FieldError, None] = {}
        self._only_rights = True
        self._dropped: set[tuple[Step, str]] = set()

    def add(self, problem: Problem, *path: str | int) -> None:
        """`path` leads from the definitions to what the problem is about."""
        self._only_rights &= isinstance(problem, Forbidden)
        for place, detail in problem.errors or [FieldError("", problem.detail)]:
            self._errors[FieldError(pointer("definitions", *path) + place, detail)] = None
        if len(self._errors) >= limits.DEFINITION_FAULTS:
            self.raise_any()

    def drop(self, step: Step, problem: Problem) -> bool:
        """Notes the problem, and takes its settings out of the step. Returns whether the rest can still be tried."""
        # Such as that a queue needs a folder, once its unknown one is taken out.
        if problem.errors and all((step, each.pointer) in self._dropped for each in problem.errors):
            return False
        self.add(problem, step.section, step.position)
        named = {each.pointer.split("/")[1] for each in problem.errors if each.pointer}
        faulty = {name for name in step.wanted if pointer(name)[1:] in named} - {"name"}
        for setting in faulty:
            step.drop(setting)
            self._dropped.add((step, pointer(setting)))
        return bool(faulty)

    @contextmanager
    def of(self, step: Step) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            self.drop(step, problem)

    def raise_any(self) -> None:
        if errors := list(self._errors)[: limits.DEFINITION_FAULTS]:
            refusal = Forbidden if self._only_rights else Invalid
            raise refusal(f"{errors[0].detail} {_('Nothing was changed.')}", errors=errors)
