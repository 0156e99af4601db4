"""Which of an option's choices the values of one column fit."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from queues.domain.masks import masking
from queues.spreadsheets.columns import Column
from queues.spreadsheets.options import Answer, Options, Question

# What else speaks against the first choice and for the second, as a sentence.
Objection = Callable[["Evidence", str, str], str | None]

_REMEMBERED = 4_000
_LABELS = {
    "dmy": gettext_lazy("Day first"),
    "mdy": gettext_lazy("Month first"),
    "ymd": gettext_lazy("Year first"),
    ".": gettext_lazy("Decimal point"),
    ",": gettext_lazy("Decimal comma"),
}


@dataclass(slots=True)
class Example:
    """The first value of one kind, and how many there are."""

    row: int
    value: str
    # Only the choices under which it can be read.
    readings: dict[str, Any]
    # What else sets the kind apart.
    trait: Any = None
    count: int = 0


class Evidence:
    option: str
    choices: Sequence[str]

    def __init__(self, column: Column) -> None:
        self.column = column
        self.seen: dict[object, Example] = {}
        self._kinds: dict[Hashable, Example] = {}

    def add(self, row: int, value: str) -> None:
        raise NotImplementedError

    def further(self, choice: str | None, options: Options) -> Iterator[Question | dict[str, Any]]:
        """What else is open once `option` is settled: a question, or a change to the column."""
        raise NotImplementedError

    def show(self, reading: Any) -> str:
        return str(reading)

    @property
    def examples(self) -> list[Example]:
        return [one for one in self._kinds.values() if one.readings]

    def support(self, choice: str, rival: str) -> int:
        """How many values fit `choice` but not `rival`."""
        return sum(one.count for one in self.examples if choice in one.readings and rival not in one.readings)

    def quoted(self, value: str) -> str:
        return masking.MASK if self.column.sensitive else value.strip()

    def note(self, key: object, row: int, value: str, readings: tuple[Any, ...], trait: Hashable) -> Example:
        kind = trait, *[None if reading is None else readings.index(reading) for reading in readings]
        if kind not in self._kinds:
            fitting = {choice: one for choice, one in zip(self.choices, readings, strict=True) if one is not None}
            self._kinds[kind] = Example(row, self.quoted(value), fitting, trait)
        if len(self.seen) == _REMEMBERED:
            self.seen.clear()
        example = self.seen[key] = self._kinds[kind]
        return example

    def verdict(self, file_wide: str | None, objection: Objection) -> str | Question | None:
        examples = self.examples
        fitting = [choice for choice in self.choices if all(choice in one.readings for one in examples)]
        if not fitting:
            return self._mixed([one for one in examples if len(one.readings) < len(self.choices)], file_wide)
        rivals = [choice for choice in self.choices if choice not in fitting and self._is_close(fitting[0], choice)]
        if file_wide in rivals:
            return file_wide
        doubtful = [one for one in examples if len({one.readings[choice] for choice in fitting}) > 1]
        if doubtful:
            return file_wide if file_wide in fitting else self._ambiguous(doubtful, fitting, rivals)
        for rival in () if file_wide in fitting else rivals:
            if reason := objection(self, fitting[0], rival):
                return self._contested(fitting[0], rival, reason)
        return None if len(fitting) == len(self.choices) else fitting[0]

    def as_before(self, chosen: str) -> str | Question:
        """The choice from an earlier import, unless a value does not fit it."""
        examples = self.examples
        odd = next((one for one in examples if chosen not in one.readings), None)
        if odd is None:
            return chosen
        detail = _(
            "The column “%(column)s” was read as “%(choice)s” last time, but row %(row)d has “%(value)s”. "
            "Rows that do not fit your answer are rejected."
        ) % (self.about(odd) | {"choice": _LABELS[chosen]})
        shown = {choice: one for one in [*reversed(examples), odd] for choice in one.readings}
        question = self._question(detail, shown)
        if chosen not in shown:
            question.answers.append(Answer(chosen, str(_LABELS[chosen])))
        return question

    def _at_stake(self, choice: str, rival: str) -> list[Example]:
        both = [one for one in self.examples if choice in one.readings and rival in one.readings]
        return [one for one in both if one.readings[choice] != one.readings[rival]]

    def _is_close(self, choice: str, rival: str) -> bool:
        """The values that rule `rival` out may be strays: they decide for at least twice as many others."""
        return sum(one.count for one in self._at_stake(choice, rival)) >= 2 * self.support(choice, rival)

    def _ambiguous(self, doubtful: list[Example], fitting: list[str], rivals: list[str]) -> Question:
        example = max(doubtful, key=lambda one: len({one.readings[choice] for choice in fitting}))
        shown = dict.fromkeys(fitting, example)
        shown |= {rival: self._at_stake(fitting[0], rival)[0] for rival in rivals}
        detail = _("The column “%(column)s” can be read in more than one way: row %(row)d has “%(value)s”.")
        return self._question(detail % self.about(example), shown)

    def _contested(self, choice: str, rival: str, reason: str) -> Question:
        usual = self._at_stake(choice, rival)[0]
        stray = next(one for one in self.examples if rival not in one.readings)
        detail = _(
            "In the column “%(column)s”, values such as “%(value)s” in row %(row)d can be read in two ways, and only "
            "a few point to one of them, such as “%(other)s” in row %(other_row)d. %(reason)s "
            "Rows that do not fit your answer are rejected."
        ) % (self.about(usual) | {"other": stray.value, "other_row": stray.row, "reason": reason})
        return self._question(detail, {choice: usual, rival: usual})

    def _mixed(self, examples: list[Example], file_wide: str | None) -> str | Question:
        examples.sort(key=lambda one: len(one.readings))
        shown = {choice: one for one in reversed(examples) for choice in one.readings}
        if file_wide is not None and file_wide in shown:
            return file_wide
        first = examples[0]
        second = min(examples[1:], key=lambda one: len(one.readings.keys() & first.readings.keys()))
        detail = _(
            "The column “%(column)s” is written in more than one way: row %(row)d has “%(value)s”, but row "
            "%(other_row)d has “%(other)s”. Rows that do not fit your answer are rejected."
        ) % (self.about(first) | {"other_row": second.row, "other": second.value})
        return self._question(detail, shown)

    def _question(self, detail: str, shown: dict[str, Example]) -> Question:
        answers = [
            self.answer(choice, str(_LABELS[choice]), shown[choice], self.show(shown[choice].readings[choice]))
            for choice in self.choices
            if choice in shown
        ]
        return Question(self.option, self.column.header, detail, answers)

    def about(self, example: Example) -> dict[str, Any]:
        return {"column": self.column.header, "row": example.row, "value": example.value}

    def answer(self, choice: str, label: str, example: Example, reading: str) -> Answer:
        if self.column.sensitive:
            return Answer(choice, label)
        parts = {"choice": label, "value": example.value, "reading": reading}
        return Answer(choice, _("%(choice)s: “%(value)s” is %(reading)s") % parts)
