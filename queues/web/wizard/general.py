"""The General step: every setting but the members and the structure."""

from functools import cached_property
from typing import Any, cast

from django import forms
from django.http import QueryDict
from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _

from queues.access import authorization, folders
from queues.access.authorization import Actor
from queues.common import codec, text
from queues.engine.core.requests import Id
from queues.models import Calendar, Queue, Site, StateCount
from queues.models.setting import Group
from queues.operations.queues import queue_settings
from queues.operations.queues.queue_shapes import COLUMNS, NewQueue
from queues.web.common.editing import Values
from queues.web.common.request import PageRequest
from queues.web.folders.fields import folder_field
from queues.web.wizard import durations, setting_text, working_hours
from queues.web.wizard.base import SettingsForm
from queues.web.wizard.general_fields import GeneralFields, names_in

_PRESELECTED_GUARD = 10
# Stands for the next queue that the page began with, which the editor may not be allowed to know.
# No queue can have this name.
_KEEP = "/"
_PLAIN = [name for name in COLUMNS if name in GeneralFields.base_fields]


def blank_queue() -> Queue:
    return Queue(time_zone=Site.objects.get().time_zone, pause_after_failures=_PRESELECTED_GUARD)


def _settings_of(queue: Queue) -> dict[str, Any]:
    return {
        **{name: getattr(queue, name) for name in _PLAIN},
        "description": normalize_newlines(queue.description),
        "folder": queue.folder_id,
        "calendar": queue.calendar_id,
        "working_hours": queue.working_hours,
        # Not asked without a key field, so a choice that someone made along with one counts as a change.
        "unique_keys": queue.unique_keys if queue.key_field else None,
        "next_queue": queue.next_queue_id,
    }


def _retry_timing(wait: int | None) -> str:
    return "pass" if wait is None else "limited" if wait else "immediate"


def next_queue_name(actor: Actor, queue_id: int | None) -> str | None:
    if queue_id is None:
        return None
    name = authorization.visible_queues(actor).filter(id=queue_id).values_list("name", flat=True).first()
    return name or _("A queue that you cannot see")


