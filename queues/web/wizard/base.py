"""What the forms of all steps share. They hold the fields only: the rules are in queues.operations."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from queues import access, codec
from queues.access import QueueAccess, Right
from queues.errors import Conflict, FieldError, Invalid, Problem, TooLarge
from queues.models import Queue
from queues.operations import queue_settings
from queues.operations.queue_shapes import Settings
from queues.web.request import PageRequest


def find(request: PageRequest, queue_id: int, right: Right = Right.MANAGE) -> tuple[QueueAccess, Queue]:
    target = access.queue_by_id(request.actor, queue_id, right)
    queue = Queue.objects.filter(id=target.id).first()
    if queue is None:
        raise access.queue_gone()
    return target, queue


class StepForm(forms.Form):
    data: QueryDict

    def __init__(self, request: PageRequest, queue: Queue, data: QueryDict | None) -> None:
        super().__init__(data)
        self.request, self.actor, self.queue = request, request.actor, queue
        self.is_refused = False

    def act_in_place(self, target: QueueAccess) -> bool:
        """Carry out a button that stays on the step and saves nothing that was typed, if one was pressed."""
        return False

    def save(self, target: QueueAccess) -> None:
        raise NotImplementedError

    def attempt(self, action: Callable[[], None]) -> bool:
        """Whether the entries were accepted. If not, the form now shows why."""
        self.is_refused = not self.is_valid()
        if not self.is_refused:
            try:
                action()
            except Problem as problem:
                # A missing queue or right ends the page, unless it is one that a field names.
                if not problem.errors and not isinstance(problem, Invalid | Conflict | TooLarge):
                    raise
                self.is_refused = True
                for error in problem.errors or [FieldError("", problem.detail)]:
                    path = [part.replace("~1", "/").replace("~0", "~") for part in error.pointer.split("/")[1:]]
                    self.place_error(path, error.detail)
        return not self.is_refused

    def place_error(self, path: list[str], detail: str) -> None:
        self.add_error(path[0] if path and path[0] in self.fields else None, detail)


class SettingsForm(StepForm):
    """Saves only what the person changed, so that a page left open undoes nobody else's change."""

    def current(self) -> dict[str, Any]:
        """The queue's settings as `wanted` gives them when nothing is changed."""
        raise NotImplementedError

    def wanted(self) -> dict[str, Any]:
        raise NotImplementedError

    @cached_property
    def shown(self) -> str:
        """Travels with the form, as the settings that it began with."""
        return self.data.get("shown") or codec.dumps(self.current())

    def changes(self) -> dict[str, Any]:
        shown = codec.convert(codec.loads(self.shown), dict[str, Any])
        return {name: value for name, value in self.wanted().items() if name not in shown or shown[name] != value}

    def save(self, target: QueueAccess) -> None:
        if changes := self.changes():
            queue_settings.update(self.actor, target, codec.convert(changes, Settings))
