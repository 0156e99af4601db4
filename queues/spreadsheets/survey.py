"""Settles how each column writes its numbers or dates from all its values, and asks about what stays open."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from queues.domain.masks import masking
from queues.spreadsheets import numbers
from queues.spreadsheets.cells import Figure, Json, SourceRow, shown
from queues.spreadsheets.columns import Column
from queues.spreadsheets.notation.evidence import Evidence
from queues.spreadsheets.notation.objections import Context, Objections
from queues.spreadsheets.notation.of_dates import DateEvidence
from queues.spreadsheets.notation.of_numbers import NumberEvidence
from queues.spreadsheets.options import Answer, Options, Question


def settle(
    columns: Sequence[Column], rows: Callable[[], Iterator[SourceRow]], options: Options, context: Context | None = None
) -> tuple[list[Column], list[Question]]:
    context = context or Context()
    typed: list[Evidence] = []
    untyped = []
    for column in columns:
        if column.type == "number":
            typed.append(NumberEvidence(column))
        elif column.type in ("date", "datetime"):
            typed.append(DateEvidence(column, context.sent_on))
        else:
            untyped.append(column)
    questions = _scan(columns, typed, rows, options)
    objections = Objections(typed, untyped, rows, context)
    settled = {column.position: column for column in columns}
    for evidence in typed:
        column, option = evidence.column, evidence.option
        given, chosen = getattr(options, option), context.chosen(column.header).get(option)
        verdict = getattr(column, option) or (
            evidence.as_before(chosen) if chosen and not given else evidence.verdict(given, objections)
        )
        if isinstance(verdict, Question):
            questions.append(verdict)
            continue
        changes: dict[str, Any] = {option: verdict}
        for found in evidence.further(verdict, options):
            if isinstance(found, Question):
                questions.append(found)
            else:
                changes |= found
        settled[column.position] = replace(column, **changes)
    return list(settled.values()), questions


def _scan(
    columns: Sequence[Column], typed: list[Evidence], rows: Callable[[], Iterator[SourceRow]], options: Options
) -> list[Question]:
    """Gathers the evidence, and gives the questions that only a workbook raises."""
    in_workbook = [column for column in columns if column.format not in ("text", "jsonl") and column.to != "skip"]
    if not typed and not (in_workbook and None in (options.hidden_rows, options.long_numbers)):
        return []
    watched = [] if options.long_numbers else [column.position for column in in_workbook]
    adders = [(evidence.column.position, evidence.add) for evidence in typed]
    dated = {evidence.column.position for evidence in typed if isinstance(evidence, DateEvidence)}
    questions = []
    hidden = first_hidden = 0
    for number, cells, is_hidden, fault, doubt, _stray in rows():
        if is_hidden:
            if options.hidden_rows == "skip":
                continue
            hidden, first_hidden = hidden + 1, first_hidden or number
        # Its values may lie under the wrong headers.
        if fault or (doubt and not options.adds_doubtful(number, doubt)):
            continue
        for position, add in adders:
            if type(cell := cells[position]) is str:
                add(number, cell)
            elif position in dated and type(cell) in (Figure, Json):
                add(number, shown(cell))
        for position in watched:
            if type(cell := cells[position]) is Figure and numbers.is_long(cell.literal):
                column = next(column for column in columns if column.position == position)
                literal = masking.MASK if column.sensitive else cell.literal
                questions.append(_long_numbers_question(column.header, number, literal))
                watched = []
                break
    if hidden and options.hidden_rows is None:
        questions.insert(0, _hidden_rows_question(hidden, first_hidden))
    return questions


def _hidden_rows_question(count: int, first: int) -> Question:
    detail = ngettext(
        "%(count)d row is hidden or filtered out: row %(row)d.",
        "%(count)d rows are hidden or filtered out. The first is row %(row)d.",
        count,
    ) % {"count": count, "row": first}
    answers = [Answer("skip", _("Leave hidden rows out")), Answer("include", _("Import hidden rows too"))]
    return Question("hidden_rows", None, detail, answers)


def _long_numbers_question(header: str, row: int, literal: str) -> Question:
    detail = _(
        "The column “%(column)s” has %(value)s in row %(row)d. A workbook keeps only 15 digits of a number, "
        "so the last digits may not be those that were typed."
    ) % {"column": header, "row": row, "value": literal}
    answers = [Answer("reject", _("Reject rows with such numbers")), Answer("accept", _("Import them as they are"))]
    return Question("long_numbers", None, detail, answers)
