"""A data filter's conditions as SQL. Each operator has one entry in `_OPERATORS`, for both databases."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from django.db.models import BooleanField, Func, Q, TextField
from django.db.models.functions import Coalesce

from queues.common import text
from queues.db import json_fields
from queues.db.json_fields import MATCHES, FieldText, Sql
from queues.domain.filters import data_filter
from queues.domain.filters.data_filter import NUMBER, Condition

_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_DAY = "^t[0-9]{4}-[0-9]{2}-[0-9]{2}"

# An item's data as filters and sorts may read it.
READABLE = Coalesce(Func("masked_data", template="NULLIF(%(expressions)s, '')"), "data", output_field=TextField())


class _Meaning(NamedTuple):
    # Decides. It reads the field's `FieldText` as `found`.
    test: Sql
    # The other two only save time, by ruling out items that `test` would refuse.
    # What the search text of every match holds.
    searched_for: str = ""
    # True only of an item that cannot match. See `FieldText.tested`.
    shortcut: Sql | None = None


def _equals(value: str) -> _Meaning:
    if not _DECIMAL.fullmatch(value):
        return _Meaning(Sql("substr(found, 2) = %s", [value]), value)
    # A text must be the same to the letter, and a number may differ in its trailing zeros.
    number = _trimmed(value)
    digits = re.escape(number) + ("0*" if "." in number else r"(\.0+)?")
    return _Meaning(Sql(f"found = %s OR found {MATCHES} %s", [f"t{value}", f"^l{digits}$"]), number)


def _contains(value: str) -> _Meaning:
    return _Meaning(Sql(f"substr(found, 2) {MATCHES} %s", [_containing(value)]), value)


def _ordered(sign: str, value: str) -> _Meaning:
    if not re.fullmatch(NUMBER, value):
        test = Sql(f"found {MATCHES} %s AND substr(found, 2, 10) {sign} %s", [_DAY, value])
        return _Meaning(test, shortcut=Sql(f"NOT substr({{}}, 1, 10) {sign} %s", [value]))
    # The shortcut rounds numbers, so its bound is a little wider.
    slack = abs(float(value)) * 1e-9 + 1e-200
    bound = float(value) + (slack if sign == data_filter.LESS else -slack)
    shortcut = Sql(f"NOT CAST({{}} AS REAL) {sign}= %s", [bound]) if math.isfinite(bound) else None
    return _Meaning(json_fields.compared_as_number(NUMBER, sign, value), shortcut=shortcut)


_OPERATORS: dict[str, Callable[[str], _Meaning]] = {
    data_filter.EQUALS: _equals,
    data_filter.CONTAINS: _contains,
    data_filter.GREATER: partial(_ordered, data_filter.GREATER),
    data_filter.LESS: partial(_ordered, data_filter.LESS),
    data_filter.EMPTY: lambda _: _Meaning(Sql("found IS NULL", []), shortcut=Sql("{} NOT IN ('', '[]', '{{}}')", [])),
    data_filter.NOT_EMPTY: lambda _: _Meaning(Sql("found IS NOT NULL", [])),
}


def _meaning(condition: Condition) -> _Meaning:
    return _OPERATORS[condition.test](condition.value)


def met(condition: Condition) -> Q:
    exact = Q(_Meets(condition))
    # The search text rules out most items before their JSON is read.
    return Q(search__contains=part) & exact if (part := searched_for(condition)) else exact


def searched_for(condition: Condition) -> str:
    """What the search text of every item that meets the condition holds."""
    return text.searchable(_meaning(condition).searched_for)


def _trimmed(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number else number


@cache
def _spellings() -> dict[str, str]:
    found: dict[str, str] = defaultdict(str)
    for character in map(chr, (*range(0x41, 0x3400), *range(0xF900, 0xFFF0))):
        if (folded := text.searchable(character)) != character:
            found[folded] += character
    return dict(found)


def _one_of(characters: str) -> str:
    return "[" + "".join(f"\\U{ord(each):08x}" for each in characters) + "]"


def _containing(value: str) -> str:
    """A pattern, since the databases fold case differently and know nothing of width."""
    folded = "[\u0300-\u036f]*".join(_one_of(each + _spellings().get(each, "")) for each in text.searchable(value))
    return f"{folded}|{''.join(map(_one_of, value))}"


class _Meets(Func):
    output_field = BooleanField()

    def __init__(self, condition: Condition) -> None:
        super().__init__(FieldText(READABLE, condition.field))
        self.condition = condition

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, Any]:
        field: Any = self.source_expressions[0]
        meaning = _meaning(self.condition)
        return field.tested(compiler, meaning.test, meaning.shortcut)
