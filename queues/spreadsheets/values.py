"""From a row's cells to an item's values."""

import re
from collections.abc import Callable, Sequence
from datetime import tzinfo
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from django.utils.translation import gettext as _

from queues.common import codec, limits, text
from queues.common.errors import Invalid
from queues.domain.masks import masking
from queues.spreadsheets import dates, numbers
from queues.spreadsheets.cells import Cell, Fault, Figure, Json, SourceRow, shown
from queues.spreadsheets.columns import Column
from queues.spreadsheets.options import DateOrder, DecimalMark, Options, Side

_YES = "true t yes y 1 on ja j wahr waar sim s si oui vrai vero verdadero verdadeiro はい"
_NO = "false f no n 0 off nein nee nej falsch onwaar nao non faux falso いいえ"
_BOOLEANS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_TAG_SEPARATOR = re.compile("[;,]")
_QUOTED = re.compile("(?<=[“「]).*(?=[”」])", re.DOTALL)
# A long identifier that a spreadsheet program has taken for a number. 1E5 and 2E10 may be codes.
_WITH_EXPONENT = re.compile(r"\s*-?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d{2,3}\s*")
_LACKING = object()
_SHOWN_LENGTH = 80
_REMEMBERED = 20_000


def row_reader(columns: Sequence[Column], zone: tzinfo, options: Options) -> Callable[[SourceRow], dict[str, Any]]:
    """The reader gives the keyword arguments of `NewItem`, or raises `Invalid`."""
    plan = []
    has_sensitive = any(column.sensitive for column in columns)
    # One bounded memory for all the columns.
    moment = lru_cache(maxsize=_REMEMBERED)(partial(_moment, zone))
    for column in columns:
        if column.to != "skip":
            parse = _parser(column, moment)
            convert = partial(_convert, column, parse, options.long_numbers == "accept")
            plan.append((column.position, column.field, parse, convert, column))

    keys = [column for column in columns if column.is_key]

    def read(row: SourceRow) -> dict[str, Any]:
        if row.fault:
            # The value that a fault quotes may have slipped out of a sensitive column.
            raise Invalid(_QUOTED.sub(masking.MASK, row.fault) if has_sensitive else row.fault)
        cells = row.cells
        for column in keys:
            key = cells[column.position]
            if _WITH_EXPONENT.fullmatch(key if type(key) is str else shown(key)):
                cause = _("A key with an exponent has probably lost digits. Export the column again as text.")
                raise _refusal(column, key, cause)
        data: dict[str, Any] = {}
        item: dict[str, Any] = {"data": data}
        for position, field, parse, convert, column in plan:
            cell = cells[position]
            value: Any
            try:
                if type(cell) is str:
                    value = cell if parse is None else parse(cell) if cell and not cell.isspace() else None
                elif (value := convert(cell)) is _LACKING:
                    continue
            except Invalid as problem:
                raise _refusal(column, cell, problem.detail) from None
            if field is not None:
                data[field] = value
            elif value is not None:
                item[column.to] = value
        return item

    return read


def _refusal(column: Column, cell: Cell, cause: str) -> Invalid:
    value = masking.MASK if column.sensitive else text.shortened(shown(cell), _SHOWN_LENGTH)
    parts = {"column": column.header, "value": value, "cause": cause}
    return Invalid(_("The column “%(column)s” has “%(value)s”. %(cause)s") % parts)


def _parser(column: Column, moment: Callable[..., str]) -> Callable[[str], Any] | None:
    """What reads the column's text, if it does not stay text."""
    if column.to == "tags":
        return _tags
    if column.to == "priority":
        return partial(_priority, column.decimal_mark)
    if column.type == "number":
        return partial(_amount, column.decimal_mark, column.negative)
    if column.type in ("date", "datetime"):
        wanted = column.type if column.to == "data" else "either"
        return partial(moment, column.date_order, column.last_day, column.serial_dates, wanted)
    return _boolean if column.type == "boolean" else None


