from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from queues.models import Grant
from queues.web.wizard import members
from queues.web.wizard.base import StepForm
from queues.web.wizard.general import GeneralForm
from queues.web.wizard.review import ReviewForm
from queues.web.wizard.staged import ItemsForm
from queues.web.wizard.structure import StructureForm


class Step(NamedTuple):
    label: Any
    form: type[StepForm]
    template: str


STEPS = {
    "general": Step(_("General"), GeneralForm, "wizard/general.html"),
    "owners": Step(Grant.Kind.OWNER.label, members.OwnersForm, "wizard/members.html"),
    "participants": Step(Grant.Kind.PARTICIPANT.label, members.ParticipantsForm, "wizard/members.html"),
    "consumers": Step(Grant.Kind.CONSUMER.label, members.ConsumersForm, "wizard/members.html"),
    "structure": Step(_("Work item structure"), StructureForm, "wizard/structure.html"),
    "items": Step(_("Add work items"), ItemsForm, "wizard/items.html"),
    "review": Step(_("Review"), ReviewForm, "wizard/review.html"),
}
ORDER = list(STEPS)
# The steps that a published queue has as tabs.
TABS = ORDER[: ORDER.index("items")]
