"""A queue's definition: its settings in the shape in which they are set, to move from test to production."""

from collections.abc import Sequence
from typing import Any

from django.db.models import prefetch_related_objects

from queues.access import authorization
from queues.models import Folder, PoolMember, Queue
from queues.operations.queues import approval_setting, members, people_lists, sensitive_fields
from queues.operations.queues.queue_shapes import COLUMNS, LISTS
from queues.operations.schedules import schedule_definitions
from queues.operations.secrets import reading as secrets


def of(actor: authorization.Actor, queues: Sequence[Queue]) -> list[dict[str, Any]]:
    """A next queue that the actor cannot see is shown as none."""
    lists = members.lists_of(queue.id for queue in queues)
    pools = people_lists.of(PoolMember, (queue.id for queue in queues))
    next_queues = authorization.visible_queues(actor).filter(
        id__in=[each.next_queue_id for each in queues if each.next_queue_id]
    )
    next_names: dict[int | None, str] = dict(next_queues.values_list("id", "name"))
    secret_names = secrets.names_of(queue.id for queue in queues)
    rules = approval_setting.of(queues)
    sensitive = [queue for queue in queues if rules[queue.id] and queue.sensitive_fields]
    owned = authorization.owned_queues(actor).filter(id__in=[queue.id for queue in sensitive])
    owned_ids = set(owned.values_list("id", flat=True))
    for queue in sensitive:
        if queue.id not in owned_ids:
            rules[queue.id] = queue.masked_approval(rules[queue.id])
    prefetch_related_objects(queues, "calendar")
    # Not `queue.folder`, which a cached queue would remember past a change of its name.
    found = Folder.objects.filter(id__in={each.folder_id for each in queues if each.folder_id})
    folder_names: dict[int | None, str] = dict(found.values_list("id", "name"))
    return [
        {
            **{name: getattr(queue, name) for name in COLUMNS},
            "folder": folder_names.get(queue.folder_id),
            "calendar": queue.calendar_name,
            "next_queue": next_names.get(queue.next_queue_id),
            "approval": rules[queue.id],
            "secrets": secret_names[queue.id],
            **lists[queue.id],
            PoolMember.SETTING: pools[queue.id],
        }
        for queue in queues
    ]


def export(actor: authorization.Actor, queue: Queue, *, with_members: bool) -> dict[str, Any]:
    """A next queue that the actor cannot see is left out, so that an import leaves that setting as it is."""
    (definition,) = of(actor, [queue])
    definition["fields"] = sensitive_fields.without_unmarking(queue.fields)
    if queue.next_queue_id and not definition["next_queue"]:
        del definition["next_queue"]
    for name in ("secrets", "folder"):
        if not definition[name]:
            del definition[name]
    if schedules := schedule_definitions.of(queue):
        definition["schedules"] = schedules
    return definition if with_members else without_members(definition)


def without_members(definition: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in definition.items() if name not in LISTS}
    if rule := kept.get("approval"):
        kept["approval"] = {name: part for name, part in rule.items() if name != "approvers"}
    return kept
