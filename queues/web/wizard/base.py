"""What the forms of all steps share. They hold the fields only: the rules are in queues.operations."""

from collections.abc import Callable
from functools import cached_property

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _

from queues.access import authorization
from queues.access.authorization import QueueAccess, Right
from queues.common import codec
from queues.common.errors import Conflict, FieldError, Invalid, Problem, TooLarge, pointer
from queues.domain import structure
from queues.models import Queue
from queues.operations.queues import confirmations, queue_settings
from queues.operations.queues.queue_shapes import Settings
from queues.web.common.confirming import Question
from queues.web.common.editing import EditForm, Values
from queues.web.common.request import PageRequest
from queues.web.wizard import unsaved

_TRIES = 3


def find(request: PageRequest, queue_id: int, right: Right = Right.MANAGE) -> tuple[QueueAccess, Queue]:
    target = authorization.queue_by_id(request.actor, queue_id, right)
    queue = Queue.objects.filter(id=target.id).first()
    if queue is None:
        raise authorization.queue_gone()
    return target, queue


class StepForm(forms.Form):
    data: QueryDict

    def __init__(self, request: PageRequest, queue: Queue, data: QueryDict | None) -> None:
        super().__init__(data)
        self.request, self.actor, self.queue = request, request.actor, queue
        self.is_draft = queue.state == Queue.State.DRAFT
        self.is_refused = False

    @cached_property
    def unfinished(self) -> list[str]:
        """The steps whose entries were refused, and are not saved yet."""
        return unsaved.steps(self.request, self.queue.id) if self.is_draft else []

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


def _require_one_spelling(saved: Queue, changes: Values) -> None:
    """Typed, two spellings are a slip. A program or a definition file may mean them, so this is no rule of saving."""
    key = changes.get("key_field", saved.key_field).strip()
    names, stored = ([field["name"] for field in each] for each in (changes.get("fields", saved.fields), saved.fields))
    name = structure.other_spelling(key, names)
    if name and not (key == saved.key_field and name in stored):
        detail = _("The key field is “%(key)s” and the structure has “%(name)s”. Spell both the same way.")
        place = "/key_field" if "key_field" in changes else pointer("fields", names.index(name), "name")
        raise Invalid.at(place, detail % {"key": key, "name": name})


class SettingsForm(StepForm, EditForm):
    def __init__(self, request: PageRequest, queue: Queue, data: QueryDict | None) -> None:
        super().__init__(request, queue, data)
        self.question = Question([], QueryDict())
        self.begin(queue)

    def is_confirmed(self, changes: Values) -> bool:
        """For what a step asks besides `question`. If not, the form now asks."""
        return True

    def save(self, target: QueueAccess) -> None:
        """Some checks read many items, so they hold no lock. If the queue has changed by then, it merges again."""
        for tries_left in reversed(range(_TRIES)):
            saved = find(self.request, target.id)[1]
            changes = self.changes(saved)
            _require_one_spelling(saved, changes)
            settings = codec.convert(changes, Settings)
            self.question = Question(confirmations.needed(saved, settings), self.data)
            self.is_refused = not (self.is_confirmed(changes) and self.question.is_answered)
            if self.is_refused or not changes:
                return
            try:
                confirm = self.question.confirm
                queue_settings.update(
                    self.actor, target, settings, version=saved.version, only_draft=self.is_draft, confirm=confirm
                )
                return
            except Conflict as conflict:
                if conflict.code not in ("changed_meanwhile", "confirmation_needed") or not tries_left:
                    raise
