"""Finding where a text quotes a value, whatever its case, accents, width, spacing or punctuation."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from queues.common import text

# Values are compared in pieces of at most this length, so that the work grows with the text alone.
PIECE = 32
# A shorter value would be found in many words that have nothing to do with it.
SHORTEST = 4
# Inside a longer word, a value below this length counts only as it was written.
_SURE = 8
# Up to here, one search for each piece is quicker than one pass for them all.
_FEW = 16
_REMEMBERED = 65_536

# Where a quote starts and ends.
Span = tuple[int, int]


def _folded(character: str) -> str:
    # Decomposed, since a text is folded one character at a time and a voicing mark may stand alone.
    letters = unicodedata.normalize("NFD", text.searchable(character))
    return "".join(
        each
        for each in letters
        if not (each.isspace() or each in "_.,/\\−" or unicodedata.category(each) in ("Pd", "Cf"))
    )


class _Table(dict[int, str]):
    """For `str.translate`, which makes no call for a character that it has met."""

    def __missing__(self, code: int) -> str:
        if len(self) >= _REMEMBERED:
            self.clear()
        return self.setdefault(code, _folded(chr(code)))


_FOLDED = _Table()
_ASCII_LEFT_OUT = bytes(code for code in range(128) if not _folded(chr(code)))


def compact(words: str) -> str:
    """The form in which all spellings of a value are the same."""
    if words.isascii():
        return text.searchable(words.encode().translate(None, _ASCII_LEFT_OUT).decode())
    return words.translate(_FOLDED)


def _kind(character: str) -> int:
    """0 for the scripts that put no space between words, and for signs."""
    return 1 if character.isdigit() else 2 if character.isupper() or character.islower() else 0


class Text:
    """Positions count in `compact`."""

    def __init__(self, written: str) -> None:
        self.written, self.compact = written, compact(written)

    @cached_property
    def _origins(self) -> list[int]:
        return [at for at, character in enumerate(self.written) for _letter in _FOLDED[ord(character)]]

    def as_written(self, start: int, end: int) -> Span:
        return self._origins[start], self._origins[min(end, len(self.compact)) - 1] + 1

    def is_edge(self, at: int) -> bool:
        """Whether a word or a number may start or end here."""
        if at in (0, len(self.compact)):
            return True
        before, after = self._origins[at - 1], self._origins[at]
        kind = _kind(self.written[before])
        return after > before + 1 or (after > before and (not kind or kind != _kind(self.written[after])))

    def phrases(self) -> Iterator[tuple[int, str]]:
        """Each run of whole words, cut off at `PIECE`, with its start."""
        edges = [at for at in range(len(self.compact) + 1) if self.is_edge(at)]
        for position, start in enumerate(edges):
            for end in edges[position + 1 : position + 1 + PIECE]:
                if end - start >= SHORTEST:
                    yield start, self.compact[start : min(end, start + PIECE)]
                if end - start >= PIECE:
                    break


class Finder:
    def __init__(self, values: Iterable[str]) -> None:
        self._pieces: set[str] = set()
        self._short: set[str] = set()
        for value in values:
            letters = compact(value)
            if len(letters) < _SURE:
                self._short.add(value)
            elif len(letters) > PIECE:
                self._pieces.update(letters[at : at + PIECE] for at in range(0, len(letters) - PIECE, PIECE))
            self._pieces.add(letters[-PIECE:])
        self._pieces.discard("")
        self._shortest = min(map(len, self._pieces), default=0)

    def spans(self, words: str) -> list[Span]:
        if not (self._pieces and words):
            return []
        within, found = Text(words), []
        letters, first, done = within.compact, 0, 0
        for start in self._starts(letters):
            for length in self._lengths.get(letters[start : start + self._shortest], ()):
                end = start + length
                if end <= done:
                    break
                if end <= len(letters) and letters[start:end] in self._pieces and self._counts(within, start, end):
                    if start >= done:
                        found += [within.as_written(first, done)] if done else []
                        first = start
                    done = end
        return [*found, within.as_written(first, done)] if done else []

    def _counts(self, within: Text, start: int, end: int) -> bool:
        if end - start >= _SURE or (end - start >= SHORTEST and within.is_edge(start) and within.is_edge(end)):
            return True
        return within.written[slice(*within.as_written(start, end))] in self._trimmed

    @cached_property
    def _trimmed(self) -> set[str]:
        """The short values as they were written, from their first letter to their last."""
        texts = (each for each in map(Text, self._short) if each.compact)
        return {each.written[slice(*each.as_written(0, len(each.compact)))] for each in texts}

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """Of the pieces that start alike, longest first."""
        by_start = defaultdict(set)
        for piece in self._pieces:
            by_start[piece[: self._shortest]].add(len(piece))
        return {start: sorted(lengths, reverse=True) for start, lengths in by_start.items()}

    def _starts(self, letters: str) -> range:
        """Most text has none of a few pieces, which is quick to tell."""
        if len(self._pieces) > _FEW:
            return range(len(letters))
        firsts = [at for piece in self._pieces if (at := letters.find(piece)) >= 0]
        return range(min(firsts), max(map(letters.rfind, self._pieces)) + 1) if firsts else range(0)


def replaced(words: str, spans: Iterable[Span], replacement: str) -> str:
    """Spans that overlap or touch become one."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [words[done:start], replacement]
        done = max(done, end)
    return "".join(parts) + words[done:]
