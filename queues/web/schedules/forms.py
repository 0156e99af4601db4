from datetime import time
from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from queues.common import codec, limits
from queues.common.errors import Problem
from queues.domain.time import recurrence_text
from queues.models import Calendar, Queue, Schedule
from queues.queries import schedules
from queues.web.common import typed_values
from queues.web.common.dialogs import LinesField
from queues.web.common.editing import EditForm, Values
from queues.web.common.forms import TimeZoneField
from queues.web.schedules import patterns
from queues.web.templatetags.queue_tags import visible
from queues.web.wizard.durations import DurationField

_MONO = {"class": "mono", "spellcheck": "false"}


def _calendars() -> list[tuple[str, Any]]:
    names = Calendar.objects.order_by("name_key").values_list("name", flat=True)
    return [("", _("No calendar")), *((name, name) for name in names)]


def _intervals() -> list[tuple[int, Any]]:
    return [(minutes, capfirst(recurrence_text.interval(minutes))) for minutes in patterns.INTERVALS]


class RuleForm(forms.Form):
    """When a schedule runs. The controls that the chosen pattern does not use are hidden, and ignored."""

    pattern = forms.ChoiceField(
        label=pgettext_lazy("schedule", "When"), choices=list(patterns.LABELS.items()), initial="weekdays"
    )
    days = forms.MultipleChoiceField(
        label=_("Days"),
        choices=[(str(number + 1), name) for number, name in WEEKDAYS.items()],
        widget=forms.CheckboxSelectMultiple,
        initial=["1"],
    )
    day = forms.ChoiceField(
        label=_("Day of the month"),
        choices=[*((str(day), str(day)) for day in range(1, 29)), ("L", _("The last day"))],
        initial="1",
    )
    at = forms.TimeField(label=_("Time"), widget=forms.TimeInput({"type": "time"}, "%H:%M"), initial=time(6))
    every = forms.TypedChoiceField(label=_("Interval"), choices=_intervals, coerce=int, initial=15)
    cron = forms.CharField(
        label=_("Cron line"),
        widget=forms.TextInput(_MONO),
        help_text=_("Minute, hour, day of the month, month and day of the week, such as */30 9-17 * * MON-FRI."),
        initial="0 6 * * 1-5",
    )
    time_zone = TimeZoneField()
    calendar = forms.ChoiceField(label=_("Calendar"), choices=_calendars, required=False)
    on_day_off = forms.ChoiceField(label=_("On a day off"), choices=Schedule.OnDayOff, initial="skip")

    def clean(self) -> None:
        pattern = self.cleaned_data.get("pattern", "")
        for unused in {"days", "day", "at", "every", "cron"}.difference(patterns.controls(pattern)):
            self.errors.pop(unused, None)
        if pattern in patterns.ON_DAY_OFF and self.cleaned_data.get("calendar") == "":
            self.add_error("calendar", _("Choose the calendar that says which days are working days."))

    def rule(self) -> Values:
        return rule_from(self.cleaned_data)


def rule_from(chosen: Values) -> Values:
    return {
        "cron": patterns.to_cron(chosen),
        "time_zone": chosen["time_zone"],
        "calendar": chosen["calendar"] or None,
        "on_day_off": patterns.ON_DAY_OFF.get(chosen["pattern"], chosen["on_day_off"]),
    }


class ScheduleForm(RuleForm, EditForm):
    name = forms.CharField(label=_("Name"), max_length=limits.SCHEDULE_NAME_LENGTH)
    item_data = LinesField(
        label=_("Data, as JSON"),
        required=False,
        widget=forms.Textarea({"rows": 4, **_MONO}),
        help_text=_("Each item has these fields, and its due time as “scheduled_for”."),
    )
    finish_within_seconds = DurationField(
        label=_("Finish within"),
        required=False,
        help_text=_("Gives the item a deadline, and raises an alert if it is missed."),
    )
    overlap = forms.ChoiceField(label=_("If the last item is not finished"), choices=Schedule.Overlap, initial="skip")
    missed = forms.ChoiceField(label=_("After downtime or a restore"), choices=Schedule.Missed, initial="latest")

    def __init__(self, data: Any, queue: Queue, saved: Schedule | None = None) -> None:
        super().__init__(data)
        self.queue = queue
        if saved:
            self.begin(saved)
            self.initial.update(patterns.from_cron(saved.cron, saved.on_day_off if saved.calendar else None))
        else:
            required = {each.name: None for each in queue.structure if each.required and each.name != queue.key_field}
            self.initial = {"time_zone": queue.time_zone, "calendar": None, "item_data": _json(required)}
            if queue.calendar:
                self.initial.update(calendar=queue.calendar.name, pattern="working_days")

    def first_rule(self) -> Values:
        """As the page opens."""
        return rule_from({name: self[name].initial for name in RuleForm.base_fields})

    def clean_item_data(self) -> str:
        shown = self.shown["item_data"] if hasattr(self, "shown") else "{}"
        try:
            values = typed_values.read_json(self.cleaned_data["item_data"] or "{}", codec.convert(shown, str))
            codec.to_stored(values)
        except Problem as problem:
            raise forms.ValidationError(problem.detail) from None
        if not isinstance(values, dict):
            raise forms.ValidationError(_("Give a JSON object. With no fields it is {}."))
        return _json(values)

    def values_of(self, stored: Schedule) -> Values:
        return schedules.settings_of(stored) | {"item_data": _json(schedules.shown_data(self.queue, stored))}

    def wanted(self) -> Values:
        own = ("name", "item_data", "finish_within_seconds", "overlap", "missed")
        return {name: self.cleaned_data[name] for name in own} | self.rule()

    def settings(self, stored: Schedule | None = None) -> Values:
        """In the API's shape: all of them, or those to change in `stored`."""
        values = self.changes(stored) if stored else self.wanted()
        if "item_data" in values:
            values["data"] = codec.loads(values.pop("item_data"))
        return values


def _json(values: Values) -> str:
    """`visible` writes what cannot be seen as escapes, which are JSON too."""
    return visible(codec.pretty(codec.dumps(values)))
