"""The form that corrects an item's data. A value that is sent back as it was shown is not read from the form at all."""

import re
from typing import Any, NamedTuple

from django import forms
from django.utils.translation import gettext as _
from msgspec import Struct

from queues.common import codec, text
from queues.common.errors import FieldError, Invalid, Problem, pointer
from queues.domain import structure
from queues.domain.masks import masking
from queues.engine.core import action_types
from queues.models import Item
from queues.web.common import merging, typed_dates, typed_values
from queues.web.common.dialogs import CommentedForm, LinesField
from queues.web.common.editing import EditForm, Values
from queues.web.templatetags.queue_tags import visible

# Indenting deep data makes it many times larger.
_INDENTED_UP_TO = 100_000
_ONE_LINE = 100
_MOST_ROWS = 20
_QUOTED_LENGTH = 1_000
_LINE_END = re.compile("[\r\n]")


class _Entry(NamedTuple):
    field: structure.Field
    shown: str
    as_json: bool


def _json(value: Any) -> str:
    """`visible` writes what cannot be seen as escapes, which are JSON too."""
    compact = codec.dumps(value)
    return visible(codec.pretty(compact) if len(compact) <= _INDENTED_UP_TO else compact)


def _entry(field: structure.Field, value: Any) -> _Entry:
    if value is None:
        return _Entry(field, "", False)
    if value == masking.MASK:
        return _Entry(field, value, False)
    if field.type == "number" and structure.has_type(value, "number"):
        return _Entry(field, typed_values.written(value), False)
    if field.type in ("date", "datetime") and structure.has_type(value, field.type):
        return _Entry(field, typed_dates.written(value), False)
    words = value if isinstance(value, str) else codec.dumps(value)
    # A browser would drop or replace a NUL or a CR, and could not tell the text "12" from the number.
    if not structure.has_type(value, field.type) or "\r" in words or visible(words) != words:
        return _Entry(field, _json(value), True)
    return _Entry(field, words, False)


