"""A log's text, in pieces that each have the time at which they were written."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import msgspec

from queues.common import text
from queues.domain.masks.masking import ERASED

# Less of a value than this gives nothing away, and turns up by chance.
SHORTEST_PIECE = 3
_LONGEST_ESCAPE = 2_000

_COLOUR = r"\x1b\[[0-?]{0,100}[ -/]{0,10}"
_TITLE = rf"\x1b[\]PX^_][^\x07\x1b\n]{{0,{_LONGEST_ESCAPE}}}"
_OTHER = r"\x1b[ -/]{0,10}"
# A terminal's escape sequences, control characters, and those that reorder text.
_UNPRINTABLE = re.compile(
    rf"{_COLOUR}[@-~]|{_TITLE}(?:\x07|\x1b\\)|{_OTHER}[0-~]|\r(?=[\r\n])"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_UNFINISHED_ESCAPE = re.compile(rf"(?:{_COLOUR}|{_TITLE}\x1b?|{_OTHER}|\r{{1,10}})\Z")


class Line(NamedTuple):
    """It may be several lines, or part of one."""

    at: int
    text: str


class Mark(NamedTuple):
    """A stretch of the joined text, and what replaces it."""

    start: int
    end: int
    replacement: str


def joined(lines: Iterable[Line]) -> str:
    return "".join(line.text for line in lines)


def packed(lines: Iterable[Line]) -> str:
    return msgspec.json.encode(list(lines)).decode()


def unpacked(stored: str) -> list[Line]:
    return msgspec.json.decode(stored, type=list[Line])


def split(lines: Iterable[Line], position: int) -> tuple[list[Line], list[Line]]:
    before, after = [], []
    for at, words in lines:
        if head := words[: max(position, 0)]:
            before.append(Line(at, head))
        if tail := words[len(head) :]:
            after.append(Line(at, tail))
        position -= len(words)
    return before, after


def merged(marks: Iterable[Mark]) -> list[Mark]:
    """In order, with those that overlap joined."""
    found: list[Mark] = []
    for mark in sorted(marks):
        if found and mark.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(mark.end, found[-1].end))
        else:
            found.append(mark)
    return found


def replaced(lines: Iterable[Line], marks: Iterable[Mark]) -> list[Line]:
    """A mark may run over several lines, and its replacement goes into the first."""
    ahead, found, start, done = merged(marks)[::-1], [], 0, 0
    for at, words in lines:
        end, pieces = start + len(words), []
        while ahead and ahead[-1].start < end:
            mark = ahead.pop()
            pieces += [words[done - start : mark.start - start], mark.replacement]
            done = mark.end
        if kept := "".join(pieces) + words[done - start :]:
            found.append(Line(at, kept))
        start, done = end, max(done, end)
    return found


def cleaned(lines: list[Line]) -> list[Line]:
    """Text that cannot steer a terminal. A line that was drawn over another follows it."""
    marks = [Mark(*found.span(), "") for found in _UNPRINTABLE.finditer(joined(lines))]
    return [Line(at, text.storable(words).replace("\r", "\n")) for at, words in replaced(lines, marks)]


def unfinished_escape(words: str) -> int:
    """Where an escape sequence or a line end starts that the next text will finish. Otherwise the text's length."""
    found = _UNFINISHED_ESCAPE.search(words, max(0, len(words) - _LONGEST_ESCAPE - 3))
    return found.start() if found else len(words)


def unfinished_value(words: str, values: Iterable[str]) -> int:
    """Where one of the values starts, if the text ends in the middle of it. Otherwise the text's length."""
    first = len(words)
    for value in values:
        at = words.find(value[0], max(0, len(words) - len(value) + 1), first)
        while at >= 0 and not value.startswith(words[at:]):
            at = words.find(value[0], at + 1, first)
        first = first if at < 0 else at
    return first


def leading_piece(words: str, values: Collection[str]) -> int:
    """How much of the text's start could be the end of one of the values."""
    size = len(words) - unfinished_value(words[::-1], (value[::-1] for value in values))
    return size if size >= SHORTEST_PIECE else 0


def without_periods(lines: Iterable[Line], periods: Iterable[Collection[int]]) -> list[Line]:
    """One line says where others were."""
    spans = merged(Mark(start, end + 1, "") for start, end in periods)
    starts, found = [span.start for span in spans], list[Line]()
    for line in lines:
        nearest = bisect_right(starts, line.at) - 1
        if nearest < 0 or line.at >= spans[nearest].end:
            found.append(line)
        elif not found or found[-1].text != f"{ERASED}\n":
            found.append(Line(line.at, f"{ERASED}\n"))
    return found


def in_parts(lines: list[Line], size: int) -> Iterator[list[Line]]:
    """Of about `size` characters. Each ends with a line, where it can, so that a value is not cut in two."""
    part, room = list[Line](), size
    for at, words in lines:
        done = 0
        while end := _end_of_part(words, done + max(room - 1, 0), done + room + size):
            yield [*part, Line(at, words[done:end])]
            part, room, done = [], size, end
        if done < len(words):
            part.append(Line(at, words[done:]))
            room -= len(words) - done
    if part:
        yield part


def _end_of_part(words: str, earliest: int, latest: int) -> int:
    """0 if the part goes on after this text."""
    end = words.find("\n", earliest, latest) + 1
    return end or (0 if len(words) < latest else words.rfind(" ", earliest, latest) + 1 or latest)
