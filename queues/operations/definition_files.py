"""Reading a definition that was exported elsewhere, and fitting it to this installation."""

from typing import Any, NamedTuple

import msgspec
from django.utils.translation import gettext as _

from queues import access, codec, limits, text
from queues.access import Actor
from queues.errors import Invalid, TooLarge
from queues.models import Account, Grant, Queue, Role
from queues.operations import definitions
from queues.operations.queue_shapes import Settings
from queues.parts import in_parts

Definition = dict[str, Any]

_HOLDERS: dict[str, Any] = {"accounts": Account, "roles": Role}


def read(content: bytes) -> Definition:
    if len(content) > limits.DEFINITION_BYTES:
        limit = limits.DEFINITION_BYTES // limits.MB
        raise TooLarge(_("This is larger than %(limit)d MB, so it is not a queue's definition.") % {"limit": limit})
    try:
        value = codec.loads(content.decode("utf-8-sig"))
        codec.to_stored(value)
        definition = msgspec.to_builtins(codec.convert(value, Settings))
    except UnicodeDecodeError:
        raise _not_a_definition(_("It is not text in UTF-8.")) from None
    except Invalid as problem:
        place = problem.errors[0].pointer
        raise _not_a_definition(
            f"{problem.detail} ({text.shortened(place, 200)})" if place else problem.detail
        ) from None
    if not definition:
        raise _not_a_definition(_("It has no settings."))
    return definition


def _not_a_definition(cause: str) -> Invalid:
    return Invalid(_("This file is not a queue's definition. %(cause)s") % {"cause": text.storable(cause)})


def without_members(definition: Definition) -> Definition:
    return {name: value for name, value in definition.items() if name not in Grant.Kind.values}


def differences(actor: Actor, queue: Queue, definition: Definition) -> dict[str, tuple[Any, Any]]:
    """Each setting that would change, before and after. The queue keeps its name, by which bots address it."""
    present = definitions.export(actor, queue, with_members=True)
    wanted = {name: value for name, value in definition.items() if name != "name"}
    wanted |= {kind: present[kind] | wanted[kind] for kind in Grant.Kind.values if kind in wanted}
    return {name: (present[name], value) for name, value in wanted.items() if value != present[name]}


class Missing(NamedTuple):
    """What a definition names and this installation lacks. A queue that the actor cannot add to counts as lacking."""

    accounts: list[str]
    roles: list[str]
    next_queue: str | None


def missing(actor: Actor, definition: Definition) -> Missing:
    target = definition.get("next_queue")
    usable = target and access.queues_to_add_to(actor).filter(name_key=text.caseless(target)).exists()
    return Missing(_absent(definition, "accounts"), _absent(definition, "roles"), None if usable else target or None)


def _absent(definition: Definition, holders: str) -> list[str]:
    named = dict.fromkeys(name for kind in Grant.Kind.values for name in definition.get(kind, {}).get(holders, []))
    known = {
        key
        for some in in_parts(map(text.caseless, named), 500)
        for key in _HOLDERS[holders].objects.filter(name_key__in=some).values_list("name_key", flat=True)
    }
    return [name for name in named if text.caseless(name) not in known]


def without(definition: Definition, lacking: Missing) -> Definition:
    kept = {name: value for name, value in definition.items() if name != "next_queue" or not lacking.next_queue}
    absent = {holders: set(getattr(lacking, holders)) for holders in _HOLDERS}
    for kind in kept.keys() & Grant.Kind.values:
        kept[kind] = {
            holders: [name for name in names if name not in absent[holders]] for holders, names in kept[kind].items()
        }
    return kept
