"""Looks for outcomes in a table as its rows are read, and asks about them, so that finished work is not done again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext_lazy

from queues.common import limits, text
from queues.common.errors import Invalid
from queues.domain import states
from queues.domain.masks import masking
from queues.spreadsheets import dates
from queues.spreadsheets.cells import SourceRow, shown
from queues.spreadsheets.columns import REPORT_HEADERS, Column
from queues.spreadsheets.history import presets, state_names
from queues.spreadsheets.history.state_names import folded, words
from queues.spreadsheets.options import Answer, Options, Question
from queues.spreadsheets.table import Table

LABELS = {
    states.PENDING: pgettext_lazy("item state", "Pending"),
    states.DEFERRED: pgettext_lazy("item state", "Deferred"),
    states.ON_HOLD: pgettext_lazy("item state", "On hold"),
    states.UNKNOWN: pgettext_lazy("item state", "Unknown"),
    states.COMPLETED: pgettext_lazy("item state", "Completed"),
    states.EXCEPTION: pgettext_lazy("item state", "Exception"),
    states.CANCELLED: pgettext_lazy("item state", "Cancelled"),
    state_names.SKIP: gettext_lazy("Leave these rows out"),
}

_FIRST_ROWS = 200
_SHOWN_VALUES = 5
# The targets that can make a row finished.
_FINISHING = ("state", "finished_at", "reason")
# A header that has one of these in it may head states.
_STATE_HEADS = words(
    "status, state, outcome, result, estado, situação, ergebnis, zustand, statut, état, ステータス, 状態, 状況, 結果"
)
_DONE = words("completed, complete, done, finished, processed, paid, posted, concluído, processado, pago, erledigt")
_FORMS = ("%s", "%s?", "is%s", "%sat", "%son", "%sdate", "date%s", "%sem", "%sam")
# Under these, a yes or a date says that the work is done.
_DONE_HEADS = {form % word for word in _DONE for form in _FORMS} | words("完了, 完了日, 完了日時, 処理済, 処理済み")
_FAILED_HEADS = words("exception, exception reason, exception details, failure reason, exceção, 例外, 例外理由")
_YES = words("yes, y, true, x, 1, sim, ja, oui, はい, 済, ○, ✓")
_NO = words("no, n, false, 0, não, nein, non, none, n/a, -, いいえ,")
# Only under a header that speaks of a state.
_OUTCOMES_IF_HEADED = words("ok, closed, ng, nok")
_REPORTED_OUTCOME = folded(REPORT_HEADERS[1])


class Watch:
    def __init__(
        self,
        table: Table,
        columns: Sequence[Column],
        options: Options,
        former: Mapping[str, str | None],
        *,
        is_owner: bool,
    ) -> None:
        """`former` has each column's target when such a file was last history. Its states may be codes."""
        self._former = {header: target for header, target in former.items() if target in _FINISHING}
        self._is_owner, self._skips_hidden = is_owner, options.hidden_rows == "skip"
        self._adds_doubtful = options.adds_doubtful
        self._state = next((column for column in columns if column.to == "state"), None)
        self._targets = {column.to for column in columns}
        first = list(islice(table.rows(), _FIRST_ROWS))
        watched = [self._state] if self._state else []
        if not self._state and not presets.recognised(table.headers):
            watched = [
                column
                for column in columns
                if not column.is_chosen and not column.is_key
                if column.header in self._former or _may_be_outcome(column, first)
            ]
        # Rows by value. A column's rarer values are counted under None once it has many.
        self._counts: list[tuple[Column, Counter[str | None]]] = [(column, Counter()) for column in watched]
        for _row in self.over(first):
            pass

    def over(self, rows: Iterable[SourceRow]) -> Iterable[SourceRow]:
        """Counts these rows, in place of any earlier ones, as they are read."""
        return self._counted(rows) if self._counts else rows

    def _counted(self, rows: Iterable[SourceRow]) -> Iterator[SourceRow]:
        watched = [(column.position, counts, column is self._state) for column, counts in self._counts]
        for _position, counts, _is_state in watched:
            counts.clear()
        for row in rows:
            is_item = not row.doubt or self._adds_doubtful(row.number, row.doubt)
            if is_item and not row.fault and not (row.hidden and self._skips_hidden):
                for position, counts, is_state in watched:
                    value = cell if type(cell := row.cells[position]) is str else shown(cell)
                    is_kept = value in counts or len(counts) <= limits.IMPORT_STATE_VALUES
                    counts[value if is_kept or (not is_state and _is_rare_state(value, counts)) else None] += 1
            yield row

    @property
    def state_values(self) -> list[str]:
        """One spelling of each value of the state column, the commonest first."""
        counted = self._counts[0][1].most_common() if self._state else []
        return list({folded(value): value.strip() for value, _count in counted if value is not None}.values())

    def questions(self) -> list[Question]:
        """About the rows that were counted last."""
        if self._state:
            return _value_questions(*self._counts[0])
        found = [(column, *outcome) for column, counts in self._counts if (outcome := self._outcome(column, counts))]
        # A target takes one column: the first of states, and otherwise the last, as a reason follows its time.
        by_target = {each[1]: each for each in found if each[1] not in self._targets}
        # A column of states settles the matter, so the columns of times and reasons wait for its answer.
        of_states = [each for each in found if each[1] == "state"][:1]
        return [self._column_question(*each) for each in of_states or by_target.values()]

    def _outcome(self, column: Column, counts: Counter[str | None]) -> tuple[str, int, list[str]] | None:
        if (outcome := _outcome_in(column, counts)) or not (target := self._former.get(column.header)):
            return outcome
        filled = sum(count for value, count in counts.items() if value is None or value.strip())
        return (target, filled, []) if filled else None

    def _column_question(self, column: Column, target: str, count: int, examples: list[str]) -> Question:
        detail = ngettext(
            "The column “%(column)s” looks like an outcome: %(count)d row has %(values)s. Its work may be done.",
            "The column “%(column)s” looks like an outcome: %(count)d rows have %(values)s. Their work may be done.",
            count,
        )
        # A time or a reason may quote a sensitive value of its row, so only known words are shown.
        listed = ", ".join(f"“{each}”" for each in ([masking.MASK] if column.sensitive else examples[:_SHOWN_VALUES]))
        detail %= {"column": column.header, "count": count, "values": listed if examples else _("a value in it")}
        label = {
            "state": _("Import the file as history, and choose a state for each value"),
            "finished_at": _("Import the file as history: these rows were finished at that time"),
            "reason": _("Import the file as history: these rows are exceptions"),
        }[target]
        answers = [
            Answer("data", _("It is data: add every row as new work")),
            Answer("skip", _("Skip the column, and add every row as new work")),
        ]
        history = None if column.sensitive else Answer(target, label)
        return _question("to", column.header, detail, history, answers, self._is_owner)


