"""A queue's setting `approval`: the rule, and the people who decide."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _
from msgspec import UNSET

from queues.access import approvers
from queues.common import text
from queues.common.errors import Invalid, Problem
from queues.common.isolation import after_commit
from queues.domain.filters import data_filter
from queues.domain.masks import masking
from queues.engine.core import transaction
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.rules import approval_sweep
from queues.models import ApprovalNotice, Approver, Queue
from queues.operations import jobs
from queues.operations.queues import people_lists
from queues.operations.queues.queue_shapes import Approval

EVENT = "approval.changed"

Setting = dict[str, Any] | None


def of(queues: Sequence[Queue]) -> dict[int, Setting]:
    """Unmasked, as only owners may see it."""
    lists = people_lists.of(Approver, [queue.id for queue in queues if queue.approval_when is not None])
    return {
        queue.id: {"when": queue.approval_when, "approvers": lists[queue.id]} if queue.id in lists else None
        for queue in queues
    }


def checked_when(when: str) -> str:
    try:
        if masking.MASK in when:
            raise Invalid(_("This rule has a masked value. Enter the real one."))
        return data_filter.joined(data_filter.parse(text.storable(when)))
    except Problem as problem:
        raise problem.under("approval", "when") from None


def change(queue: Queue, wanted: Approval | None) -> None:
    """A part that is left out stays as it is. Without a rule, the last approvers still decide the items that wait."""
    if wanted is None:
        queue.approval_when = None
    else:
        is_new = queue.approval_when is None
        queue.approval_when = checked_when(queue.approval_when or "" if wanted.when is UNSET else wanted.when)
        if is_new:
            queue.approvers.all().delete()
        if wanted.approvers is not UNSET:
            people_lists.change(Approver, queue, wanted.approvers, "approval", "approvers")
        if not queue.approvers.exists():
            raise Invalid.at("/approval/approvers", _("Choose at least one person or role to approve."))
    queue.save(update_fields=["approval_when"])


def people(queue: Queue) -> set[int]:
    return set() if queue.approval_when is None else set(approvers.people(queue.id).values_list("id", flat=True))


def follow(unit: UnitOfWork, actor_id: int, previous: Queue | None, former_people: set[int]) -> None:
    """After a change. Those whom it took off the list are told too, since it may have been made to get past them."""
    queue = unit.queue
    old_when = previous.approval_when if previous else None
    if queue.approval_when != old_when:
        approval_sweep.begin(unit)
    unit.announce(EVENT)
    old, new = queue.masked_when(old_when), queue.masked_when(queue.approval_when)
    ApprovalNotice.objects.bulk_create(
        ApprovalNotice(queue=queue, account_id=each, changed_by_id=actor_id, at=unit.now, old_when=old, new_when=new)
        for each in sorted((former_people | people(queue)) - {actor_id})
    )


def finish_judging(begun: UnitOfWork) -> None:
    """If this is cut short, the tick or a claim carries on."""

    def step() -> bool:
        with transaction.exclusive(begun.queue.id) as unit:
            return approval_sweep.carry_on(unit)

    if begun.flow.judge_after is not None:
        with after_commit(f"Applying the approval rule of queue {begun.queue.id}"):
            jobs.in_steps(step)
