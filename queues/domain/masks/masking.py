"""Hiding the values of sensitive fields, and making sure that a mask is never stored in a value's place."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _

from queues.common import codec
from queues.common.errors import Invalid, pointer
from queues.domain.masks import value_matching

MASK = "[••••••]"
# Stored where a text was erased, so it is not translated.
ERASED = "[erased]"

# Whether a field of this name is sensitive.
Covers = Callable[[str], bool]
Path = tuple[str | int, ...]

_QUOTED = re.compile("(?<=[“「])[^”」]*(?=[”」])|[0-9]{16,}")
_ESCAPED = re.compile(r"""[^ -~]|["'\\]""")


@lru_cache(maxsize=4_096)
def folded(name: str) -> str:
    """The form in which names that differ only in case, width or spacing are the same."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


@lru_cache(maxsize=256)
def covering(names: frozenset[str]) -> Covers:
    """It remembers its answers, since it is asked several times about each field of each item."""
    wanted = frozenset(map(folded, names))
    return lru_cache(maxsize=512)(lambda name: folded(name) in wanted)


def fields_in(covers: Covers, value: Any) -> Iterator[tuple[str, Any]]:
    """The sensitive fields that have a value, at any depth."""
    if isinstance(value, dict):
        for name, part in value.items():
            if not covers(name):
                if isinstance(part, (dict, list)):
                    yield from fields_in(covers, part)
            elif part not in (None, ""):
                yield name, part
    elif isinstance(value, list):
        for part in value:
            yield from fields_in(covers, part)


def values_in(covers: Covers, *parts: Any) -> set[str]:
    """The sensitive values that are long enough to be looked for in other text."""
    found = {each.strip() for each in codec.scalars([part for _name, part in fields_in(covers, list(parts))])}
    return {each for each in found if len(each) >= value_matching.SHORTEST and each not in MASK and each != ERASED}


class Masker:
    """Masks sensitive fields by their names, and `values` wherever else they stand."""

    def __init__(
        self, covers: Covers, values: Iterable[str] = (), key_field: str = "", declared: Collection[str] = ()
    ) -> None:
        self.covers, self.values, self._key_field = covers, set(values), key_field
        self._declared = declared
        self._finder: value_matching.Finder | None = None

    def spans(self, words: str) -> list[value_matching.Span]:
        if self._finder is None:
            # A trace quotes a value as JSON or as Python writes it.
            odd = filter(_ESCAPED.search, self.values)
            escaped = [form[1:-1] for each in odd for form in (codec.dumps(each), json.dumps(each), repr(each))]
            self._finder = value_matching.Finder([*self.values, *escaped])
        return self._finder.spans(words)

    def text(self, words: str) -> str:
        return value_matching.replaced(words, self.spans(words), MASK)

    def is_quoted_in(self, value: Any) -> bool:
        """Outside the sensitive fields themselves. This is quicker than masking each part."""
        return bool(self.spans("\0".join(self._texts(value))))

    def _texts(self, value: Any) -> list[str]:
        found = []
        if isinstance(value, dict):
            found = [name for name in value if not self.covers(name)]
            value = [value[name] for name in found]
        for part in value:
            if isinstance(part, (dict, list)):
                found += self._texts(part)
            else:
                found.append(str(part))
        return found

    def name(self, name: str) -> str:
        """The queue's own field names are the same for every item, even for a customer called Price."""
        is_own = name == self._key_field or name in self._declared or self.covers(name)
        return name if is_own else self.text(name)

    def keys(self, keys: list[str]) -> list[str]:
        return list(map(self.text, keys))

    def value(self, value: Any) -> Any:
        """An empty value stays, to be seen as missing."""
        if isinstance(value, dict):
            return {
                shown: MASK if self.covers(name) and part not in (None, "") else self.value(part)
                for shown, (name, part) in zip(self._names(value), value.items(), strict=True)
            }
        if isinstance(value, list):
            return [self.value(part) for part in value]
        if isinstance(value, str):
            return self.text(value)
        return MASK if type(value) in (int, codec.Number) and self.spans(str(value)) else value

    def data(self, data: dict[str, Any]) -> dict[str, Any]:
        """The key is shown whole beside the data, so a mask in it would only point at the value."""
        shown = self.value(data)
        if self._key_field in shown:
            shown[self._key_field] = data[self._key_field]
        return shown

    def _names(self, names: Collection[str]) -> Iterator[str]:
        """Those that are masked alike are numbered, so that no field is lost."""
        taken, number = set(names), 1
        for name in names:
            shown = masked = self.name(name)
            while masked != name and shown in taken:
                number += 1
                shown = f"{masked} {number}"
            taken.add(shown)
            yield shown


def in_message(covers: Covers, words: str) -> str:
    """For our own stored message about a column, which may have been written before the field was marked."""
    if not any(map(covers, _QUOTED.findall(words))):
        return words
    return _QUOTED.sub(lambda quoted: quoted[0] if covers(quoted[0]) else MASK, words)


def refuse(stored: str) -> str:
    """For new JSON that is about to be stored, in any queue: a masked export may be imported anywhere."""
    if MASK in stored:
        restored(codec.loads(stored), None, None)
    return stored


def restored(sent: Any, old: Any, shown: Any, path: Path = ()) -> Any:
    """What was sent, with the old value wherever it has that value's masked form. `shown` is `old`, masked."""
    if isinstance(sent, str) and MASK in sent:
        if sent not in (shown, old):
            raise _refusal(path)
        return old
    if isinstance(sent, dict):
        old, shown = (old, shown) if isinstance(old, dict) and isinstance(shown, dict) else ({}, {})
        names, found = dict(zip(shown, old, strict=True)), {}
        for name, part in sent.items():
            own = names.get(name, name)
            if own in found or (MASK in name and own not in old):
                raise _refusal((*path, name))
            found[own] = restored(part, old.get(own), shown.get(name), (*path, name))
        return found
    if isinstance(sent, list):
        # Once a list has changed, a position no longer says whose value a mask stands for.
        if not (isinstance(shown, list) and (len(shown) == len(sent) == 1 or sent in (shown, old))):
            old = shown = [None] * len(sent)
        return [restored(part, old[at], shown[at], (*path, at)) for at, part in enumerate(sent)]
    return sent


def _refusal(path: Path) -> Invalid:
    detail = _("“%(name)s” has a mask in place of its value. Give the value itself.")
    return Invalid.at(pointer(*path), detail % {"name": ".".join(map(str, path))[:100]}, code="masked_value")
