"""Copying a queue: a new one, made from its definition."""

from typing import Annotated, NamedTuple

from django.db.transaction import atomic
from django.utils.translation import gettext as _
from msgspec import UNSET, Meta, UnsetType

from queues.access import authorization, folders, grants
from queues.access.authorization import Actor, QueueAccess
from queues.common import codec
from queues.common.codec import Input
from queues.common.errors import Forbidden
from queues.domain.masks import masking
from queues.engine.core.transaction import current_queue
from queues.models import Grant, Queue, SecretReach
from queues.operations.definitions import importing
from queues.operations.queues import definitions, moving, queue_settings
from queues.operations.queues.queue_shapes import NewQueue, Settings
from queues.operations.schedules import schedules as schedule_operations
from queues.queries import schedules


class QueueCopy(Input, kw_only=True):
    name: str
    folder: Annotated[str, Meta(description="By default the original's, if you own it.")] | UnsetType | None = UNSET
    members: bool = True
    draft: bool = False


class Copied(NamedTuple):
    queue: Queue
    # How it differs from the original, in sentences.
    notes: list[str]


def usual_folder(actor: Actor, original: Queue) -> str | None:
    return folders.owned(actor).filter(id=original.folder_id or 0).values_list("name", flat=True).first()


def copy(actor: Actor, source: QueueAccess, wanted: QueueCopy) -> Copied:
    """It takes only what the actor could download and import, so a copy uncovers nothing."""
    original = current_queue(source.id)
    definition = definitions.export(actor, original, with_members=wanted.members)
    if masking.MASK in codec.dumps(definition.get("approval")):
        raise Forbidden(_("Only its owners can copy this queue, because its approval rule has a sensitive value."))
    feeds_itself = original.next_queue_id == original.id
    if feeds_itself:
        del definition["next_queue"]
    name = usual_folder(actor, original) if wanted.folder is UNSET else wanted.folder
    folder = moving.destination(actor, Queue(), name)
    strays = _leave_out_strays(definition, original, folder.id if folder else None) if wanted.members else []
    plan = importing.plan(actor, None, definition)
    given = plan.settings.get("schedules", [])
    masked = [each for each in given if masking.MASK in codec.dumps(each["data"])]
    settings = plan.settings | {
        "name": wanted.name,
        "draft": wanted.draft,
        "folder": name,
        "schedules": [each for each in given if each not in masked],
    }
    with atomic():
        queue = queue_settings.create(actor, codec.convert(settings, NewQueue))
        # Or each due time would load the same work twice.
        for schedule in schedules.of_queue(queue.id):
            schedule_operations.set_paused(actor, schedule.id, True)
        if feeds_itself:
            own = authorization.queue_by_id(actor, queue.id)
            queue_settings.update(actor, own, Settings(next_queue=queue.name))
    notes = [_("Its schedules are paused.")] if settings["schedules"] else []
    for each in masked:
        notes.append(_("The schedule “%(name)s” was left out, because its data is sensitive.") % {"name": each["name"]})
    if settings.get("secrets"):
        notes.append(_("Its secrets have no values yet."))
    if SecretReach.objects.filter(queue=original.id).exists():
        notes.append(_("No folder's secret reaches it until the folder's owners choose so."))
    if strays:
        notes.append(
            _("These bots work only in their own folder, and were left out: %(names)s.") % {"names": ", ".join(strays)}
        )
    if plan.lacking.next_queue:
        notes.append(
            _("It has no next queue, because you cannot add to “%(name)s”.") % {"name": plan.lacking.next_queue}
        )
    return Copied(queue, notes)


def _leave_out_strays(definition: importing.Definition, original: Queue, folder_id: int | None) -> list[str]:
    found = grants.of_other_folders_bots(original.grants.all(), folder_id)
    strays = set(found.values_list("account__name", flat=True))
    for kind in Grant.Kind.values:
        definition[kind]["accounts"] = [name for name in definition[kind]["accounts"] if name not in strays]
    return sorted(strays)
