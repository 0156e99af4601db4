"""Which items need approval. The rule is written as a data filter, and in doubt it matches."""

import operator
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from queues.common import codec, text
from queues.domain import structure
from queues.domain.filters import data_filter
from queues.domain.filters.data_filter import Condition
from queues.domain.masks import masking

_NUMBER = re.compile(data_filter.NUMBER)
_ORDER = {data_filter.GREATER: operator.gt, data_filter.LESS: operator.lt}


def matches(conditions: Sequence[Condition], data: dict[str, Any]) -> bool:
    """True if all conditions hold, or if any of them cannot be decided."""
    verdicts = {_holds(condition, data.get(condition.field)) for condition in conditions}
    return None in verdicts or False not in verdicts


def _holds(condition: Condition, value: Any) -> bool | None:
    """None if the value is missing or cannot be compared."""
    _field, test, wanted = condition
    is_empty = value in (None, "", [], {})
    if test in data_filter.WITHOUT_VALUE:
        return is_empty == (test == data_filter.EMPTY)
    if is_empty or isinstance(value, list | dict):
        return None
    written = value if isinstance(value, str) else codec.dumps(value)
    if not written.strip():
        return None
    if test == data_filter.CONTAINS:
        return text.searchable(wanted) in text.searchable(written)
    if _NUMBER.fullmatch(wanted) and test in _ORDER:
        return _ORDER[test](Decimal(written), Decimal(wanted)) if _NUMBER.fullmatch(written) else None
    if test in _ORDER:
        return _ORDER[test](written[:10], wanted) if structure.has_type(value, "datetime") else None
    if _NUMBER.fullmatch(wanted) and _NUMBER.fullmatch(written):
        return Decimal(written) == Decimal(wanted)
    # Case, width or a stray space must not take an item past its approvers.
    return text.searchable(written).strip() == text.searchable(wanted).strip()


def masked(when: str, covers: masking.Covers) -> str:
    """Without the values that sensitive fields are compared with. Even a bound tells of each item that waits."""
    conditions = data_filter.parse(when, is_masked=True)
    return data_filter.joined(
        [each._replace(value=masking.MASK) if each.value and covers(each.field) else each for each in conditions]
    )
