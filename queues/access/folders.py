"""Finding a folder, or its queues, for a caller. `authorization` decides the rights."""

from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from queues.access import authorization, grants
from queues.access.authorization import Actor, FolderRight
from queues.common import text
from queues.common.errors import Forbidden, NotFound
from queues.models import Folder, Grant, Queue

# As a filter, the queues that are in no folder. No name can hold a slash.
NO_FOLDER = "/"

_REFUSALS = {
    FolderRight.AUDIT: gettext_lazy("Only owners and viewers of the folder “%(folder)s” can read its audit log."),
    FolderRight.MANAGE: gettext_lazy("Only owners of the folder “%(folder)s” can do this."),
}


class FolderAccess(NamedTuple):
    """A folder that the actor can see, and what else they may do in it."""

    id: int
    name: str
    rights: frozenset[FolderRight]

    def require(self, right: FolderRight) -> "FolderAccess":
        if right not in self.rights:
            raise Forbidden(_REFUSALS[right] % {"folder": self.name})
        return self

    def read(self) -> Folder:
        folder = Folder.objects.filter(id=self.id).first()
        if folder is None:
            raise NotFound(_("The folder was not found."), code="folder_not_found")
        return folder


def having(actor: Actor, right: FolderRight) -> QuerySet[Folder]:
    if right in authorization.folder_rights(actor, []):
        return Folder.objects.all()
    kinds = [kind for kind in Grant.Kind.values if right in authorization.folder_rights(actor, [kind])]
    is_reached = Q(id__in=grants.on_folders(actor.id).filter(kind__in=kinds).values("folder"))
    if right is FolderRight.SEE:
        # A queue shows its folder, and the members that it has from there.
        is_reached |= Q(id__in=authorization.visible_queues(actor).exclude(folder=None).values("folder"))
    return Folder.objects.filter(is_reached)


def visible(actor: Actor) -> QuerySet[Folder]:
    return having(actor, FolderRight.SEE)


def owned(actor: Actor) -> QuerySet[Folder]:
    return having(actor, FolderRight.MANAGE)


def named(actor: Actor, name: str, right: FolderRight = FolderRight.SEE) -> FolderAccess:
    detail = _("There is no folder named “%(name)s”.") % {"name": text.shortened(text.storable(name), 300)}
    return _find(actor, Q(name_key=text.caseless(name)), detail).require(right)


def by_id(actor: Actor, folder_id: int, right: FolderRight = FolderRight.SEE) -> FolderAccess:
    return _find(actor, Q(id=folder_id), _("The folder was not found.")).require(right)


def queue_ids(actor: Actor, folder_id: int) -> list[int]:
    """The folder's queues that the actor can see."""
    return list(authorization.visible_queues(actor).filter(folder=folder_id).values_list("id", flat=True))


def queue_counts(actor: Actor) -> dict[int, int]:
    """For each folder, how many of its queues the actor can see."""
    return dict(authorization.visible_queues(actor).exclude(folder=None).values_list("folder").annotate(Count("id")))


def narrowed(actor: Actor, name: str | None) -> QuerySet[Queue]:
    """The queues that the actor can see, or only those in the folder of this name."""
    queues = authorization.visible_queues(actor)
    return queues.filter(folder=None if name == NO_FOLDER else named(actor, name).id) if name else queues


def _find(actor: Actor, condition: Q, missing: str) -> FolderAccess:
    folder = visible(actor).filter(condition).first()
    if folder is None:
        raise NotFound(missing, code="folder_not_found")
    rights = authorization.folder_rights(actor, [])
    if FolderRight.MANAGE not in rights:
        held = grants.on_folders(actor.id).filter(folder=folder).values_list("kind", flat=True)
        rights = authorization.folder_rights(actor, held)
    return FolderAccess(folder.id, folder.name, rights | {FolderRight.SEE})
