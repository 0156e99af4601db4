"""Definitions as they are written to files."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from queues.access import authorization, folders
from queues.access.authorization import Actor
from queues.models import Calendar, Permission, Queue, Role, SavedView
from queues.operations.auth import token_guards
from queues.operations.definitions import entries, reading
from queues.operations.definitions.entries import Entry
from queues.operations.definitions.shapes import FORMAT
from queues.operations.queues import definitions


def site(actor: Actor) -> dict[str, Any]:
    """Built-in roles are left out: they are the same everywhere, and each installation has its own admins."""
    roles = Role.objects.none() if token_guards.manager_refusal(actor) else Role.objects.filter(built_in=False)
    found = {
        "roles": reading.of_roles(_in_order(roles)),
        "calendars": reading.of_calendars(_in_order(Calendar.objects.all())),
        "folders": reading.of_folders(actor, _in_order(folders.visible(actor))),
        "queues": reading.of_queues(actor, _in_order(authorization.visible_queues(actor))),
    }
    sections = {section: list(map(written, listed)) for section, listed in found.items()}
    return {"format": FORMAT, **sections, "left_out": list(_left_out(actor, found)), "complete": _complete(actor)}


def queue(actor: Actor, one: Queue, *, with_members: bool) -> Entry:
    """To be imported by hand. Its empty lists are left out, so that the import deletes nothing for them."""
    entry = written(reading.of_queues(actor, [one])[0])
    entry.pop("draft", None)
    entry = {name: value for name, value in entry.items() if value or name not in (*entries.PARTS, "folder")}
    return entry if with_members else definitions.without_members(entry)


def _in_order(found: QuerySet[Any]) -> list[Any]:
    # Not by the database, whose collation differs between installations.
    return sorted(found, key=lambda each: each.name_key)


def written(entry: Entry) -> Entry:
    shown: Entry = entries.shown(entry)
    for subscription in (*shown.get("alerts", ()), *shown.get("webhooks", ())):
        subscription.pop("url", None)
    return shown


def _complete(actor: Actor) -> list[str]:
    """Only in these is what is missing gone. It goes by rights, and so does not tell whether anything is hidden."""
    roles = [] if token_guards.manager_refusal(actor) else ["roles"]
    return [*roles, "calendars", *(["folders", "queues"] if actor.may(Permission.ADMINISTER_QUEUES) else [])]


def _left_out(actor: Actor, found: dict[str, list[Entry]]) -> Iterator[str]:
    if cause := token_guards.manager_refusal(actor):
        yield _("Roles are left out. %(cause)s") % {"cause": cause}
    for entry in found["folders"]:
        if "alerts" not in entry:
            yield _("The alerts, webhooks and secrets of the folder “%(name)s” are for its owners only.") % entry
    for entry in found["queues"]:
        if "alerts" not in entry:
            yield _("The alerts and webhooks of the queue “%(name)s” are for its owners only.") % entry
        if "next_queue" not in entry:
            yield _("The next queue of “%(name)s” is left out, because you cannot see it.") % entry
    shared = SavedView.objects.filter(shared=True, queue__in=authorization.visible_queues(actor))
    with_ids = {each.queue.name for each in shared.select_related("queue") if not reading.is_portable(each)}
    for name in entries.in_order(with_ids):
        yield _("The views of “%(name)s” that filter by a batch or a parent item are left out.") % {"name": name}
