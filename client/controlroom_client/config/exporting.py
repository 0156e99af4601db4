"""`controlroom-config export`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from controlroom_client import ControlRoom
from controlroom_client.config import documents, environments, names, report, shared_values, tree, writing
from controlroom_client.config.documents import Faults
from controlroom_client.config.tree import FORMAT, INDEX, KINDS, Entries, Tree

# What the index calls an export without --env.
_NO_ENVIRONMENT = "default"


def export(room: ControlRoom, root: Path, environment: str | None) -> None:
    present = tree.read(root) if root.exists() else Tree(root)
    differences = environments.read(root, environment) if environment else None
    reply = documents.loads(room.connection.send("GET", "definitions"))
    if reply["format"] != FORMAT:
        raise Faults(f"The server writes format {reply['format']}, and this command {FORMAT}. Upgrade the older one.")
    exported: Entries = {kind: {names.caseless(each["name"]): each for each in reply.get(kind, [])} for kind in KINDS}
    notes = list(reply["left_out"])
    if differences:
        notes += shared_values.restore(present, differences, exported)
    else:
        shared_values.refuse_those_of_an_environment(present, exported)

    plan, index = _Plan(present), present.index or tree.Index()
    written = index.exported.setdefault(environment or _NO_ENVIRONMENT, {})
    for kind in KINDS:
        is_complete = kind in reply["complete"]
        plan.write(kind, exported[kind], is_complete=is_complete)
        unseen = list(plan.remove_others(kind, exported[kind], written.get(kind, []), is_complete=is_complete))
        written[kind] = sorted([*(each["name"] for each in exported[kind].values()), *unseen])
    lines = [f"{_verb(path, content)} {path}" for path, content in plan.contents.items()]
    if not (root / INDEX).exists() or documents.read(root / INDEX).value != msgspec.to_builtins(index):
        plan.contents[root / INDEX] = documents.render(index)
    writing.replace_all(root, plan.contents)

    report.show(*lines, *(f"Note: {note}" for note in [*notes, *plan.notes]))
    counts = ", ".join(report.count(len(exported[kind]), one) for kind, one in KINDS.items())
    report.show(f"Exported {counts}. {report.count(len(lines), 'file')} changed.")


def _verb(path: Path, content: bytes | None) -> str:
    return "remove" if content is None else "update" if path.exists() else "add"


@dataclass
class _Plan:
    present: Tree
    # None removes a file.
    contents: dict[Path, bytes | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def write(self, kind: str, entries: dict[str, dict[str, Any]], *, is_complete: bool) -> None:
        """A thing keeps the file that it has, whatever that is called."""
        files = self.present.files[kind]
        taken = {names.on_disk(each.path.name) for each in files.values()}
        for key, entry in entries.items():
            if old := files.get(key):
                # What this account may not see is missing from the entry. So is `draft`, once it is published.
                kept = {name: value for name, value in old.value.items() if name != "draft" or name in entry}
                content = documents.render(entry if is_complete else kept | entry)
                # Not by its bytes, which git may have given other line ends.
                if content != documents.render(old.value):
                    self.contents[old.path] = content
            else:
                file_name = names.file_name(entry["name"], taken)
                taken.add(names.on_disk(file_name))
                self.contents[self.present.root / kind / file_name] = documents.render(entry)

    def remove_others(
        self, kind: str, entries: dict[str, dict[str, Any]], written: list[str], *, is_complete: bool
    ) -> Iterator[str]:
        """Yields the names that were exported before, and may only be hidden from this account."""
        known = {names.caseless(name): name for name in written}
        for key, old in self.present.files[kind].items():
            if key in entries:
                continue
            if not is_complete:
                self.notes.append(f"{old.path} stays. Its {KINDS[kind]} is gone, or this account may not export it.")
                yield from [known[key]] if key in known else []
            elif key in known:
                self.contents[old.path] = None
            else:
                self.notes.append(f"{old.path} stays. The server has no such {KINDS[kind]} yet.")
