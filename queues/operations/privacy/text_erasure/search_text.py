"""Recognising a text however it is spelt: case, width, accents, spaces and punctuation do not matter."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Any

from queues.domain.masks.masking import ERASED

# Kana keep their voicing marks, and Indic and Thai letters their vowel signs, which change the word.
_IGNORED = re.compile(r"[^\w\u0900-\u0e7f\u3099\u309a]+|_")
_VOICING = ("\u3099", "\u309a")
_ASCII_IGNORED = bytes(code for code in range(128) if not chr(code).isalnum())
# These scripts put no space between words.
_UNSPACED = re.compile(r"[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\U0003ffff]")
_IN_A_NUMBER = re.compile(r"\d[.,]\d")
# A shorter number with other punctuation is more likely an amount or a date.
_LONG_NUMBER = 9


class Fit(IntEnum):
    NONE = 0
    # Inside a longer word or number, or spread over neighbouring values. It may be someone else's.
    NEAR = 1
    WHOLE = 2


def squeezed(text: str) -> str:
    if text.isascii():
        return text.encode().translate(None, _ASCII_IGNORED).decode().lower()
    return _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())


_squeezed_character = lru_cache(maxsize=10_000)(squeezed)


class SearchText:
    def __init__(self, text: str, *, near_matches: bool) -> None:
        self._typed = unicodedata.normalize("NFKC", text).strip()
        self._letters = squeezed(text)
        self._least = Fit.NEAR if near_matches else Fit.WHOLE

    def fit(self, texts: Iterable[str | None], *, together: bool = False) -> Fit:
        """With `together`, it is also found where one text ends and the next begins, as a name in two fields is."""
        filled = list(filter(None, texts))
        if self._letters not in squeezed(" ".join(filled)):
            return Fit.NONE
        best = Fit.NEAR if together else Fit.NONE
        for fit in (fit for text in filled for _start, _end, fit in self._spans(text)):
            if (best := max(best, fit)) == Fit.WHOLE:
                break
        return best if best >= self._least else Fit.NONE

    def places(self, text: str) -> list[tuple[int, int]]:
        return [(start, end) for start, end, fit in self._spans(text) if fit >= self._least]

    def erased(self, text: str) -> str:
        kept, done = [], 0
        for start, end in self.places(text):
            if start >= done:
                kept += [text[done:start], ERASED]
                done = end
        return "".join([*kept, text[done:]])

    def erased_in(self, value: Any) -> Any:
        """A decoded JSON value, with its fields' names."""
        if isinstance(value, list):
            return list(map(self.erased_in, value))
        if isinstance(value, dict):
            fields: dict[str, Any] = {}
            for name, part in value.items():
                new = self.erased(name)
                while new != name and (new in fields or new in value):
                    new += "_"
                fields[new] = self.erased_in(part)
            return fields
        if value is None or isinstance(value, bool):
            return value
        return value if (new := self.erased(str(value))) == str(value) else new

    def _spans(self, text: str) -> Iterator[tuple[int, int, Fit]]:
        if self._letters not in squeezed(text):
            return
        pieces = list(map(_squeezed_character, text))
        origins = [index for index, piece in enumerate(pieces) for _letter in piece]
        letters, at = "".join(pieces), -1
        while (at := letters.find(self._letters, at + 1)) >= 0:
            after = at + len(self._letters)
            start, end = origins[at], origins[after - 1] + 1
            is_voiced = letters[after : after + 1] in _VOICING
            while end < len(text) and unicodedata.combining(text[end]):
                end += 1
            # A place that has been erased must not be found again.
            if (mark := text.rfind(ERASED, 0, start + len(ERASED))) < 0 or end > mark + len(ERASED):
                yield start, end, Fit.WHOLE if not is_voiced and self._is_whole(text, start, end) else Fit.NEAR

    def _is_whole(self, text: str, start: int, end: int) -> bool:
        is_short_number = self._letters.isdecimal() and len(self._letters) < _LONG_NUMBER
        if is_short_number and unicodedata.normalize("NFKC", text[start:end]) not in (self._typed, self._letters):
            return False
        around = text[max(0, start - 2) : start + 1], text[end - 1 : end + 2]
        return not (_runs_on(text, start) or _runs_on(text, end) or any(map(_IN_A_NUMBER.fullmatch, around)))


def _runs_on(text: str, at: int) -> bool:
    pair = unicodedata.normalize("NFKC", text[at - 1 : at + 1]) if 0 < at < len(text) else ""
    return pair.isalnum() and not _UNSPACED.search(pair)


def texts_in(value: Any) -> list[str]:
    """The values of a decoded JSON value in their order, and then its fields' names."""
    values: list[str] = []
    names: list[str] = []

    def gather(part: Any) -> None:
        if isinstance(part, dict):
            names.extend(part)
            part = part.values()
        elif not isinstance(part, list):
            if part is not None and not isinstance(part, bool):
                values.append(str(part))
            return
        for each in part:
            # Most values are texts, and a call for each would be a large part of a search's time.
            if isinstance(each, str):
                values.append(each)
            else:
                gather(each)

    gather(value)
    return values + names
