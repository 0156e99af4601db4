"""Numbers as people write them. Every digit is kept, and anything doubtful is not a number."""

import re
from typing import get_args

from queues import codec, limits
from queues.codec import Number
from queues.spreadsheets.options import DecimalMark

MARKS: tuple[DecimalMark, ...] = get_args(DecimalMark)

# Not NFKC, which would read 10² as 102.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u00a0\u2007\u2009\u202f\u3000−’ʼ￥￡￦", "     -''¥£₩"
)
_CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|MX|[ACRS])?\$|[£¥\u20a0-\u20c0฿円元]|kr\.?|zł|Kč|Ft|Rs\.?|Fr\.|"
    r"AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HUF|INR|JPY|MXN|NOK|NZD|PLN|SEK|SGD|USD|ZAR)"
)
_DRESSED = re.compile(rf"(?P<before>(?:{_CURRENCY}|[-+( ])*)(?P<bare>[\d.,](?:.*\d)?)(?P<after>\D*)", re.ASCII)
_CURRENCY_SIGN = re.compile(_CURRENCY)
_SIGNS = {("", ""): "", ("+", ""): "", ("", "+"): "", ("-", ""): "-", ("", "-"): "-", ("(", ")"): "-"}
# Excel writes a long number as 1.23457E+11, without the rest of its digits.
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")


def _bare(mark: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<gap>[{group} '])\d{{3}}(?:(?P=gap)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}" if group == "," else "(?!)"
    return re.compile(
        rf"(?P<whole>\d+|{thousands}|{lakhs}|(?=[{mark}]))(?:[{mark}](?P<fraction>\d+))?(?P<power>[eE][+-]?\d{{1,3}})?",
        re.ASCII,
    )


_BARE = {".": _bare(".", ","), ",": _bare(",", ".")}
_PLAIN = {mark: re.compile(rf"(?:-?[1-9][0-9]{{0,17}}|0)([{mark}][0-9]{{1,99}})?").fullmatch for mark in MARKS}


def read(text: str, mark: DecimalMark) -> int | Number | None:
    if plain := _PLAIN[mark](text):
        return Number(text.replace(",", ".")) if plain[1] else int(text) if len(text) < 19 else Number(text)
    if len(text) > limits.IMPORT_NUMBER_LENGTH:
        return None
    sign: str | None = ""
    if not (parts := _BARE[mark].fullmatch(text)):
        sign, bare = _undressed(text)
        parts = _BARE[mark].fullmatch(bare)
    if not parts or sign is None:
        return None
    whole, gap, fraction, power = parts.groups()
    if power and _ROUNDED.fullmatch(parts[0]):
        return None
    whole = whole.replace(gap or ",", "").lstrip("0") or "0"
    if whole == "0" and not (fraction or "").strip("0"):
        sign = ""
    if fraction:
        return Number(f"{sign}{whole}.{fraction}{power or ''}")
    return codec.loads(f"{sign}{whole}{power or ''}")


def _undressed(text: str) -> tuple[str | None, str]:
    """The sign, if it is one, and the digits, without the currency."""
    dressed = _DRESSED.fullmatch((text if text.isascii() else text.translate(_NARROW)).strip())
    if not dressed:
        return None, ""
    before, leading = _CURRENCY_SIGN.subn("", dressed["before"])
    after, trailing = _CURRENCY_SIGN.subn("", dressed["after"])
    sign = _SIGNS.get((before.replace(" ", ""), after.replace(" ", "")))
    return sign if leading + trailing < 2 else None, dressed["bare"]


def readings(text: str) -> tuple[int | Number | None, ...]:
    """The number under each of `MARKS`."""
    return read(text, "."), read(text, ",")


def is_long(literal: str) -> bool:
    """A workbook keeps 15 digits, so it has probably changed the end of this number."""
    return len(literal) > 15 and len(literal.lstrip("-").partition(".")[0]) > 15