def preset_questions(table: Table, options: Options, *, is_owner: bool) -> list[Question]:
    """It comes before the columns are mapped, since the preset may be what gives the key."""
    preset = presets.recognised(table.headers)
    if preset is None or options.preset:
        return []
    for header, own in options.columns.items():
        if own.to == "state" or (own.to and folded(header) == folded(presets.state_header(preset))):
            return []
    if preset == "controlroom" and not is_owner and _is_all_pending(table):
        return []
    detail = _("This file looks like an export from %(product)s, in which items may be finished.")
    history = Answer(preset, _("Import it as history: each item keeps its state"))
    answers = [Answer("none", _("Add every row as new work, even those that are finished"))]
    return [_question("preset", None, detail % {"product": presets.NAMES[preset]}, history, answers, is_owner)]


def _is_all_pending(table: Table) -> bool:
    position = list(map(folded, table.headers)).index(folded(presets.state_header("controlroom")))
    return all(shown(row.cells[position]) == states.PENDING for row in table.rows())


def _question(
    option: str, column: str | None, detail: str, history: Answer | None, answers: list[Answer], is_owner: bool
) -> Question:
    if history and is_owner:
        return Question(option, column, detail, [history, *answers], preselected=history.value)
    advice = _("Remove the finished rows, or ask an owner of the queue to import the file as history.")
    return Question(option, column, f"{detail} {advice}" if history else detail, answers)


