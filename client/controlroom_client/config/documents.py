"""JSON files that people edit: reading them as they are saved, and saying where in one a fault is."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from controlroom_client import ControlRoomError, json_codec

# The keys and positions that lead to a value.
Place = tuple[str | int, ...]

# The server takes a request of 32 MB.
MOST_BYTES = 30 * 1024 * 1024
MOST_DEPTH = 64
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{},\n]|[^][{},:"\s]+')
_CONFLICT_MARK = re.compile(r"^(<{7}|={7}|>{7})(\s|$)", re.MULTILINE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER_TOO_LONG = re.compile(r"\d{4301}|[eE][-+]?0*[1-9]\d{9}")


class Faults(ControlRoomError):
    """All that is wrong with the files, so that one run shows it all."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults


@dataclass
class Document:
    path: Path
    text: str
    value: dict[str, Any]

    def at(self, place: Place) -> str:
        """For a setting that is missing, the line is that of what should hold it."""
        lines = [line for found, line, _ in _values(self.text) if found == place[: len(found)]]
        setting = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")
        return f"{self.path}, line {lines[-1]}, {setting}" if place else str(self.path)


def loads(text: str | bytes) -> Any:
    """Numbers keep their spelling, since a schedule's data becomes its items' data just as it is written."""
    return json.loads(text, parse_float=json_codec.Number, parse_int=_integer)


def _integer(literal: str) -> int | json_codec.Number:
    return int(literal) if len(literal) < 19 and literal != "-0" else json_codec.Number(literal)


def render(value: Any) -> bytes:
    """As the pages download a definition."""
    return msgspec.json.format(json_codec.encode(value), indent=2) + b"\n"


def read(path: Path) -> Document:
    text = _text(path)
    if not text.strip():
        raise Faults(f"{path}: The file is empty.")
    try:
        # With numbers as text, since their faults would come without a line.
        json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        if mark := _CONFLICT_MARK.search(text):
            line = text.count("\n", 0, mark.start()) + 1
            raise Faults(f"{path}, line {line}: A merge conflict is not resolved.") from None
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise Faults(f"{path}, line {error.lineno}, column {error.colno}: This is not JSON. {cause}.") from None
    except RecursionError:
        raise Faults(f"{path}: This is nested more than {MOST_DEPTH} levels deep.") from None
    _check(path, text)
    if not isinstance(value := loads(text), dict):
        raise Faults(f"{path}: The file must hold one JSON object, in {{ }}.")
    return Document(path, text, value)


def _text(path: Path) -> str:
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise Faults(f"{path}: This must be a file of at most {MOST_BYTES >> 20} MB.")
        saved = path.read_bytes()
        # Windows PowerShell's `>` writes UTF-16.
        text = saved.decode("utf-16" if saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except OSError as error:
        raise Faults(f"{path}: The file cannot be read. {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Faults(f"{path}, line {line}: This is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise Faults(f"{path}: This is not UTF-8. Save the file as UTF-8.")
    return re.sub("\r\n?", "\n", text)


def _check(path: Path, text: str) -> None:
    """What Python's parser lets through. Of two equal keys, it would silently keep the last."""
    lines: dict[Place, int] = {}
    for place, line, token in _values(text):
        is_text = token.startswith('"')
        if place in lines:
            fault = f"{json.dumps(place[-1], ensure_ascii=False)} is already set on line {lines[place]}."
        elif len(place) > MOST_DEPTH:
            fault = f"This is nested more than {MOST_DEPTH} levels deep."
        elif token in ("NaN", "Infinity", "-Infinity"):
            fault = f"JSON has no {token}."
        elif not is_text and _NUMBER_TOO_LONG.search(token):
            fault = "This number is too large."
        elif _SURROGATE.search(f"{place[-1] if place else ''}{json.loads(token) if is_text else ''}"):
            fault = "This text holds half of a Unicode surrogate pair."
        else:
            lines[place] = line
            continue
        raise Faults(f"{path}, line {line}: {fault}")


def _values(text: str) -> Iterator[tuple[Place, int, str]]:
    """Each value of valid JSON, with its line and its first token. No parser of Python's gives lines."""
    place: list[Any] = []  # Ends in None where a key comes next.
    line = 1
    for token in map(re.Match.group, _TOKEN.finditer(text)):
        if token == "\n":
            line += 1
        elif token in ("]", "}"):
            place.pop()
        elif token == ",":
            place[-1] = place[-1] + 1 if isinstance(place[-1], int) else None
        elif place and place[-1] is None:
            place[-1] = json.loads(token)
        else:
            yield tuple(place), line, token
            if token in ("[", "{"):
                place.append(0 if token == "[" else None)