def _convert(column: Column, parse: Callable[[str], Any] | None, accept_long: bool, cell: Cell) -> Any:
    """The value of any cell but text."""
    if cell is None:
        return _LACKING if column.format == "jsonl" else None if parse else ""
    if type(cell) is Figure:
        if not accept_long and numbers.is_long(cell.literal):
            raise Invalid(_("A workbook keeps only 15 digits of a number. Format the cell as text and type it again."))
        if column.to == "priority":
            return _priority(".", cell.literal)
        if column.type == "number" or not (parse or column.type or cell.padded):
            return numbers.read(cell.literal, ".")
    elif type(cell) is Fault:
        raise Invalid(_("The cell has no usable value."))
    elif type(cell) is Json:
        return _from_json(column, parse, cell.text)
    elif type(cell) is bool and not parse and (column.type is None or column.format == "jsonl"):
        return cell
    return parse(shown(cell)) if parse else shown(cell)


def _from_json(column: Column, parse: Callable[[str], Any] | None, literal: str) -> Any:
    value = codec.loads(literal)
    if value is None or parse is None:
        return value
    if column.to == "tags" and isinstance(value, dict | list):
        if isinstance(value, dict) or not all(isinstance(tag, str) for tag in value):
            raise Invalid(_("Tags must be text."))
        return value
    if column.to == "priority":
        return _priority(".", literal)
    return value if column.type == "number" and not isinstance(value, dict | list) else parse(literal)


def _amount(mark: DecimalMark | None, negative: Side | None, value: str) -> int | codec.Number:
    if (number := numbers.read(value, mark or ".") if mark or value.isdecimal() else None) is not None:
        return number
    amount, side = numbers.without_side(value)
    number = _number(mark, amount)
    if side is None or not Decimal(str(number)):
        return number
    if negative is None:
        raise Invalid(_("That is ambiguous until it is chosen whether DR or CR is negative."))
    return codec.loads(f"-{number}") if side == negative else number


def _number(mark: DecimalMark | None, value: str) -> int | codec.Number:
    if mark and (number := numbers.read(value, mark)) is not None:
        return number
    possible = {number for number in numbers.readings(value) if number is not None}
    if not possible:
        raise Invalid(_("That is not a number with all its digits.") if "E+" in value else _("That is not a number."))
    if mark:
        raise Invalid(_("That does not fit the column's decimal mark, “%(mark)s”.") % {"mark": mark})
    if len(possible) > 1:
        raise Invalid(_("That is ambiguous until the decimal mark is chosen."))
    return possible.pop()


@lru_cache(maxsize=256)
def _priority(mark: DecimalMark | None, value: str) -> int:
    number = Decimal(str(_number(mark, value)))
    if abs(number) > limits.PRIORITY or number != int(number):
        raise Invalid(_("A priority is a whole number from -%(limit)d to %(limit)d.") % {"limit": limits.PRIORITY})
    return int(number)


def _day(order: DateOrder | None, written: str) -> str:
    if order and (day := dates.under(order, written)):
        return day
    possible = {day for day in dates.readings(written) if day}
    if not possible:
        raise Invalid(_("That is not a date."))
    if order:
        raise Invalid(_("That does not fit the column's order of day, month and year."))
    if len(possible) > 1:
        raise Invalid(_("That is ambiguous until the order of day, month and year is chosen."))
    return possible.pop()


def _moment(
    zone: tzinfo, order: DateOrder | None, last_day: str | None, serial_dates: str | None, wanted: str, value: str
) -> str:
    if serial_dates and serial_dates != "reject":
        value = dates.from_serial(value, serial_dates) or value
    written_day, written_time = dates.split(value)
    day = _day(order, written_day)
    if last_day and dates.has_short_year(written_day, day):
        day = dates.in_century(day, last_day)
    if not written_time and wanted != "datetime":
        return day
    time = dates.time_of(written_time) if written_time else ("00:00:00", "")
    if time is None:
        raise Invalid(_("That is not a time of day."))
    clock, offset = time
    if wanted != "date":
        return f"{day}T{clock}{offset or dates.offset_at(f'{day}T{clock}', zone)}"
    if clock.strip("0:."):
        raise Invalid(_("The field is a date, so the time of day would be lost."))
    return day


def _boolean(value: str) -> bool:
    answer = _BOOLEANS.get(text.searchable(value).strip())
    if answer is None:
        raise Invalid(_("That is neither yes nor no."))
    return answer


def _tags(value: str) -> list[str]:
    return [tag for part in _TAG_SEPARATOR.split(value) if (tag := part.strip())]
