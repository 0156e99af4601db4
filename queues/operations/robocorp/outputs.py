"""Creating and filling in a task's outputs."""

import hashlib
import re
from collections.abc import Callable
from typing import Any, TypeVar

from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues.access import authorization
from queues.access.authorization import Actor, Right
from queues.common import clock, codec
from queues.common.errors import Conflict
from queues.domain import states
from queues.engine.core import transaction
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.enqueue import follow_ups, outputs
from queues.engine.privacy import protection, secret_masks
from queues.models import Queue, TaskOutput
from queues.operations.robocorp import inputs, payloads, runs
from queues.queries import item_view
from queues.queries.rows import Row

Result = TypeVar("Result")

_NAME = re.compile(r"output-([0-9]{1,18})")
# The clients wait a minute for a reply, and a few seconds more before they repeat the request.
_REPEATS_WITHIN = 2 * clock.MINUTE


def is_output(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def create(actor: Actor, parent_name: str, payload: Any) -> str:
    """A repeat cannot be told from a second output, so both are kept, and the first is marked for a person."""
    parent, found = runs.input_named(actor, parent_name)
    source = transaction.current_queue(found.lease.queue_id)
    if source.next_queue_id is None:
        detail = _("Outputs go to a queue's next queue, and “%(name)s” has none. Choose one in its settings.")
        raise Conflict(detail % {"name": source}, code="no_next_queue")
    target = follow_ups.next_queue(actor, source)
    runs.keep_alive(actor, parent_name, found)
    data = payloads.to_data(payload)
    _refuse_secrets(actor, source, found.lease.item_id, data)
    digest = hashlib.sha256(f"{parent_name} {codec.to_stored(data)}".encode()).hexdigest()[:32]

    def work(txn: transaction.Transaction) -> int:
        txn.lock([source.id, target.id])
        parents, unit, parent_id = txn.enter(source.id), txn.enter(target.id), found.lease.item_id
        if not (parent_row := parents.load([parent_id], finished_too=True).get(parent_id)):
            raise authorization.item_not_found()
        runs.record_activity(parent.run)
        protection.check_passing_on(source, unit.queue, data)
        item_id = outputs.stage(unit, actor.id, data, parents, parent_row)
        before = parent.outputs.order_by("item_id").last()
        if before and before.unconfirmed == digest and unit.now - before.created_at < _REPEATS_WITHIN:
            parent.outputs.filter(item_id=before.item_id).update(may_be_repeat=True)
        parent.outputs.create(
            item_id=item_id, queue_id=target.id, run=parent.run, created_at=unit.now, unconfirmed=digest
        )
        return item_id

    return f"output-{transaction.run(work)}"


def _refuse_secrets(actor: Actor, source: Queue, parent_id: int, data: dict[str, Any]) -> None:
    secret_masks.of(source, actor).refuse({"data": data}, lambda: inputs.stored_data(parent_id))


def at_work(actor: Actor, name: str) -> TaskOutput:
    """Only the account that made an output can name it, and only while it may add to that queue."""
    own = TaskOutput.objects.filter(item_id=int(name.removeprefix("output-")), run__account=actor.id)
    output = own.select_related("run", "parent").first()
    if output is None:
        raise runs.not_found()
    authorization.queue_holding(actor, output.queue_id, Right.ADD, runs.not_found())
    with atomic():
        runs.record_activity(output.run)
        if output.unconfirmed:
            TaskOutput.objects.filter(item_id=output.item_id).update(unconfirmed=None, may_be_repeat=False)
    inputs.at_work(actor, output.parent.lease)
    return output


def while_staged(output: TaskOutput, change: Callable[[UnitOfWork, Row], Result]) -> Result:
    def work(txn: transaction.Transaction) -> Result:
        unit = txn.enter(output.queue_id)
        runs.record_activity(output.run)
        row = unit.load([output.item_id]).get(output.item_id)
        if row is None or row.state != states.STAGED:
            raise Conflict(_("This output has been passed on, so it can no longer change."), code="output_settled")
        return change(unit, row)

    return transaction.run(work)


def read(actor: Actor, name: str) -> Any:
    output = at_work(actor, name)
    data = inputs.stored_data(output.item_id)
    # Once it has been passed on, the item is no longer this task's.
    if output.fate:
        data = item_view.masker_of(output.item_id).data(data)
    return payloads.from_data(data)


def write(actor: Actor, name: str, payload: Any) -> None:
    output = at_work(actor, name)
    data = payloads.with_digits_of(inputs.stored_data(output.item_id), payloads.to_data(payload))
    parent = runs.input_named(actor, output.parent.lease)[1].lease
    source = transaction.current_queue(parent.queue_id)
    _refuse_secrets(actor, source, parent.item_id, data)
    protection.check_passing_on(source, transaction.current_queue(output.queue_id), data)
    while_staged(output, lambda unit, row: outputs.rewrite(unit, row, data))
