"""Reads the rows of an XLSX sheet."""

import re
from collections.abc import Iterator
from itertools import islice, product
from string import ascii_uppercase, digits
from xml.etree.ElementTree import Element

from queues.spreadsheets.cells import Cell, Fault
from queues.spreadsheets.workbook.figures import figure
from queues.spreadsheets.workbook.moments import from_iso
from queues.spreadsheets.workbook.number_formats import moment_kind, number_reader
from queues.spreadsheets.workbook.sheet import put
from queues.spreadsheets.workbook.spool import Row

TRUE = ("1", "true")
ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
LETTERS = ("".join(letters) for size in (1, 2, 3) for letters in product(ascii_uppercase, repeat=size))
COLUMNS = {letters: column for column, letters in enumerate(LETTERS)}
TEXTS_AHEAD = 1_000


def unescape(text: str) -> str:
    if "_x" not in text:
        return text
    text = ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    # Joins the halves of a character that was escaped as a surrogate pair.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class CellReader:
    def __init__(
        self, space: str, *, codes: list[str], shared: Iterator[Element], from_1904: bool, uncalculated: bool
    ) -> None:
        self.value_tag, self.formula_tag, self.inline_tag = space + "v", space + "f", space + "is"
        self.text_tag, self.run_tag = space + "t", space + "r"
        self.codes = {str(style): code for style, code in enumerate(codes)}
        self.numbers = {style: number_reader(code, from_1904) for style, code in self.codes.items()}
        # Shared texts are read only as far as the rows need them, which keeps a preview quick.
        self.unread = map(self.text, shared)
        self.texts: list[str | None] = []
        self.uncalculated = uncalculated

    def rows(self, elements: Iterator[Element]) -> Iterator[Row]:
        value_tag, numbers, texts = self.value_tag, self.numbers, self.texts
        number = 0
        cell: Cell
        for row in elements:
            number = int(row.get("r") or number + 1)
            cells: list[Cell] = []
            column = -1
            for element in row:
                place = element.get("r")
                column = COLUMNS[place.rstrip(digits)] if place else column + 1
                kind = element.get("t")
                # The two usual kinds of cell are read here, to save a call on each of millions.
                stored = element.findtext(value_tag)
                if stored and kind == "s":
                    try:
                        cell = texts[int(stored)]
                    except IndexError:
                        texts.extend(islice(self.unread, int(stored) - len(texts) + TEXTS_AHEAD))
                        cell = texts[int(stored)]
                elif stored and (kind is None or kind == "n") and len(element) == 1:
                    try:
                        cell = numbers.get(element.get("s", "0"), figure)(stored)
                    except ValueError:
                        cell = Fault(stored) if stored.strip() else None
                else:
                    cell = self.cell(element, kind, stored)
                if cell is None:
                    continue
                if column == len(cells):
                    cells.append(cell)
                else:
                    put(cells, column, cell)
            if cells:
                yield number, cells, row.get("hidden") in TRUE or row.get("ht") == "0"

    def cell(self, element: Element, kind: str | None, stored: str | None) -> Cell:
        inline = element.find(self.inline_tag)
        if inline is not None:
            return self.text(inline)
        formula = element.findtext(self.formula_tag)
        if formula is not None:
            missing = stored is None or (not stored and kind != "str")
            # A program that cannot calculate stores 0, and asks for a calculation when the file is opened.
            if missing or (self.uncalculated and stored == "0" and kind in (None, "n")):
                return Fault("=" + formula)
        if kind == "e":
            return Fault(stored or "#N/A")
        if not stored:
            return None
        if kind in ("str", "inlineStr"):
            return unescape(stored)
        if kind == "b":
            return stored.strip().lower() in TRUE
        style = element.get("s", "0")
        try:
            if kind == "d":
                return from_iso(stored, moment_kind(self.codes.get(style, "")))
            return self.numbers.get(style, figure)(stored)
        except ValueError:
            return Fault(stored)

    def text(self, element: Element) -> str | None:
        """Plain or rich text, without its phonetic guide."""
        text = element.findtext(self.text_tag, "")
        for run in element.findall(self.run_tag):
            text += run.findtext(self.text_tag, "")
        return unescape(text) or None
