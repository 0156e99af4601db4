"""The steps for folders and queues, which have members, alerts and secrets."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from django.db.models import QuerySet

from queues.access import authorization, folders
from queues.access.authorization import Actor, FolderRight, QueueAccess, Right
from queues.common import codec
from queues.models import Folder, Permission, Queue
from queues.operations import folders as folder_operations
from queues.operations.definitions import entries, parts, reading, shapes
from queues.operations.definitions.entries import Entry
from queues.operations.definitions.steps import Reference, Step
from queues.operations.folders import FolderChange, NewFolder
from queues.operations.queues import queue_settings
from queues.operations.queues.queue_shapes import LISTS, NewQueue, Settings
from queues.operations.secrets import changing as secrets


class _ScopeStep(Step):
    def named(self) -> Iterator[tuple[tuple[str, ...], list[str]]]:
        lists: dict[tuple[str, ...], Entry] = {(kind,): self.wanted.get(kind, {}) for kind in LISTS}
        lists["approval", "approvers"] = (self.wanted.get("approval") or {}).get("approvers", {})
        for path, holders in lists.items():
            yield from (((*path, kind), names) for kind, names in holders.items())

    def owners_for_now(self, present: Entry | None) -> Entry:
        """The actor stays among them until `hand_over`, unless they need not be."""
        owners: Entry = (present["owners"] if present else {"accounts": [], "roles": []}) | self.wanted.get(
            "owners", {}
        )
        is_listed = entries.key(self.actor.name) in map(entries.key, owners["accounts"])
        if is_listed or self.actor.may(Permission.ADMINISTER_QUEUES):
            return owners
        self.last = {"owners": owners}
        return owners | {"accounts": [*owners["accounts"], self.actor.name]}


class FolderStep(_ScopeStep):
    section, kind, shape = "folders", "folder", shapes.FolderDefinition

    @classmethod
    def stored(cls, actor: Actor) -> QuerySet[Folder]:
        return folders.visible(actor)

    @classmethod
    def entries_of(cls, actor: Actor, found: Sequence[Folder]) -> list[Entry]:
        return reading.of_folders(actor, found)

    def for_others(self, present: Entry | None) -> Entry:
        """A change of its alerts locks all its queues."""
        return {name: value for name, value in self.wanted.items() if name not in entries.PARTS}

    def write(self, present: Entry | None) -> None:
        changed = self.differing(present)
        own = {name: value for name, value in changed.items() if name in FolderChange.__struct_fields__}
        if present is None:
            folder_operations.create(self.actor, codec.convert(own, NewFolder), add_creator="owners" not in own)
        target = folders.named(self.actor, self.key, FolderRight.MANAGE)
        if present and own:
            own |= {"owners": self.owners_for_now(present)} if "owners" in own else {}
            folder_operations.update(self.actor, target.id, codec.convert(own, FolderChange))
        if "secrets" in changed:
            secrets.declare_in_folder(self.actor, target, [each["name"] for each in changed["secrets"]])
            self.links = {entries.key(each["name"]): each["queues"] for each in changed["secrets"] if "queues" in each}
        parts.save(self.actor, target, changed)

    def link(self) -> None:
        target = folders.named(self.actor, self.key)
        for name, queues in self.links.items():
            secrets.choose_queues(self.actor, target, name, lambda _secret, queues=queues: queues)  # type: ignore[misc]

    def with_links(self, entry: Entry) -> Entry:
        listed = []
        for name, secret in entries.by_name(entry["secrets"]).items():
            given = {"queues": entries.in_order(set(self.links[name]))} if name in self.links else {}
            listed.append(secret | entries.differing(given, secret))
        return entry | {"secrets": listed}

    def hand_over(self) -> None:
        target = folders.named(self.actor, self.key)
        folder_operations.update(self.actor, target.id, codec.convert(self.last, FolderChange))


class QueueStep(_ScopeStep):
    section, kind, shape = "queues", "queue", shapes.QueueDefinition
    depends_on = {
        "fields": ("sort_fields", "schedules"),
        "key_field": ("unique_keys", "schedules"),
        "lease_seconds": ("lease_ceiling_seconds",),
        "folder": LISTS,
    }
    # The name of its next queue, if the same run creates that.
    new_next_queue: str | None = None
    # Of the queue that had its name just before `before` was read.
    revision: str | None = None

    @classmethod
    def stored(cls, actor: Actor) -> QuerySet[Queue]:
        return authorization.visible_queues(actor)

    @classmethod
    def entries_of(cls, actor: Actor, found: Sequence[Queue]) -> list[Entry]:
        return reading.of_queues(actor, found)

    @classmethod
    def load(cls, actor: Actor, steps: Sequence[Self]) -> None:
        revisions = dict(Queue.objects.exclude(name_key=None).values_list("name_key", "revision"))
        super().load(actor, steps)
        for step in steps:
            step.revision = revisions.get(step.key)
            step.wanted = with_defaults(step.wanted)

    def current(self) -> Entry | None:
        """Alerts and views do not change the revision, but `parts.save` reads them again."""
        revision = Queue.objects.filter(name_key=self.key).values_list("revision", flat=True).first()
        return self.before if revision == self.revision else self.read()

    def needs(self) -> Iterator[Reference]:
        yield from super().needs()
        for each in (self.wanted, *self.wanted.get("schedules", ())):
            yield "calendars", entries.key(each.get("calendar") or "")
        for each in (self.wanted, self.before or {}):
            yield "folders", entries.key(each.get("folder") or "")

    def differing(self, present: Entry | None) -> Entry:
        changed = super().differing(present)
        if present:
            changed.pop("draft", None)
            # A rule that comes back with its masks stays as it is.
            if changed.get("approval"):
                changed["approval"] = entries.differing(changed["approval"], present["approval"])
        return changed

    def write(self, present: Entry | None) -> None:
        changed = self.differing(present)
        fed = self.new_next_queue if "next_queue" in changed else None
        if fed and not Queue.objects.filter(name_key=entries.key(fed)).exists():
            self.links = {"next_queue": fed}
            del changed["next_queue"]
        if present is None:
            names_owners = "owners" in changed and not changed.get("folder")
            changed |= {"owners": self.owners_for_now(None)} if names_owners else {}
            create_queue(self.actor, changed, add_creator=not names_owners)
        else:
            target = self._target()
            changed |= {"owners": self.owners_for_now(present)} if changed.keys() & {"owners", "folder"} else {}
            if own := settings_in(changed):
                queue_settings.save(self.actor, target, codec.convert(own, Settings), confirm=self.confirm)
            parts.save(self.actor, target, changed)

    def link(self) -> None:
        queue_settings.save(self.actor, self._target(), codec.convert(self.links, Settings))

    def with_links(self, entry: Entry) -> Entry:
        return entry | self.links

    def hand_over(self) -> None:
        queue_settings.save(self.actor, self._target(), codec.convert(self.last, Settings))

    def _target(self) -> QueueAccess:
        return authorization.queue_named(self.actor, self.key, Right.MANAGE)


def with_defaults(entry: Entry) -> Entry:
    """With its fields and hours written out as they are stored, so that equal ones compare as equal."""
    lists = {name: entry[name] for name in ("fields", "sort_fields", "working_hours") if name in entry}
    return entry | codec.loads(codec.dumps(codec.convert(lists, Settings)))


def settings_in(entry: Entry) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if name not in parts.NAMES}


def create_queue(actor: Actor, entry: Entry, *, add_creator: bool = True) -> Queue:
    """In the caller's transaction."""
    # An export has many empty lists, and each would cost queries.
    lists = {kind: {of: names for of, names in entry[kind].items() if names} for kind in LISTS if kind in entry}
    queue = queue_settings.create(actor, codec.convert(settings_in(entry) | lists, NewQueue), add_creator=add_creator)
    if listed := {name: entry[name] for name in parts.NAMES if entry.get(name)}:
        parts.save(actor, authorization.queue_by_id(actor, queue.id), listed, is_new=True)
    return queue
