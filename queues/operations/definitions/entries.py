"""An entry is the definition of one thing, as plain values. This compares entries."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec import UNSET

from queues.common import text
from queues.operations.definitions.shapes import ChangedSetting, ChangeParent, DefinitionChange
from queues.operations.queues.queue_shapes import LISTS

Entry = dict[str, Any]

# The lists of an entry that hold things with names of their own, and the kind of each.
PARTS = {"schedules": "schedule", "alerts": "alert", "webhooks": "webhook", "views": "view", "secrets": "secret"}
# The settings of which any part can be left out.
_NESTED = (*LISTS, "approval", "approvers")
_UNORDERED = ("accounts", "roles", "members", "queues", "events", "permissions", "secrets")


@dataclass(frozen=True)
class Hidden:
    """A value that is compared, and never shown."""

    real: Any = field(repr=False)
    shown: Any = field(compare=False)


def shown(value: Any) -> Any:
    if isinstance(value, Hidden):
        return value.shown
    if isinstance(value, dict):
        return {name: shown(part) for name, part in value.items()}
    return [shown(part) for part in value] if isinstance(value, list) else value


def key(name: str) -> str:
    return text.caseless(name.strip())


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=key)


def sorted_members(lists: dict[str, list[str]]) -> dict[str, list[str]]:
    return {holders: in_order(names) for holders, names in lists.items()}


def by_name(parts: Iterable[Entry | str]) -> dict[str, Entry]:
    """A queue's secrets are bare names."""
    return {key(each["name"]): each for each in ({"name": p} if isinstance(p, str) else p for p in parts)}


def differing(wanted: Entry, present: Entry | None) -> Entry:
    """What is left may still turn out to be the same, once saving has tidied it."""
    return {name: value for name, value in wanted.items() if not _same(name, value, (present or {}).get(name, UNSET))}


def _same(name: str, wanted: Any, present: Any) -> bool:
    # A next queue that the actor cannot see is shown to them as none, so none must not remove it.
    if name == "next_queue" and present is UNSET and not wanted:
        return True
    if isinstance(present, Hidden):
        return wanted in (present.real, present.shown)
    if name in _NESTED and isinstance(wanted, dict) and isinstance(present, dict):
        return not differing(wanted, present)
    if name in PARTS and isinstance(present, list):
        given, found = by_name(wanted), by_name(present)
        is_covered = given.keys() <= found.keys() if name == "secrets" else given.keys() == found.keys()
        return is_covered and not any(differing(given[each], found[each]) for each in given)
    if name in _UNORDERED and isinstance(present, list):
        return set(map(key, wanted)) == set(map(key, present))
    return bool(wanted == present)


def changes(
    kind: str, before: Entry | None, after: Entry | None, parent: ChangeParent | None = None
) -> Iterator[DefinitionChange]:
    old, new = before or {}, after or {}
    name = (new or old)["name"]
    settings = [
        ChangedSetting(each, shown(old.get(each)), shown(new.get(each)))
        for each in new
        if each not in PARTS and new[each] != old.get(each) and (before or each != "name")
    ]
    if settings or not (before and after):
        action: Any = "change" if before and after else "create" if after else "delete"
        yield DefinitionChange(action, kind, name, parent, settings)
    for part in () if parent else PARTS:
        were, are = by_name(old.get(part, [])), by_name(new.get(part, []))
        for each in sorted(were | are):
            yield from changes(PARTS[part], were.get(each), are.get(each), ChangeParent(kind, name))
