"""What a cell's number format says about its value: a date, an identifier padded with zeros, or a plain number."""

import operator
import re
from collections.abc import Callable
from functools import cache

from queues.spreadsheets.cells import Cell, Figure
from queues.spreadsheets.workbook.figures import DIGITS, figure
from queues.spreadsheets.workbook.moments import Kind, from_serial

NumberReader = Callable[[str], Cell]

# Formats that a file names by number alone. Their spelling depends on the reader's country; their kind does not.
BUILT_IN = {
    **dict.fromkeys([2, 4, 7, 8, 39, 40, 43, 44], "0.00"),
    **dict.fromkeys([*range(14, 18), *range(27, 32), 34, 35, 36, *range(50, 59), *range(71, 75), 81], "yyyy-mm-dd"),
    **dict.fromkeys([*range(18, 22), 32, 33, 45, 75, 76, 78], "hh:mm:ss"),
    **dict.fromkeys([22, 77], "yyyy-mm-dd hh:mm"),
    **dict.fromkeys([46, 79], "[h]:mm:ss"),
    **dict.fromkeys([47, 80], "mm:ss.0"),
}

TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|standaa?rd|g/標準|am/pm|a/p|e[+-]|.', re.IGNORECASE | re.DOTALL)
ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[0-9]+(?:\.[0-9]+)?)\]")
COMPARE = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
PLACES = ("0", "#", "?")
QUANTITY_MARKS = {".", ",", "%", "/", "@", "e+", "e-", "E+", "E-"}


@cache
def number_reader(code: str, from_1904: bool = False) -> NumberReader:
    """The function that reads a stored number under this format."""
    sections = _sections(code)
    if kind := moment_kind(code):
        fractions = "0" in sections[0]
        return lambda stored: from_serial(float(stored), kind, from_1904, fractions)
    if any(_pads(section) for section in sections):
        return _identifier_reader(sections)
    if "." in sections[0] and not {"%", "E+", "e+"} & set(sections[0]):
        decimals = sum(token in PLACES for token in sections[0][sections[0].index(".") :])
        return lambda stored: figure(stored, decimals)
    return figure


@cache
def moment_kind(code: str) -> Kind | None:
    tokens = {token.lower() for token in _sections(code)[0]}
    if any(ELAPSED.fullmatch(token) for token in tokens):
        return "length"
    # Programs write 0.00 USD or 0 days with no quotes round the word.
    if "#" in tokens or ("0" in tokens and not {"s", ":"} <= tokens and "ss.0" not in code.lower()):
        return None
    if tokens & {"h", "s"}:
        return "datetime" if tokens & {"y", "d"} else "time"
    return "date" if tokens & {"y", "m", "d"} else None


def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _pads(section: list[str]) -> bool:
    places = [token for token in section if token in PLACES]
    return "0" in places[:-1] and QUANTITY_MARKS.isdisjoint(section)


def _identifier_reader(sections: list[list[str]]) -> NumberReader:
    choices = [(CONDITION.search("".join(section)), _padder(section)) for section in sections]

    def read(stored: str) -> Cell:
        cell = figure(stored)
        # Showing a fraction as the format does would round it.
        if isinstance(cell, Figure) and cell.literal.isdigit() and len(cell.literal) <= DIGITS:
            for condition, pad in choices:
                if not condition or COMPARE[condition[1]](int(cell.literal), float(condition[2])):
                    return Figure(cell.literal, pad(cell.literal)) if pad else cell
        return cell

    return read


def _padder(section: list[str]) -> Callable[[str], str] | None:
    if not _pads(section):
        return None
    blanks = ["0" if token == "0" else "" for token in section if token in PLACES]
    count = len(blanks)
    if len(section) == blanks.count("0"):
        return lambda digits: digits.zfill(count)
    template = "".join("{}" if token in PLACES else _literal(token) for token in section)

    def pad(digits: str) -> str:
        spare = len(digits) - count
        places = [*blanks[:-spare], *digits] if spare < 0 else [digits[: spare + 1], *digits[spare + 1 :]]
        return template.format(*places).strip()

    return pad


def _literal(token: str) -> str:
    if token[0] in "[_*":
        return ""
    text = token[1:] if token[0] == "\\" else token.strip('"')
    return text.replace("{", "{{").replace("}", "}}")
