"""Filters on the fields of an item's data, such as `Amount > 100; Country = UK; Note is empty`."""

import re
from typing import NamedTuple

from django.utils.translation import gettext as _

from queues.common import codec, limits, text
from queues.common.errors import Invalid
from queues.domain import structure

# What each operator means is in `queries.filtering.data_queries`.
EQUALS, CONTAINS, GREATER, LESS, EMPTY, NOT_EMPTY = "=", "~", ">", "<", "is empty", "is not empty"
ORDERING = (GREATER, LESS)
WITHOUT_VALUE = (EMPTY, NOT_EMPTY)
OPERATORS = (EQUALS, CONTAINS, *ORDERING, *WITHOUT_VALUE)
# Within what both databases compare exactly.
NUMBER = r"-?[0-9]{1,250}(\.[0-9]{1,250})?([eE][+-]?[0-9]{1,4})?"

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_CONDITION = re.compile(
    rf'(?:(?P<field>{_QUOTED}|[^=~<>!;"]+?) ?(?P<test>[=~<>]) ?(?P<value>{_QUOTED}|[^=~<>;"]*)'
    rf'|(?P<lone>{_QUOTED}|[^=~<>!;"]+?) (?P<lone_test>{EMPTY}|{NOT_EMPTY}))\s*(?:;\s*(?=\S)|\Z)'
)
_PLAIN = re.compile(r"[\w.,/@+-]+( [\w.,/@+-]+)*")


class Condition(NamedTuple):
    field: str
    test: str
    value: str = ""

    def __str__(self) -> str:
        return f"{_written(self.field)} {self.test} {_written(self.value) if self.value else ''}".rstrip()


def _written(words: str) -> str:
    return words if _PLAIN.fullmatch(words) else codec.dumps(words)


def _read(written: str) -> str:
    return text.storable(codec.loads(written) if written.startswith('"') else written.strip())


def parse(written: str, *, is_masked: bool = False) -> list[Condition]:
    """A masked filter has values that could not be compared."""
    conditions, rest = [], written.strip()
    while rest:
        found = _CONDITION.match(rest)
        if not found:
            raise Invalid(_("Write a data filter like this: Amount > 100; Country = UK; Name ~ ana; Note is empty"))
        field, test = found["field"] or found["lone"], found["test"] or found["lone_test"]
        condition = Condition(_read(field), test, _read(found["value"] or ""))
        conditions.append(condition if is_masked else checked(condition))
        if len(conditions) > limits.DATA_CONDITIONS:
            raise Invalid(_("A data filter can have at most %(limit)d conditions.") % {"limit": limits.DATA_CONDITIONS})
        rest = rest[found.end() :]
    return conditions


def checked(condition: Condition) -> Condition:
    field, test, value = condition
    if test in WITHOUT_VALUE:
        return Condition(field, test)
    if not text.searchable(value):
        raise Invalid(_("Give a value to compare “%(name)s” with.") % {"name": field[:100]})
    if len(value) > limits.NAME_LENGTH:
        raise Invalid(_("This is longer than %(limit)d characters.") % {"limit": limits.NAME_LENGTH})
    if test in ORDERING and not re.fullmatch(NUMBER, value) and not structure.has_type(value, "date"):
        raise Invalid(_("Give a number such as 1250.50, or a date such as 2027-03-31."))
    return condition


def joined(conditions: list[Condition]) -> str:
    return "; ".join(map(str, conditions))
