"""`controlroom-config apply`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from controlroom_client import ApiError, ControlRoom, Unreachable, json_codec
from controlroom_client.config import documents, environments, report, tree
from controlroom_client.config.documents import Faults, Place
from controlroom_client.config.tree import FORMAT, KINDS

_LONGEST_SECONDS = 600


class Request:
    """The tree as it is sent, and the way back from a fault in it to a file."""

    def __init__(self, root: Path, environment: str | None) -> None:
        self.tree = tree.read(root)
        if not (self.tree.index or any(self.tree.files.values())):
            raise Faults(f"{root} has no definitions. Give a directory that `controlroom-config export` wrote.")
        entries = self.tree.entries()
        self.overlay = environments.Overlay(environments.read(root, environment), entries) if environment else None
        if self.overlay:
            self.overlay.lay_over(entries)
        self.variables = self.overlay.variables if self.overlay else {}
        self.definitions = {kind: list(found.values()) for kind, found in entries.items() if found}

    def faults(self, refusal: ApiError) -> Iterator[str]:
        for error in refusal.errors or [{"pointer": "", "detail": str(refusal)}]:
            where = self._at(error["pointer"])
            yield report.hidden(f"{where}: {error['detail']}" if where else error["detail"], self.variables)

    def _at(self, pointer: str) -> str:
        match [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")]:
            case ["", "definitions", kind, position, *steps] if kind in KINDS:
                name, document = list(self.tree.files[kind].items())[int(position)]
                place = _place(self.definitions[kind][int(position)], steps)
                return (self.overlay and self.overlay.at(kind, name, place)) or document.at(place)
            case ["", "definitions", kind] if kind in KINDS:
                return str(self.tree.root / kind)
        return pointer


def _place(value: Any, steps: Sequence[str]) -> Place:
    """A pointer does not tell a position from a key that is a number."""
    place: list[str | int] = []
    for step in steps:
        if isinstance(value, list) and step.isdecimal():
            place.append(int(step))
            value = value[int(step)] if int(step) < len(value) else None
        else:
            place.append(step)
            value = value.get(step) if isinstance(value, dict) else None
    return tuple(place)


def apply(room: ControlRoom, root: Path, environment: str | None, *, dry_run: bool, confirm: list[str]) -> bool:
    """Whether anything changed, or would."""
    request = Request(root, environment)
    body = {"definitions": {"format": FORMAT, **request.definitions}, "dry_run": dry_run, "confirm": confirm}
    try:
        reply = _post(room, body) if dry_run else _send(room, body)
    except Unreachable as error:
        advice = [] if dry_run else ["Run the command again: it changes only what still differs."]
        raise Faults(" ".join([str(error), *advice])) from error
    except ApiError as refusal:
        faults = list(request.faults(refusal))
        if refusal.code == "confirmation_needed":
            asked = _post(room, body | {"dry_run": True})["confirmations"]
            faults.append(f"Nothing was changed. To go ahead, add {report.flags(asked, confirm)}.")
        raise Faults(*faults) from refusal
    lines = report.outcome(reply, dry_run=dry_run, confirm=confirm)
    report.show(*(report.hidden(line, request.variables) for line in lines))
    return bool(reply["changes"])


def _send(room: ControlRoom, body: dict[str, Any]) -> Any:
    """A repeat is harmless, but its reply lacks what the first request has changed, and must not pass for all."""
    try:
        return _post(room, body, once=True, held_for=_LONGEST_SECONDS)
    except Unreachable:
        reply = _post(room, body)
        reply["notes"].append(
            "The first request got no reply and was repeated. Any changes that it made are not listed."
        )
        return reply


def _post(room: ControlRoom, body: dict[str, Any], **options: Any) -> Any:
    return documents.loads(room.connection.send("POST", "definitions/apply", json_codec.encode(body), **options))
