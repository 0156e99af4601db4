"""Finding the values of secrets in text, in the forms in which programs print them."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus

from django.utils.translation import gettext as _

from queues.common import codec, limits, text
from queues.common.errors import Invalid, pointer
from queues.domain.masks import value_matching

# Not the mask of sensitive fields, which stands for a value that is still there.
MASK = "[***]"

# A log may show one line of a private key. Shorter lines are braces and the like.
_SHORTEST_LINE = 16
# Each process keeps every form of every value in memory.
_LONGEST_ESCAPED_TWICE = 256
# What is left of a value at a cut.
_SHORTEST_PIECE = 3
_MOST_CUTS = 20


def _json(value: str) -> str:
    return json.dumps(value)[1:-1]


def _dotnet_json(value: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return "".join(f"\\u{unit}" for unit in found[0].encode("utf-16-be").hex(" ", 2).upper().split())

    return re.sub(r"""["&'+<>`]|[^\x00-\x7e]""", escape, re.sub(r"[\\\x00-\x1f]", lambda found: _json(found[0]), value))


def _repr(value: str) -> str:
    """As within a longer text that has both kinds of quote."""
    return repr('"' + value)[2:-1]


_url = partial(quote, safe="")
_ESCAPES: tuple[Callable[[str], str], ...] = (
    str,
    _json,
    _dotnet_json,
    lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
    lambda value: _json(value).replace("/", "\\/"),
    _repr,
    lambda value: repr(value)[1:-1],
    lambda value: ascii(value)[1:-1],
    lambda value: repr(value.encode())[2:-1],
    _url,
    quote,
    quote_plus,
    partial(quote, safe="!*'()"),
    partial(quote, safe="!#$&'()*+,/:;=?@"),
    lambda value: re.sub("%..", lambda found: found[0].lower(), quote_plus(value, safe="!*()")),
    html.escape,
    partial(html.escape, quote=False),
)
# A message often quotes another message.
_OUTER_ESCAPES: tuple[Callable[[str], str], ...] = (str, _json, _repr, _url)


def _base64(value: str) -> str:
    return base64.b64encode(value.encode()).decode().rstrip("=")


def forms_of(value: str | Mapping[str, str]) -> set[str]:
    fields = {"": value} if isinstance(value, str) else value
    users = [part for name, part in fields.items() if name.casefold() == "username"]
    forms = set()
    for name, part in fields.items():
        if name.casefold() == "username" or len(part.strip()) < limits.SHORTEST_MASKED_SECRET:
            continue
        escaped = {escape(part.strip()) for escape in _ESCAPES}
        outer = _OUTER_ESCAPES if len(part) <= _LONGEST_ESCAPED_TWICE else (str, _json)
        forms |= {escape(once) for once in escaped for escape in outer}
        forms |= {line.strip() for line in part.splitlines() if len(line.strip()) >= _SHORTEST_LINE}
        # With a user's name, as HTTP's Basic authentication sends it.
        forms |= {_base64(part), *(_base64(f"{user}:{part}") for user in users)}
    return forms


def _places(form: str, words: str) -> Iterator[value_matching.Span]:
    """Digits inside a longer number are chance."""
    start = words.find(form)
    while start >= 0:
        end = start + len(form)
        if not (form.isdecimal() and (words[start - 1 : start].isdecimal() or words[end : end + 1].isdecimal())):
            yield start, end
        start = words.find(form, end)


def _overlap(left: str, right: str) -> int:
    """The length of the longest end of `left` with which `right` begins."""
    if len(right) < _SHORTEST_PIECE:
        return 0
    start = max(0, len(left) - len(right))
    while (start := left.find(right[:_SHORTEST_PIECE], start)) >= 0:
        if right.startswith(left[start:]):
            return len(left) - start
        start += 1
    return 0


class Masker:
    """`names` has each form to look for, with its secret's name."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = names

    def __bool__(self) -> bool:
        return bool(self.names)

    def __or__(self, other: "Masker") -> "Masker":
        return Masker({**self.names, **other.names}) if self and other else self or other

    @property
    def longest(self) -> int:
        return max(map(len, self.names), default=0)

    def _forms_in(self, words: str) -> Iterator[str]:
        """A queue can have thousands of forms, and most texts have none."""
        return filter(words.__contains__, self.names)

    def spans(self, words: str) -> list[value_matching.Span]:
        """In order, with those that overlap joined."""
        joined: list[value_matching.Span] = []
        for start, end in sorted(span for form in self._forms_in(words) for span in _places(form, words)):
            if joined and start < joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return joined

    def text(self, words: str) -> str:
        return value_matching.replaced(words, self.spans(words), MASK)

    def message(self, words: str) -> str:
        """A reason or status, which the client or the server may have shortened right through a value."""
        pieces = self.text(words).split(text.SHORTENED, _MOST_CUTS)
        for at in range(len(pieces) - 1):
            head, tail = pieces[at : at + 2]
            if size := max((_overlap(head, form) for form in self.names), default=0):
                pieces[at] = head[:-size] + MASK
            if size := max((_overlap(form, tail) for form in self.names), default=0):
                pieces[at + 1] = MASK + tail[size:]
        return text.SHORTENED.join(pieces)

    def parts(self, parts: Iterable[str]) -> Iterator[str]:
        """A long text, wherever it was split."""
        rest, longest = "", self.longest
        for part in parts:
            rest += part
            cut = max(0, len(rest) - longest)
            cut = next((start for start, end in self.spans(rest) if start < cut < end), cut)
            yield self.text(rest[:cut])
            rest = rest[cut:]
        yield self.text(rest)

    def value(self, value: Any) -> Any:
        """JSON of the same shape. Fields whose names are masked alike are numbered, so that none is lost."""
        if not (found := self._found_in(value)):
            return value
        # Refuses what is nested too deeply to go through.
        codec.to_stored(value)
        return found._value(value)

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            fields: dict[str, Any] = {}
            for name, part in value.items():
                masked = self.text(name)
                while masked != name and (masked in fields or masked in value):
                    masked += f" {len(fields) + 1}"
                fields[masked] = self._value(part)
            return fields
        if isinstance(value, list):
            return [self._value(part) for part in value]
        return self.text(str(value)) if value is not None and self.spans(str(value)) else value

    def _found_in(self, value: Any) -> "Masker":
        words = "\0".join(part for _path, part in _texts(value, ())) if self else ""
        return Masker({form: self.names[form] for form in self._forms_in(words) if any(_places(form, words))})

    def refuse(self, parts: dict[str, Any], known: Callable[[], Any] = dict) -> None:
        """Data and tags are never masked, since a bot would work on them. What `known` has already may stay."""
        if not (found := self._found_in(list(parts.values()))):
            return
        old = found._found_in(known()).names
        for path, words in (each for part, value in parts.items() for each in _texts(value, (part,))):
            for form, name in found.names.items():
                if form not in old and any(_places(form, words)):
                    detail = _(
                        "An item's data and tags cannot hold the value of the secret “%(name)s”. Give its name instead."
                    )
                    place = pointer(*(self.text(str(step)) for step in path))
                    raise Invalid.at(place, detail % {"name": name}, code="secret_in_data")


def _texts(value: Any, path: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if len(path) > limits.VALUE_DEPTH + 1:
        # It is refused when it is stored.
        return
    if isinstance(value, dict):
        for name, part in value.items():
            yield path, name
            yield from _texts(part, (*path, name))
    elif isinstance(value, list):
        for position, part in enumerate(value):
            yield from _texts(part, (*path, position))
    elif value is not None:
        yield path, str(value)