def _box(shown: str, **attributes: str) -> forms.Widget:
    rows = min(_MOST_ROWS, shown.count("\n") + 2 + len(shown) // _ONE_LINE)
    return forms.Textarea({"rows": rows, **attributes})


def _widget(entry: _Entry) -> forms.Widget:
    if entry.as_json:
        return _box(entry.shown, **{"class": "mono", "spellcheck": "false"})
    is_masked = entry.shown == masking.MASK
    if entry.field.type == "boolean":
        kept = [(entry.shown, entry.shown)] if is_masked else []
        return forms.Select(choices=[*kept, ("", "–"), ("true", _("Yes")), ("false", _("No"))])
    if _LINE_END.search(entry.shown) or len(entry.shown) > _ONE_LINE:
        return _box(entry.shown, dir="auto")
    return forms.TextInput({"dir": "auto", "autocomplete": "off"})


def _help(entry: _Entry, zone: str) -> str:
    label = structure.TYPE_LABELS[entry.field.type]
    if masking.MASK in entry.shown:
        return _("Leave this as it is to keep the hidden value, or replace all of it.")
    if entry.as_json:
        return _("%(type)s, written as JSON because a plain field could not hold it as it is.") % {"type": label}
    formats = {
        "number": _("A number such as %(example)s."),
        "date": _("A date such as %(example)s."),
        "datetime": _("A time such as %(example)s. It is in %(zone)s unless it ends in Z or an offset."),
    }
    return formats.get(entry.field.type, "") % {"example": typed_values.example(entry.field.type), "zone": zone}


class _Part(NamedTuple):
    """One field's value, as it is merged. It is JSON, because Python takes 1 and true for equal."""

    json: str
    fingerprint: str = ""


class _Basis(Struct):
    """What a correction starts from."""

    data: str
    structure: list[structure.Field]
    # For each field with a mask, a fingerprint that changes with what the mask hides.
    hidden: dict[str, str]

    def parts(self) -> dict[str, _Part]:
        values = codec.convert(codec.loads(self.data), Values)
        return {name: _Part(codec.dumps(value), self.hidden.get(name, "")) for name, value in values.items()}


def _in_words(part: _Part | None) -> str:
    if part is None:
        return "–"
    value = codec.loads(part.json)
    return visible(text.shortened(value if value and isinstance(value, str) else part.json, _QUOTED_LENGTH))


class CorrectionForm(CommentedForm, EditForm):
    def __init__(self, item: Item, data: Any) -> None:
        super().__init__(data)
        self.item, queue = item, item.queue
        self.begin(item)
        # The controls are those of the page that was opened, whatever has become of the data or the structure.
        self.basis = codec.convert(self.shown, _Basis)
        values = self.original = codec.convert(codec.loads(self.basis.data), Values)
        declared = [field for field in self.basis.structure if field.name != queue.key_field]
        self.entries = {f"value_{n}": _entry(field, values.get(field.name)) for n, field in enumerate(declared)}
        self.apart = {field.name for field in declared} | ({queue.key_field} if queue.key_field else set())
        own: dict[str, forms.Field] = {
            name: LinesField(
                label=entry.field.name,
                initial=entry.shown,
                required=entry.field.required,
                strip=False,
                widget=_widget(entry),
                help_text=_help(entry, queue.time_zone),
            )
            for name, entry in self.entries.items()
        }
        rest = _json({name: value for name, value in values.items() if name not in self.apart})
        own["rest"] = LinesField(
            label=_("Other fields, as JSON") if self.entries else _("Data, as JSON"),
            initial=rest,
            widget=_box(rest, **{"class": "mono", "spellcheck": "false"}),
        )
        self.fields = {**own, **self.fields}
        next(iter(own.values())).widget.attrs["autofocus"] = not self.is_bound

    def values_of(self, stored: Item) -> Values:
        plain = codec.loads(stored.unmasked_data or stored.data)
        hidden = {
            name: merging.fingerprint([stored.id, name, value])
            for (name, shown), value in zip(stored.values.items(), plain.values(), strict=True)
            if shown != value
        }
        return {"data": stored.data, "structure": stored.queue.fields, "hidden": hidden}

    def merged(self, merge: merging.Merge, saved: Values) -> Values:
        shown, present = self.basis.parts(), codec.convert(saved, _Basis).parts()
        mine = {name: _Part(codec.dumps(value)) for name, value in self._typed().items()}
        mine |= {name: part for name, part in shown.items() if name in mine and mine[name].json == part.json}
        parts = {
            name: merge.value(name, shown.get(name), mine.get(name), present.get(name), _in_words)
            for name in (mine | present if shown == present else present | mine)
        }
        return {"data": codec.dumps({name: codec.loads(part.json) for name, part in parts.items() if part})}

    def action(self) -> action_types.AnyAction:
        data = self.changes(self.item).get("data", self.item.data)
        return action_types.Correct(data=codec.loads(data), comment=self.cleaned_data["comment"])

    def _typed(self) -> Values:
        own, errors = {}, []
        for name, entry in self.entries.items():
            try:
                if self.cleaned_data[name] != entry.shown:
                    own[entry.field.name] = self._read(name)
            except Invalid as problem:
                errors += problem.errors
        if errors:
            raise Invalid(errors[0].detail, errors=errors)
        pairs = list(self._rest().items())
        for position, (name, value) in enumerate(self.original.items()):
            if name in self.apart:
                pairs.insert(position, (name, own.pop(name, value)))
        return dict(pairs) | own

    def _read(self, name: str) -> Any:
        entry, sent, shown = self.entries.get(name), self.cleaned_data[name], self.fields[name].initial
        try:
            if entry and not entry.as_json:
                return typed_values.read(entry.field, sent, shown)
            return typed_values.read_json(sent.strip() or "null", shown)
        except Problem as problem:
            raise problem.under(name) from None

    def _rest(self) -> dict[str, Any]:
        rest = self._read("rest")
        if not isinstance(rest, dict):
            raise Invalid.at("/rest", _("Give a JSON object. With no fields it is {}."))
        for name in self.apart & rest.keys():
            is_key = name == self.item.queue.key_field
            refusal = _("“%(name)s” is the key, which cannot change.") if is_key else _("“%(name)s” has a field above.")
            raise Invalid.at("/rest", refusal % {"name": name})
        return rest

    def pointed_at_fields(self, problem: Problem) -> Problem:
        """The engine points into the data, where the form has a field for each declared name."""
        names = {pointer("data", entry.field.name): name for name, entry in self.entries.items()}
        problem.errors = [
            FieldError(pointer(names[place]), error.detail) if place in names else error
            for error in problem.errors
            for place in ["/".join(error.pointer.split("/")[:3])]
        ]
        return problem
