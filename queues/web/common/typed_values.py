"""Item values as people type them into forms. What could be misread is refused, never guessed."""

import re
from contextlib import suppress
from typing import Any

from django.utils import formats
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from queues.common import codec, text
from queues.common.codec import Number
from queues.common.errors import Invalid
from queues.domain import structure
from queues.domain.masks import masking
from queues.spreadsheets import numbers
from queues.spreadsheets.options import DecimalMark
from queues.web.common import typed_dates

# A lone bullet is ordinary text.
_PIECE_OF_MASK = re.compile(r"••|\[•|•\]")
_LEFT_OF_MASK = re.compile(r"•|^\s*\[|\]\s*$")
_REFUSALS = {
    "number": gettext_lazy("“%(name)s” must be a number such as %(example)s."),
    "date": gettext_lazy("“%(name)s” must be a date such as %(example)s."),
    "datetime": gettext_lazy("“%(name)s” must be a time such as %(example)s."),
}


def written(number: int | Number) -> str:
    """With the decimal mark of the person's language."""
    return str(number).replace(".", _marks()[0])


def read(field: structure.Field, entry: str, shown: str = "") -> Any:
    """For an entry that differs from what was `shown`."""
    _refuse_mask(entry, shown)
    if field.type not in _REFUSALS or not entry.strip():
        return structure.typed(field, entry)
    found = number(entry) if field.type == "number" else _moment(field, entry.strip())
    if found is None:
        raise Invalid(_REFUSALS[field.type] % {"name": field.name, "example": example(field.type)})
    return found


def example(field_type: str) -> str:
    if field_type == "number":
        return written(Number("1250.50"))
    return typed_dates.written("2027-03-31" if field_type == "date" else "2027-03-31T17:00")


def _moment(field: structure.Field, entry: str) -> str | None:
    """What is written as in JSON is kept to the letter."""
    if " " not in entry and structure.has_type(entry, field.type):
        return entry
    return typed_dates.read(entry, with_time=field.type == "datetime")


def number(entry: str) -> int | Number | None:
    """Written as in the person's language, or as in JSON, which is how the pages show data."""
    entry = entry.strip()
    _refuse_ambiguous(entry, _marks()[0])
    plain = structure.typed(structure.Field(name="", type="number"), entry)
    return plain if structure.has_type(plain, "number") else numbers.read(entry, _marks()[0])


def read_json(entry: str, shown: str = "null") -> Any:
    value, before = codec.loads(entry), codec.loads(shown)
    # Data that is so deep is refused when it is stored.
    with suppress(RecursionError):
        _check_changes(value, before)
    return value


def _check_changes(value: Any, shown: Any) -> None:
    if value == shown:
        return
    if isinstance(value, dict):
        known = shown if isinstance(shown, dict) else {}
        for name, part in value.items():
            if name not in known:
                _refuse_mask(name, None)
            _check_changes(part, known.get(name))
    elif isinstance(value, list):
        earlier = shown if isinstance(shown, list) else []
        untouched = set(map(repr, earlier))
        for position, part in enumerate(value):
            if repr(part) not in untouched:
                _check_changes(part, earlier[position] if position < len(earlier) else None)
    elif isinstance(value, str):
        _refuse_mask(value, shown)
    elif isinstance(value, Number):
        _refuse_ambiguous(value.literal, ".")


def _marks() -> tuple[DecimalMark, DecimalMark]:
    """The language's decimal mark, and the other one."""
    return (",", ".") if formats.get_format("DECIMAL_SEPARATOR") == "," else (".", ",")


def _refuse_ambiguous(entry: str, mark_to_use: DecimalMark) -> None:
    own, other = _marks()
    whole, fraction = numbers.read(entry, own), numbers.read(entry, other)
    if other in entry and whole is not None and fraction is not None:
        # A fourth decimal cannot be taken for a group of thousands.
        advised = str(fraction).replace(".", own) if mark_to_use == own else f"{fraction}0"
        detail = _("“%(entry)s” can be read in two ways. Write %(whole)s, or %(fraction)s.")
        raise Invalid(detail % {"entry": text.shortened(entry, 60), "whole": whole, "fraction": advised})


def _refuse_mask(entry: str, shown: Any) -> None:
    if (_LEFT_OF_MASK if shown == masking.MASK else _PIECE_OF_MASK).search(entry):
        raise Invalid(_("This has the mask %(mask)s, or part of it. Type the whole value.") % {"mask": masking.MASK})