class GeneralForm(SettingsForm, GeneralFields):
    def __init__(self, request: PageRequest, queue: Queue, data: QueryDict | None) -> None:
        super().__init__(request, queue, data)
        self.hours = working_hours.HoursTable(queue.working_hours, data)
        self.new_name = ""
        wait = queue.retry_wait_seconds
        self.initial = {
            **self.initial,
            "unique_keys": self.initial["unique_keys"] or Queue.UniqueKeys.EVER,
            "next_queue": _KEEP if queue.next_queue_id else None,
            "retry_timing": _retry_timing(wait),
            "retry_wait_seconds": wait or None,
        }
        # A published queue moves on a page of its own, which shows who is affected.
        if self.is_draft and (field := folder_field(self.actor, queue.folder_id)):
            self.fields["folder"] = field
            self.initial["folder"] = queue.folder_id if queue.id else request.GET.get("folder")
        cast(forms.Select, self.fields["next_queue"].widget).choices = self._next_queues()
        self.fields["retry_wait_seconds"].required = self.data.get("retry_timing", "limited") == "limited"
        self.fields["name"].widget.attrs["autofocus"] = not queue.id and data is None
        if queue.id and any(StateCount.counts([queue.id])[queue.id].values()):
            self._fix_key_field()

    def _fix_key_field(self) -> None:
        field = self["key_field"]
        # A key that was typed before the first item arrived has to stay open, to be put back.
        field.field.widget.attrs["readonly"] = field.value() == self.queue.key_field
        if self.queue.state == Queue.State.DRAFT:
            field.help_text = _("To change this, first remove the staged items in the step “Add work items”.")
        else:
            field.help_text = _("This cannot change, because the queue has items.")

    def _next_queues(self) -> list[tuple[str, str]]:
        chosen = codec.convert(self.shown["next_queue"], Id) if self.shown["next_queue"] else None
        choices = [("", _("None"))]
        if name := next_queue_name(self.actor, chosen):
            choices.append((_KEEP, name))
        others = authorization.queues_to_add_to(self.actor).exclude(id__in=[self.queue.id or 0, chosen or 0])
        names = others.exclude(state=Queue.State.DRAFT).order_by("name_key").values_list("name", flat=True)
        return choices + [(name, name) for name in names]

    def values_of(self, stored: Queue) -> Values:
        return _settings_of(stored)

    def wanted(self) -> Values:
        given = self.cleaned_data
        waits = {"pass": None, "limited": given["retry_wait_seconds"], "immediate": 0}
        return {
            **{name: given[name] for name in _PLAIN},
            "description": normalize_newlines(given["description"]),
            "unique_keys": given["unique_keys"] if given["key_field"] else None,
            "retry_wait_seconds": waits[given["retry_timing"]],
            **({"folder": given["folder"] and given["folder"].id} if "folder" in self.fields else {}),
            "calendar": given["calendar"] and given["calendar"].id,
            "working_hours": self.hours.windows(),
            "next_queue": self._next_queue(given["next_queue"]),
        }

    def _next_queue(self, choice: str) -> int | str | None:
        """The id, since names change. A name that is not found stays, for saving to refuse."""
        if choice == _KEEP:
            return self.shown["next_queue"]
        found = authorization.visible_queues(self.actor).filter(name_key=text.caseless(choice))
        return found.values_list("id", flat=True).first() or choice or None

    def _as_settings(self, values: Values) -> Values:
        settings = dict(values)
        if settings.get("next_queue"):
            settings["next_queue"] = self.cleaned_data["next_queue"]
        for name in ("calendar", "folder"):
            if settings.get(name):
                settings[name] = self.cleaned_data[name].name
        if "unique_keys" in settings:
            settings["unique_keys"] = settings["unique_keys"] or Queue.UniqueKeys.OFF.value
        return settings

    def changes(self, stored: Queue) -> Values:
        return self._as_settings(super().changes(stored))

    def label_of(self, name: str) -> object:
        if name == "working_hours":
            return _("Working hours")
        return super().label_of("retry_timing" if name == "retry_wait_seconds" else name)

    def in_words(self, name: str, value: Any) -> str:
        if name == "working_hours":
            return working_hours.in_words(value) or "–"
        if name == "pass_on":
            return setting_text.value(name, value)
        if name == "calendar" and isinstance(value, int):
            return str(Calendar.objects.filter(id=value).first() or "–")
        if name == "folder" and isinstance(value, int):
            return str(folders.visible(self.actor).filter(id=value).first() or "–")
        if name == "next_queue" and isinstance(value, int):
            return next_queue_name(self.actor, value) or ""
        if name == "retry_wait_seconds":
            timing = super().in_words("retry_timing", _retry_timing(value))
            return f"{timing}: {durations.in_words(value)}" if value else timing
        if isinstance(self.fields[name], durations.DurationField) and value is not None:
            return durations.in_words(value)
        return super().in_words(name, value)

    def create(self) -> None:
        settings = codec.convert({**self._as_settings(self.wanted()), "draft": True}, NewQueue)
        self.queue = queue_settings.create(self.actor, settings)

    def is_confirmed(self, changes: Values) -> bool:
        self.new_name = "" if self.is_draft else changes.get("name", "")
        return not self.new_name or self.data.get("confirmed_name") == self.new_name

    def place_error(self, path: list[str], detail: str) -> None:
        match path:
            case ["working_hours", position, part, *_rest]:
                self.hours.mark(int(position), part)
            case _:
                super().place_error(path, detail)

    def main_fields(self) -> list[forms.BoundField]:
        first, *others = names_in(Group.GENERAL)
        return [self[name] for name in (first, "folder", *others) if name in self.fields]

    def groups(self) -> list[dict[str, Any]]:
        faulty = {*self.errors, *("working_hours" for row in self.hours.rows if row.errors)}
        faulty.update(box.change.setting for box in self.question.boxes)
        more = {group: names_in(group) for group in Group if group is not Group.GENERAL}
        return [
            {
                "title": group.title,
                "summary": group.summary,
                "names": names,
                "fields": [self[name] for name in names if name in self.fields],
                "is_set": any(name in self._unusual for name in names),
                "is_open": bool(faulty.intersection(names)),
            }
            for group, names in more.items()
        ]

    @cached_property
    def _unusual(self) -> list[str]:
        """The settings that are not at their defaults."""
        defaults = _settings_of(Queue(time_zone=Site.objects.get().time_zone))
        return [name for name, value in _settings_of(self.queue).items() if value != defaults[name]]
