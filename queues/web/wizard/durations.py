"""Seconds, entered and shown as an amount and a unit."""

from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext_lazy

_UNITS = {1: _("seconds"), 60: _("minutes"), 3600: _("hours"), 86_400: _("days")}
_WORDS = {
    1: ngettext_lazy("%d second", "%d seconds"),
    60: ngettext_lazy("%d minute", "%d minutes"),
    3600: ngettext_lazy("%d hour", "%d hours"),
    86_400: ngettext_lazy("%d day", "%d days"),
}


def _largest_unit(seconds: int) -> int:
    return max(unit for unit in _UNITS if seconds % unit == 0) if seconds else 60


def in_words(seconds: int) -> str:
    unit = _largest_unit(seconds)
    return _WORDS[unit] % (seconds // unit)


class DurationInput(forms.MultiWidget):
    template_name = "wizard/duration.html"
    use_fieldset = False

    def __init__(self, label: Any) -> None:
        self.label = label
        amount = forms.TextInput({"inputmode": "decimal"})
        super().__init__({"": amount, "unit": forms.Select(choices=_UNITS.items())})

    def decompress(self, value: int | None) -> list[int | None]:
        unit = _largest_unit(value or 0)
        return [None if value is None else value // unit, unit]

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        context["widget"]["subwidgets"][1]["attrs"] = {"aria-label": _("%(setting)s: unit") % {"setting": self.label}}
        return context

    def id_for_label(self, id_: str) -> str:
        return f"{id_}_0"


class DurationField(forms.Field):
    def __init__(self, *, label: Any, **options: Any) -> None:
        super().__init__(label=label, widget=DurationInput(label), **options)

    def to_python(self, value: Any) -> int | None:
        amount: Decimal | None = forms.DecimalField(required=False, localize=True, max_digits=20).clean(value[0])
        if amount is None:
            return None
        seconds = amount * forms.TypedChoiceField(choices=_UNITS.items(), coerce=int).clean(value[1])
        if seconds != int(seconds):
            raise forms.ValidationError(_("Give a time that comes to whole seconds."))
        return int(seconds)
