"""The Review step, which sums the draft up and publishes it."""

from typing import Any

from queues import states
from queues.access import QueueAccess
from queues.models import Grant, Tally
from queues.operations import members
from queues.structure import TYPE_LABELS
from queues.web.wizard.base import StepForm
from queues.web.wizard.general import GeneralForm


class ReviewForm(StepForm):
    def facts(self) -> list[tuple[Any, str]]:
        return GeneralForm(self.request, self.queue, None).facts()

    def lists(self) -> list[dict[str, Any]]:
        lists = members.lists_of([self.queue.id])[self.queue.id]
        return [{"kind": kind.value, "label": kind.label, **lists[kind]} for kind in Grant.Kind]

    def structure(self) -> list[tuple[Any, Any]]:
        return [(field, TYPE_LABELS[field.type]) for field in self.queue.structure]

    def staged_count(self) -> int:
        return Tally.counts([self.queue.id])[self.queue.id][states.STAGED]

    def save(self, target: QueueAccess) -> None:
        """The step has no entries of its own."""
