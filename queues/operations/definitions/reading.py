"""The entries of what is stored, as far as an account may know them. Each function takes a few queries in all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef

from queues.access import authorization, folders
from queues.access.authorization import Actor, Right
from queues.common import codec, limits
from queues.domain.masks import masked_filters
from queues.models import Account, Calendar, Folder, Identity, Queue, Role, SavedView, Schedule, Secret, Subscription
from queues.operations import calendars
from queues.operations.definitions import entries
from queues.operations.definitions.entries import Entry, Hidden
from queues.operations.queues import definitions, members, sensitive_fields
from queues.operations.queues.queue_shapes import LISTS
from queues.operations.secrets import reach
from queues.queries import schedules, value_digests

Named = TypeVar("Named", Subscription, SavedView)


def of_roles(roles: Sequence[Role]) -> list[Entry]:
    from_groups = Identity.given_roles.through.objects.filter(
        identity__account=OuterRef("account"), role=OuterRef("role")
    )
    held = Account.roles.through.objects.filter(~Exists(from_groups), role__in=roles)
    names = defaultdict(list)
    for role_id, name in held.values_list("role", "account__name"):
        names[role_id].append(name)
    return [
        {"name": role.name, "permissions": role.permissions.split(), "members": entries.in_order(names[role.id])}
        for role in roles
    ]


def of_calendars(found: Sequence[Calendar]) -> list[Entry]:
    return [calendars.values_of(each) for each in found]


def of_folders(actor: Actor, found: Sequence[Folder]) -> list[Entry]:
    lists = members.lists_of_folders(each.id for each in found)
    owned = set(folders.owned(actor).filter(id__in=lists).values_list("id", flat=True))
    subscriptions = _grouped(Subscription.objects.filter(folder__in=owned).order_by("id"), "folder_id")
    all_secrets = list(Secret.current().filter(folder__in=owned))
    secrets, reached = _grouped(all_secrets, "folder_id"), reach.names(all_secrets)
    result = []
    for folder in found:
        entry: Entry = {
            "name": folder.name,
            **{kind: entries.sorted_members(each) for kind, each in lists[folder.id].items()},
        }
        if folder.id in owned:
            named = ({"name": each.name, "queues": entries.in_order(reached[each.id])} for each in secrets[folder.id])
            entry |= _of_subscriptions(subscriptions[folder.id]) | {"secrets": _by_name(named)}
        result.append(entry)
    return result


def of_queues(actor: Actor, queues: Sequence[Queue]) -> list[Entry]:
    """A next queue that the actor cannot see is left out, and so is what only owners know of."""
    rights = authorization.rights_on(actor, (each.id for each in queues))
    owned = {queue_id for queue_id, held in rights.items() if Right.MANAGE in held}
    subscriptions = _grouped(Subscription.objects.filter(queue__in=owned).order_by("id"), "queue_id")
    timed = _grouped(Schedule.objects.filter(queue__in=rights).select_related("calendar"), "queue_id")
    views = _grouped(SavedView.objects.filter(queue__in=rights, shared=True).order_by("id"), "queue_id")
    return [
        completed(queue, entry, timed[queue.id], subscriptions[queue.id], views[queue.id], is_owner=queue.id in owned)
        for queue, entry in zip(queues, definitions.of(actor, queues), strict=True)
    ]


def completed(
    queue: Queue,
    settings: Entry,
    timed: Sequence[Schedule],
    subscriptions: Sequence[Subscription],
    views: Sequence[SavedView],
    *,
    is_owner: bool,
) -> Entry:
    entry: Entry = settings | {kind: entries.sorted_members(settings[kind]) for kind in LISTS}
    entry["fields"] = sensitive_fields.without_unmarking(queue.fields)
    if queue.next_queue_id and not entry["next_queue"]:
        del entry["next_queue"]
    if rule := entry["approval"]:
        when = Hidden(rule["when"], queue.masked_when(rule["when"]))
        entry["approval"] = {"when": when, "approvers": entries.sorted_members(rule["approvers"])}
    if queue.state == Queue.State.DRAFT:
        entry["draft"] = True
    entry["schedules"] = _by_name(_of_schedule(queue, each, is_owner) for each in timed)
    if is_owner:
        entry |= _of_subscriptions(subscriptions)
    return entry | {"views": _by_name(each for _view, each in of_views(queue, views, is_owner))}


def _of_schedule(queue: Queue, schedule: Schedule, is_owner: bool) -> Entry:
    data = schedules.shown_data(queue, schedule)
    # Or a dry run would let anyone test guesses.
    return schedules.settings_of(schedule) | {"data": Hidden(schedule.values if is_owner else data, data)}


def _of_subscriptions(found: Sequence[Subscription]) -> Entry:
    return {part: _by_name(each for _one, each in of_subscriptions(found, part)) for part in ("alerts", "webhooks")}


def of_subscriptions(found: Sequence[Subscription], part: str) -> list[tuple[Subscription, Entry]]:
    """`part` is alerts or webhooks."""
    result = []
    for name, each in _with_unique_names((s.name, s) for s in found if s.is_webhook == (part == "webhooks")):
        entry: Entry = {"name": name} | ({} if each.is_webhook else {"kind": each.kind})
        entry["events"] = each.events
        if each.kind == Subscription.Kind.EMAIL:
            entry["recipients"] = each.recipients
        else:
            entry["url"] = Hidden(each.url, f"{each.host}/…" if each.url else None)
        result.append((each, entry))
    return result


def of_views(queue: Queue, shared: Sequence[SavedView], is_owner: bool) -> list[tuple[SavedView, Entry]]:
    portable = list(filter(is_portable, shared))
    masker = value_digests.for_reading(queue) if portable else queue.masker()
    result = []
    for name, view in _with_unique_names((masked_filters.line(masker, v.name), v) for v in portable):
        layout = codec.loads(view.layout)
        seen = masked_filters.of_filter(masker, layout["filter"])
        result.append((view, {"name": name, **layout, "filter": Hidden(layout["filter"] if is_owner else seen, seen)}))
    return result


def is_portable(view: SavedView) -> bool:
    """An id means something else on another installation."""
    return not codec.loads(view.layout)["filter"].keys() & {"batch", "parent"}


def _with_unique_names(named: Iterable[tuple[str, Named]]) -> list[tuple[str, Named]]:
    """Of those that share a name, the oldest keeps it and the others are numbered."""
    pairs = list(named)
    taken, result = {entries.key(name) for name, _thing in pairs}, []
    used: set[str] = set()
    for name, thing in pairs:
        unique = name
        if entries.key(name) in used:
            numbered = (f"{name[: limits.NAME_LENGTH - 10]} ({number})" for number in count(2))
            unique = next(each for each in numbered if entries.key(each) not in taken | used)
        used.add(entries.key(unique))
        result.append((unique, thing))
    return result


def _grouped(rows: Iterable[Any], column: str) -> defaultdict[int, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return groups


def _by_name(parts: Iterable[Entry]) -> list[Entry]:
    return sorted(parts, key=lambda each: entries.key(each["name"]))
