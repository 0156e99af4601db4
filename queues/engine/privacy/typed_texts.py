"""Masks what people typed before a field was marked. It is stored so, since it may outlast the item that it quotes."""

from collections.abc import Iterable

from queues import db
from queues.common import codec, limits, text
from queues.domain.masks import masked_filters
from queues.engine.core import action_types
from queues.engine.core.unit_of_work import UnitOfWork
from queues.engine.privacy import quoted_values
from queues.models import AuditEvent, BulkAction, SavedView
from queues.queries.value_digests import QueueMasker
from queues.storage import encryption

_EVENTS = f"""
    SELECT id, item_id, action, "after", comment FROM queues_auditevent
    WHERE id {db.among("$1")} AND (comment IS NOT NULL OR action IN ($2, $3))
"""
_BULK_ACTION = "queue.bulk_action"


def mask_events(unit: UnitOfWork, event_ids: list[int]) -> None:
    """With the reasons and the bulk actions that they record. Every item has its digests by now."""
    masker, with_reason, job_ids = QueueMasker(unit.queue), [], []
    found = db.query(_EVENTS, db.id_list(event_ids), _BULK_ACTION, action_types.MarkException.event)
    for event_id, item_id, action, after, comment in found:
        event = AuditEvent.objects.filter(id=event_id)
        if comment and (masked := masker.text(comment)) != comment:
            event.update(comment=text.shortened(masked, limits.REASON_LENGTH))
        if action in (action_types.MarkException.event, action_types.Reject.event):
            with_reason.append(item_id)
        elif action == _BULK_ACTION and after:
            parts = codec.loads(encryption.decrypt(after))
            job_ids.append(parts.get("bulk_action"))
            if (shown := masked_filters.of_bulk_action(masker, parts)) != parts:
                event.update(after=encryption.encrypt(unit.queue.key_id, codec.dumps(shown)))
    _mask_bulk_actions(masker, BulkAction.objects.filter(id__in=job_ids))
    quoted_values.mask(unit, with_reason, masker)


def mask_the_rest(unit: UnitOfWork) -> None:
    """What no event records: shared views, and bulk actions that were not confirmed."""
    masker = QueueMasker(unit.queue)
    not_begun = BulkAction.objects.filter(queue=unit.queue.id, applied=0).exclude(state=BulkAction.State.DONE)
    _mask_bulk_actions(masker, not_begun)
    # Whoever holds a view masks it as they save it, and may be waiting for an account that is held here.
    for view in SavedView.objects.filter(queue=unit.queue.id, shared=True).select_for_update(skip_locked=True):
        view.name, view.layout = masked_filters.of_view(masker, view.name, view.layout)
        view.name_key = text.caseless(view.name)
        view.save()


def _mask_bulk_actions(masker: QueueMasker, jobs: Iterable[BulkAction]) -> None:
    for job in jobs:
        action, keys = codec.loads(job.action), codec.loads(job.unmatched_keys)
        # One that has work left still needs the tags to change, and an erasure its keys.
        needed = {name: action[name] for name in ("add", "remove") if name in action and not job.finished_at}
        job.action = codec.dumps(masked_filters.of_bulk_action(masker, action) | needed)
        job.choice = codec.dumps(masked_filters.of_bulk_action(masker, codec.loads(job.choice)))
        job.unmatched_keys = codec.dumps(keys if action["action"] == "erase" else masker.keys(keys))
        job.save(update_fields=["action", "choice", "unmatched_keys"])
