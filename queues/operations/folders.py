"""Creating, changing and deleting folders."""

from typing import Any

from django.db.models import Max
from django.utils.translation import gettext as _
from msgspec import UNSET, UnsetType

from queues.access import folders
from queues.access.authorization import Actor, FolderRight
from queues.common import limits, text
from queues.common.codec import Input
from queues.common.errors import Conflict
from queues.models import AuditEvent, Folder, Permission
from queues.operations.accounts.administration import accounts_locked, cleaned, record_change
from queues.operations.notifications import subscriptions
from queues.operations.queues import members, queue_history
from queues.operations.queues.queue_shapes import Members
from queues.operations.secrets import changing as secrets


class FolderChange(Input, kw_only=True):
    name: str | UnsetType = UNSET
    owners: Members | UnsetType = UNSET
    participants: Members | UnsetType = UNSET
    consumers: Members | UnsetType = UNSET
    viewers: Members | UnsetType = UNSET


class NewFolder(FolderChange, kw_only=True):
    name: str


def create(actor: Actor, given: NewFolder, *, add_creator: bool = True) -> Folder:
    """The actor becomes an owner only if no person is named who can act as one."""
    actor.require(Permission.ADMINISTER_QUEUES)
    with accounts_locked(actor):
        if Folder.objects.count() >= limits.FOLDERS:
            detail = _("There can be at most %(limit)d folders.") % {"limit": limits.FOLDERS}
            raise Conflict(detail, code="limit_reached")
        folder = Folder(id=_unused_id())
        _apply(folder, given)
        if not add_creator:
            members.require_an_owner(folder, working=False)
        elif not members.has_working_owner(folder):
            members.add_owner(folder, actor.id)
        AuditEvent.record(actor.id, "folder.created", folder.name, folder_id=folder.id, after=_values(folder))
    return folder


def update(actor: Actor, folder_id: int, given: FolderChange) -> Folder:
    with accounts_locked(actor):
        folder = owned(actor, folder_id)
        before, was_owned = _values(folder), members.has_working_owner(folder)
        _apply(folder, given)
        members.require_an_owner(folder, working=was_owned)
        record_change(actor, "folder.changed", folder.name, before, _values(folder), folder_id=folder.id)
    return folder


def delete(actor: Actor, folder_id: int) -> None:
    with accounts_locked(actor):
        folder = owned(actor, folder_id)
        if folder.queues.exists() or folder.bots.exists():
            detail = _("Only an empty folder can be deleted. First move or delete its queues, and remove its bots.")
            raise Conflict(detail, code="folder_in_use")
        AuditEvent.record(actor.id, "folder.deleted", folder.name, folder_id=folder.id, before=_values(folder))
        subscriptions.delete_all(folder.id)
        secrets.retire_all(folder_id=folder.id)
        queue_history.note_folder_deletion(folder)
        folder.delete()


def owned(actor: Actor, folder_id: int) -> Folder:
    return folders.by_id(actor, folder_id, FolderRight.MANAGE).read()


def _unused_id() -> int:
    """After a restore, the database would give out a deleted folder's id again, and its audit log with it."""
    logged = AuditEvent.objects.filter(folder__isnull=False).aggregate(id=Max("folder"))["id"]
    return max(logged or 0, Folder.objects.aggregate(last=Max("id"))["last"] or 0) + 1


def _apply(folder: Folder, given: FolderChange) -> None:
    if given.name is not UNSET:
        folder.name = cleaned("name", text.clean_name, given.name)
        if Folder.objects.filter(name_key=text.caseless(folder.name)).exclude(id=folder.id).exists():
            raise Conflict.at("/name", _("That name is taken."), code="name_taken")
        folder.save()
    members.change(folder, given)


def _values(folder: Folder) -> dict[str, Any]:
    return {"name": folder.name, **members.lists_of_folders([folder.id])[folder.id]}
