"""A workbook's numbers as exact text."""

import math
import re
from decimal import Decimal

from queues.spreadsheets.cells import Fault, Figure

# Spreadsheet programs show 15 digits. What a float holds beyond them is noise.
DIGITS = 15
# From here on, 15 digits no longer reach the cents.
HUGE = 1e13
NOISE = 1e-9

_is_clean = re.compile(r"-?[1-9][0-9]*|0|(?=.{,16}$)-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]").fullmatch


def figure(stored: str, decimals: int | None = None) -> Figure | Fault:
    """`decimals` is how many the cell's format shows."""
    if _is_clean(stored) and (decimals is None or len(stored) < DIGITS):
        return Figure(stored)
    value = float(stored)
    if not math.isfinite(value):
        return Fault("#NUM!")
    text = f"{value:.15g}" if abs(value) < HUGE else repr(round(value, 2))
    # A subtraction moves noise into the 15 digits: 100.1 - 100 is 0.0999999999999943.
    if decimals is not None and len(text) >= DIGITS and abs(value - round(value, decimals)) < NOISE:
        text = repr(round(value, decimals))
    if "e" in text:
        text = format(Decimal(text), "f")
    text = text.removesuffix(".0")
    return Figure("0" if text == "-0" else text)
