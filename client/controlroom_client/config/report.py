"""What the command prints."""

import difflib
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from controlroom_client import json_codec
from controlroom_client.config import documents

CONFIRMATIONS = {"delete_data": "--confirm-delete-data", "unmask_data": "--confirm-unmask-data"}
_ONE_LINE = 100


def show(*lines: str) -> None:
    _print(lines, sys.stdout)


def show_faults(*faults: str) -> None:
    _print([f"Error: {fault}" for fault in faults], sys.stderr)


def _print(lines: Sequence[str], stream: Any) -> None:
    # A closed pipe must not change the exit code.
    with suppress(OSError):
        for line in lines:
            # Escaped and not dropped, so that two values that differ never look the same.
            text = "".join(each if each.isprintable() or each == "\u3000" else json.dumps(each)[1:-1] for each in line)
            encoding = stream.encoding or "utf-8"
            print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
        stream.flush()


def hidden(line: str, variables: Mapping[str, str]) -> str:
    """A credential is shown as the variable that it came from."""
    for value in sorted(variables, key=len, reverse=True):
        for spelling in (json_codec.dumps(value)[1:-1], value):
            line = line.replace(spelling, f"${variables[value]}")
    return line


def count(number: int, one: str) -> str:
    return f"{number:,} {one}{'' if number == 1 else 's'}"


def flags(confirmations: Sequence[Mapping[str, str]], given: Sequence[str]) -> str:
    needed = {each["kind"] for each in confirmations}.difference(given)
    return " and ".join(flag for kind, flag in CONFIRMATIONS.items() if kind in needed)


def outcome(reply: Mapping[str, Any], *, dry_run: bool, confirm: Sequence[str]) -> Iterator[str]:
    for change in reply["changes"]:
        parent = f" of {_thing(change['parent'])}" if change["parent"] else ""
        yield f"{change['action']} {_thing(change)}{parent}"
        for setting in change["settings"]:
            yield from (f"    {line}" for line in _setting(change["action"], setting))
    yield from (f"Note: {note}" for note in reply["notes"])
    for each in reply["confirmations"]:
        state = "Confirmed by" if each["kind"] in confirm else "Needs"
        yield f"{state} {CONFIRMATIONS[each['kind']]}: {_json(each['name'])}, {each['setting']}: {each['detail']}"
    counts = Counter(change["action"] for change in reply["changes"])
    if not counts:
        yield "Nothing to change."
    elif dry_run:
        yield "Dry run: {create:,} to create, {change:,} to change, {delete:,} to delete.".format_map(counts)
    else:
        yield "Applied: {create:,} created, {change:,} changed, {delete:,} deleted.".format_map(counts)


def _thing(named: Mapping[str, Any]) -> str:
    return f"{named['kind']} {_json(named['name'])}"


def _setting(action: str, setting: Mapping[str, Any]) -> Iterator[str]:
    name, before, after = setting["setting"], setting.get("before"), setting.get("after")
    if action != "change":
        yield f"{name}: {_json(after if action == 'create' else before)}"
    elif len(line := f"{_json(before)} -> {_json(after)}") <= _ONE_LINE:
        yield f"{name}: {line}"
    else:
        old, new = (documents.render(each).decode().split("\n")[:-1] for each in (before, after))
        yield f"{name}:"
        for line in list(difflib.unified_diff(old, new, n=4, lineterm=""))[2:]:
            if not line.startswith("@@"):
                yield f"  {line[0]} {line[1:]}"
            elif not re.match(r"@@ -1\b", line):
                yield "    ..."


def _json(value: Any) -> str:
    return json_codec.dumps(value)
