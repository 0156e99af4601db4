"""What the styles of an ODS workbook say about its values, spelled as Excel's format codes."""

from xml.etree.ElementTree import Element

ODF = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
OFFICE, TABLE, TEXT, STYLE, NUMBER = (ODF % name for name in ("office", "table", "text", "style", "datastyle"))
STYLE_LISTS = {OFFICE + "styles", OFFICE + "automatic-styles"}
MOST_PLACES = 255


class Styles:
    def __init__(self) -> None:
        self.hidden_sheets: set[str] = set()
        self._formats: dict[str, str] = {}
        self._cells: dict[str, str] = {}

    def add(self, styles: Element) -> None:
        for style in styles:
            if style.tag.startswith(NUMBER):
                self._formats[style.get(STYLE + "name", "")] = self._code(style)
        for style in styles.iterfind(STYLE + "style"):
            name = style.get(STYLE + "name", "")
            if style.get(STYLE + "family") == "table-cell":
                inherited = self.code(style.get(STYLE + "parent-style-name"))
                self._cells[name] = self._formats.get(style.get(STYLE + "data-style-name", ""), inherited)
            elif any(found.get(TABLE + "display") == "false" for found in style):
                self.hidden_sheets.add(name)

    def code(self, cell_style: str | None) -> str:
        return self._cells.get(cell_style or "", "")

    def _code(self, style: Element) -> str:
        timed = style.find(NUMBER + "hours") is not None
        if style.tag == NUMBER + "date-style":
            return "yyyy-mm-dd hh:mm" if timed else "yyyy-mm-dd"
        if style.tag == NUMBER + "time-style":
            return "[h]:mm" if style.get(NUMBER + "truncate-on-overflow") == "false" else "hh:mm"
        if style.tag not in (NUMBER + "number-style", NUMBER + "currency-style"):
            return ""
        sections = []
        for case in style.iterfind(STYLE + "map"):
            condition = case.get(STYLE + "condition", "").removeprefix("value()").replace("!=", "<>")
            sections.append(f"[{condition}]" + self._formats.get(case.get(STYLE + "apply-style-name", ""), ""))
        parts = (_number(part) if part.tag == NUMBER + "number" else _quoted(part) for part in style)
        return ";".join([*sections, "".join(parts)])


def _number(number: Element) -> str:
    zeros, decimals = (_places(number, name) for name in ("min-integer-digits", "decimal-places"))
    # Texts among the digits are placed by how many digits follow them.
    inside = {_places(text, "position"): _quoted(text) for text in number.iterfind(NUMBER + "embedded-text")}
    places = reversed(range(max(zeros, max(inside, default=0) + 1)))
    code = "".join(("0" if place < zeros else "#") + inside.get(place, "") for place in places)
    grouping = "#," if number.get(NUMBER + "grouping") == "true" else ""
    return grouping + code + ("." + "0" * decimals if decimals else "")


def _places(element: Element, name: str) -> int:
    return min(int(element.get(NUMBER + name, 0)), MOST_PLACES)


def _quoted(element: Element) -> str:
    return "".join("\\" + character for character in element.text or "")
