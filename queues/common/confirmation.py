"""A change that deletes data or unmasks it, and the refusal that asks to confirm it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from queues.common.errors import Conflict, FieldError, pointer

Kind = Literal["delete_data", "unmask_data"]
DELETE_DATA: Kind = "delete_data"
UNMASK_DATA: Kind = "unmask_data"
KINDS = (DELETE_DATA, UNMASK_DATA)
Confirm = Annotated[
    list[Kind],
    Meta(max_length=len(KINDS), description="What the change may do. Otherwise 409 `confirmation_needed` names it."),
]


class Change(Struct, frozen=True):
    kind: Kind
    setting: str
    detail: str
    # The new period, or the field's name. Unlike `detail`, it is the same from one minute to the next.
    subject: str


class ConfirmationNeeded(Conflict):
    code = "confirmation_needed"

    def __init__(self, changes: Sequence[Change]) -> None:
        kinds = ", ".join(f'"{kind}"' for kind in dict.fromkeys(each.kind for each in changes))
        advice = _("Nothing was saved. To go ahead, send it again with %(field)s.") % {"field": f'"confirm": [{kinds}]'}
        errors = [FieldError(pointer(each.setting), each.detail) for each in changes]
        super().__init__(f"{changes[0].detail} {advice}", errors=errors)
        self.changes = list(changes)
