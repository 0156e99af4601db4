"""Asking on a page before a change deletes data or unmasks it. `components/confirmations.html` shows the question."""

from collections.abc import Iterable
from typing import NamedTuple

from django.http import QueryDict

from queues.common.confirmation import Change


class Box(NamedTuple):
    change: Change
    value: str
    is_ticked: bool


class Question:
    """A tick stands for the period or field that it was shown with, so an entry changed afterwards is asked again."""

    def __init__(self, changes: Iterable[Change], sent: QueryDict) -> None:
        values = {f"{each.setting}:{each.subject}": each for each in changes}
        self.boxes = [Box(change, value, value in sent.getlist("confirmed")) for value, change in values.items()]
        self.is_answered = all(box.is_ticked for box in self.boxes)
        self.confirm = [box.change.kind for box in self.boxes] if self.is_answered else []