def _has_state_head(column: Column) -> bool:
    return any(head in folded(column.header) for head in _STATE_HEADS)


def _may_be_outcome(column: Column, first: Sequence[SourceRow]) -> bool:
    header = folded(column.header)
    if column.to != "data":
        return header == _REPORTED_OUTCOME
    if header in _DONE_HEADS or header in _FAILED_HEADS or _has_state_head(column):
        return True
    filled = [value for row in first if (value := shown(row.cells[column.position]).strip())]
    # A column that begins empty may be one in which a bot or a person notes what is done.
    return sum(map(_is_state, filled)) * 2 >= len(filled)


def _is_state(value: str) -> bool:
    return len(value) <= limits.NAME_LENGTH and state_names.suggested(value) is not None


def _is_rare_state(value: str, counts: Counter[str | None]) -> bool:
    is_word = len(value) < 30 and not value[-1:].isdigit()
    return is_word and len(counts) < 10 * limits.IMPORT_STATE_VALUES and state_names.tells_of_work(value)


def _outcome_in(column: Column, counts: Counter[str | None]) -> tuple[str, int, list[str]] | None:
    """The target that the column suits, how many of its rows tell of work, and some of their values."""
    header, is_headed = folded(column.header), _has_state_head(column)
    filled = {value: count for value, count in counts.most_common() if value and value.strip()}
    # OK is also Oklahoma.
    says_ok = is_headed and not any(head in header for head in ("state", "estado"))
    is_yes_or_no = header in _DONE_HEADS | _FAILED_HEADS and set(map(folded, filled)) <= _YES | _NO
    telling = [
        value
        for value in filled
        if state_names.tells_of_work(value)
        or (says_ok and folded(value) in _OUTCOMES_IF_HEADED)
        or (is_yes_or_no and folded(value) in _YES)
    ]
    of_states = sum(count for value, count in filled.items() if value in telling or _is_state(value))
    if telling and (is_headed or is_yes_or_no or of_states * 2 >= sum(filled.values()) + counts[None]):
        return "state", sum(map(filled.__getitem__, telling)), [value.strip() for value in telling]
    others = [value for value in filled if folded(value) not in _NO]
    count = sum(map(filled.__getitem__, others)) + counts[None]
    if others and header in _DONE_HEADS | _FAILED_HEADS and any(dates.readings(dates.split(others[0])[0])):
        return "finished_at" if header in _DONE_HEADS else "reason", count, []
    return ("reason", count, []) if others and header in _FAILED_HEADS else None


def _value_questions(column: Column, counts: Counter[str | None]) -> list[Question]:
    if counts[None] or any(len(value or "") > limits.NAME_LENGTH for value in counts):
        detail = _("The column “%(column)s” cannot be the state: it has long text, or over %(limit)d different values.")
        raise Invalid(detail % {"column": column.header, "limit": limits.IMPORT_STATE_VALUES})
    meanings = state_names.meanings(column.values)
    unmapped: dict[str, list[Any]] = {}
    for value, count in counts.most_common():
        if value is not None and folded(value) not in meanings:
            unmapped.setdefault(folded(value), [text.storable(value.strip()), 0])[1] += count
    return [_value_question(column, value, count) for value, count in unmapped.values()]


def _value_question(column: Column, value: str, count: int) -> Question:
    detail = ngettext(
        "Which state is “%(value)s” in the column “%(column)s”? %(count)d row has it.",
        "Which state is “%(value)s” in the column “%(column)s”? %(count)d rows have it.",
        count,
    )
    if not value:
        detail = ngettext(
            "Which state is an empty cell in the column “%(column)s”? %(count)d row has one.",
            "Which state is an empty cell in the column “%(column)s”? %(count)d rows have one.",
            count,
        )
    detail %= {"value": value, "column": column.header, "count": count}
    answers = [Answer(state, str(label)) for state, label in LABELS.items()]
    return Question("values", column.header, detail, answers, preselected=state_names.suggested(value), value=value)
