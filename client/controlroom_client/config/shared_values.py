"""Keeping one environment's values out of the tree that all environments share, when it is exported."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from controlroom_client.config import environments, names
from controlroom_client.config.documents import Document, Faults
from controlroom_client.config.environments import Overlay, Override
from controlroom_client.config.tree import Entries, Tree

_ABSENT = object()
_MASK = "[••••••]"


def restore(tree: Tree, environment: Document, exported: Entries) -> Iterator[str]:
    """What the environment sets goes back to the tree's value in `exported`. Yields notes."""
    present = tree.entries()
    overlay = Overlay(environment, {kind: deepcopy(exported[kind]) | present[kind] for kind in present})
    yield from overlay.faults
    for override in overlay.overrides:
        if (holder := _holder(exported, override)) is None:
            continue
        setting, shared = override.source[-1], _value(present, override)
        if setting in holder and not _agrees(override.value, holder[setting]):
            yield f"{environment.at(override.source)}: The server has another value, which no file has taken."
        if shared is _ABSENT:
            holder.pop(setting, None)
        else:
            holder[setting] = shared


def refuse_those_of_an_environment(tree: Tree, exported: Entries) -> None:
    """Without --env, an export of production would make its members and limits those of every environment."""
    present = tree.entries()
    for name in environments.paths(tree.root):
        overlay = Overlay(environments.read(tree.root, name), present)
        for override in overlay.overrides:
            found, shared = _value(exported, override), _value(present, override)
            if found is not _ABSENT and _agrees(override.value, found) and not _agrees(shared, found):
                raise Faults(
                    f"{overlay.document.at(override.source)}: The server has this value, and the tree has not. If the"
                    f" server is {name}, add --env {name}. If all environments now share it, move it into the tree."
                )


def _holder(entries: Entries, override: Override) -> dict[Any, Any] | None:
    """Found by names, since positions differ between the tree and the server."""
    holder: Any = entries[override.kind].get(override.name)
    for step in map(str, override.source[2:-1]):
        if isinstance(holder, list):
            position = environments.positions(holder).get(names.caseless(step))
            holder = None if position is None else holder[position]
        else:
            holder = holder.get(step) if isinstance(holder, dict) else None
    return holder if isinstance(holder, dict) else None


def _value(entries: Entries, override: Override) -> Any:
    return (_holder(entries, override) or {}).get(override.source[-1], _ABSENT)


def _agrees(given: Any, found: Any) -> bool:
    """The server fills in what is left out, puts lists in its own order, and keeps credentials and sensitive values."""
    if environments.is_variable(given) or (isinstance(found, str) and _MASK in found and given is not _ABSENT):
        return True
    if isinstance(given, dict) and isinstance(found, dict):
        return all(_agrees(part, found[key]) if key in found else key == "url" for key, part in given.items())
    if isinstance(given, list) and isinstance(found, list):
        return len(given) == len(found) and all(
            part in found or any(_agrees(part, each) for each in found) for part in given
        )
    return bool(given == found)
