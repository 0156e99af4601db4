"""Reading a tree: one file for each role, calendar, folder and queue. The name in a file rules, not the file's own."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from controlroom_client.config import documents, names
from controlroom_client.config.documents import Document, Faults

# By kind and caseless name.
Entries = dict[str, dict[str, dict[str, Any]]]

FORMAT = 1
# Each kind's directory and part of the request, and the word for one of it.
KINDS = {"roles": "role", "calendars": "calendar", "folders": "folder", "queues": "queue"}
ENVIRONMENTS = "environments"
INDEX = "controlroom.json"
MOST_FILES = 20_000
# Notes, and what editors, merges and file managers leave behind.
_IGNORED = re.compile(r"[.#~].*|.*(~|\.(md|bak|orig|rej|swp|tmp))|readme(\.txt)?|thumbs\.db|desktop\.ini", re.I)


class Index(msgspec.Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    # The names that an export wrote, by environment and kind. Only their files may be removed by the next.
    exported: dict[str, dict[str, list[str]]] = {}


@dataclass
class Tree:
    root: Path
    index: Index | None = None
    # By kind and caseless name.
    files: dict[str, dict[str, Document]] = field(default_factory=lambda: {kind: {} for kind in KINDS})

    def entries(self) -> Entries:
        """A copy of what the files hold."""
        return {kind: {name: deepcopy(each.value) for name, each in self.files[kind].items()} for kind in KINDS}


def read(root: Path) -> Tree:
    tree, faults = Tree(root), list[str]()
    if not root.is_dir():
        raise Faults(f"{root} is not a directory.")
    if root.resolve().name in (*KINDS, ENVIRONMENTS) and (root.resolve().parent / INDEX).exists():
        raise Faults(f"{root} is part of a tree. Give the directory that holds {INDEX}: {root.resolve().parent}")
    found: list[tuple[str, Path]] = []
    for path in listing(root):
        if path.name == INDEX:
            tree.index = _index(documents.read(path))
        elif path.name in KINDS and path.is_dir():
            found += [(path.name, each) for each in listing(path)]
        elif path.name != ENVIRONMENTS:
            faults += _misplaced(path)
    if len(found) > MOST_FILES:
        raise Faults(f"{root} has more than {MOST_FILES:,} definitions.")
    if sum(path.stat().st_size for _, path in found if path.is_file()) > documents.MOST_BYTES:
        raise Faults(f"The definitions in {root} are larger than {documents.MOST_BYTES >> 20} MB.")
    for kind, path in found:
        try:
            _add(tree, kind, path)
        except Faults as error:
            faults += error.faults
    if faults:
        raise Faults(*faults)
    return tree


def listing(directory: Path) -> list[Path]:
    return sorted((path for path in directory.iterdir() if not _IGNORED.fullmatch(path.name)), key=str)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _misplaced(path: Path) -> Iterator[str]:
    """A definition that nothing would read. Other files, such as a pipeline's, may lie beside the tree."""
    if (path / INDEX).exists():
        yield f"{path} is a tree of its own. Give that directory instead."
    elif any(map(_is_json, listing(path) if path.is_dir() else [path])):
        directories = ", ".join(f"{kind}/" for kind in KINDS)
        yield f"{path}: Nothing reads this. JSON files belong in {directories} or {ENVIRONMENTS}/."


def _index(document: Document) -> Index:
    if document.value.get("format", FORMAT) != FORMAT:
        raise Faults(f"{document.at(('format',))}: This command reads format {FORMAT}. Upgrade controlroom-client.")
    try:
        return msgspec.convert(document.value, Index)
    except msgspec.ValidationError as error:
        raise Faults(f"{document.path}: {error}. Restore the file, or delete it and export again.") from None


def _add(tree: Tree, kind: str, path: Path) -> None:
    if path.is_dir() or not _is_json(path):
        raise Faults(f"{path}: Only .json files belong in {kind}/. Rename it, or move it out.")
    document = documents.read(path)
    name = document.value.get("name")
    if not (isinstance(name, str) and name.strip()):
        raise Faults(f'{path}: The file must give its {KINDS[kind]}\'s "name", as text.')
    first = tree.files[kind].setdefault(names.caseless(name), document)
    if first is not document:
        raise Faults(f'{document.at(("name",))}: The {KINDS[kind]} "{name}" is also in {first.path}.')
