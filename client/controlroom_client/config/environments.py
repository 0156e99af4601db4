"""An environment's file: what differs from the tree in one installation, addressed by names."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from controlroom_client.config import documents, names, tree
from controlroom_client.config.documents import Document, Faults, Place
from controlroom_client.config.tree import ENVIRONMENTS, KINDS, Entries

NAMED_LISTS = ("schedules", "alerts", "webhooks", "views", "secrets")
FROM_VARIABLE = "from_variable"


class Override(NamedTuple):
    """One value that replaces the tree's."""

    kind: str
    name: str
    # In the entry, and in the environment's file.
    place: Place
    source: Place
    value: Any


def paths(root: Path) -> dict[str, Path]:
    found = tree.listing(root / ENVIRONMENTS) if (root / ENVIRONMENTS).is_dir() else []
    return {path.stem: path for path in found if path.suffix.lower() == ".json"}


def read(root: Path, name: str) -> Document:
    known = paths(root)
    if name not in known:
        others = f"The environments are: {', '.join(known)}." if known else "The tree has no environments."
        raise Faults(f"There is no {root / ENVIRONMENTS / f'{name}.json'}. {others}")
    return documents.read(known[name])


class Overlay:
    """An environment's file, matched with the entries. `faults` has all that matches nothing."""

    def __init__(self, document: Document, entries: Entries) -> None:
        self.document = document
        self.overrides: list[Override] = []
        self.faults: list[str] = []
        # The variable that each credential came from.
        self.variables: dict[str, str] = {}
        for kind, given in document.value.items():
            if kind not in KINDS:
                self._fault((kind,), f"The parts of this file are {', '.join(KINDS)}.")
                continue
            listed = list(entries[kind].values())
            for position, source, differences in self._by_name(listed, given, (kind,)):
                self._match(listed[position], differences, (), source)

    def lay_over(self, entries: Entries) -> None:
        values = [self._with_variables(each.value, each.source) for each in self.overrides]
        if self.faults:
            raise Faults(*self.faults)
        for override, value in zip(self.overrides, values, strict=True):
            holder: Any = entries[override.kind][override.name]
            for step in override.place[:-1]:
                holder = holder[step]
            holder[override.place[-1]] = value

    def at(self, kind: str, name: str, place: Place) -> str | None:
        """Where this file sets a value of an entry, if it does."""
        for each in self.overrides:
            if (each.kind, each.name, each.place) == (kind, name, place[: len(each.place)]):
                return self.document.at(each.source + place[len(each.place) :])
        return None

    def _fault(self, source: Place, fault: str) -> None:
        self.faults.append(f"{self.document.at(source)}: {fault}")

    def _by_name(self, listed: Any, given: Any, source: Place) -> Iterator[tuple[int, Place, dict[str, Any]]]:
        if not isinstance(given, dict):
            self._fault(source, 'Give the differences by name, like {"NAME": {"SETTING": VALUE}}.')
            return
        known, seen = positions(listed), set[str]()
        for name, differences in given.items():
            key, here = names.caseless(name), (*source, name)
            if key not in known:
                hint = names.suggestion(name, (listed[position]["name"] for position in known.values()))
                self._fault(here, f'The tree has no "{name}" among these {source[-1]}.{hint}')
            elif key in seen:
                self._fault(here, "This name is given twice.")
            elif not isinstance(differences, dict):
                self._fault(here, 'Give the settings that differ, like {"SETTING": VALUE}.')
            elif "name" in differences:
                self._fault((*here, "name"), "A name is the same in every environment.")
            else:
                yield known[key], here, differences
            seen.add(key)

    def _match(self, present: dict[str, Any], given: dict[str, Any], place: Place, source: Place) -> None:
        for setting, value in given.items():
            inner, here, there = present.get(setting), (*place, setting), (*source, setting)
            if isinstance(value, dict) and not place and setting in NAMED_LISTS:
                for position, named, differences in self._by_name(inner, value, there):
                    self._match(present[setting][position], differences, (*here, position), named)
            # A schedule's data takes any key, so a misspelt one would be added unnoticed.
            elif isinstance(value, dict) and isinstance(inner, dict) and setting != "data":
                self._match(inner, value, here, there)
            else:
                self.overrides.append(Override(str(source[0]), names.caseless(str(source[1])), here, there, value))

    def _with_variables(self, value: Any, source: Place) -> Any:
        if is_variable(value):
            return self._variable(value, source)
        if isinstance(value, dict):
            return {key: self._with_variables(part, (*source, key)) for key, part in value.items()}
        if isinstance(value, list):
            return [self._with_variables(part, (*source, position)) for position, part in enumerate(value)]
        return value

    def _variable(self, given: dict[str, Any], source: Place) -> str:
        variable = given[FROM_VARIABLE]
        # Anywhere else the value would be stored in the open, and the next export would write it to a file.
        if source[2] not in ("alerts", "webhooks") or source[4:] != ("url",):
            self._fault(source, "Only the url of an alert or a webhook can come from a variable.")
        elif len(given) > 1 or not (isinstance(variable, str) and variable.isidentifier()):
            self._fault(source, f'Give a variable\'s name, like {{"{FROM_VARIABLE}": "ERP_WEBHOOK_URL"}}.')
        elif not (value := os.environ.get(variable, "").strip()):
            self._fault(source, f"The environment variable {variable} is not set, or is empty.")
        else:
            self.variables[value] = variable
            return value
        return ""


def is_variable(value: Any) -> bool:
    return isinstance(value, dict) and FROM_VARIABLE in value


def positions(listed: Any) -> dict[str, int]:
    """By caseless name. What is not a list of named things is left for the server to refuse."""
    return {
        names.caseless(each["name"]): position
        for position, each in enumerate(listed if isinstance(listed, list) else [])
        if isinstance(each, dict) and isinstance(each.get("name"), str)
    }
