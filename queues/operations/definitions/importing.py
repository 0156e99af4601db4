"""One queue's definition, imported by hand. Unlike `applying`, it can go on without what this installation lacks."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any, NamedTuple

from django.conf import settings as django_settings
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from msgspec import UNSET

from queues.access import authorization, folders
from queues.access.authorization import Actor, QueueAccess
from queues.common import codec, limits, text
from queues.common.chunks import in_parts
from queues.common.errors import Invalid, TooLarge
from queues.engine.core.transaction import current_queue
from queues.models import Account, Calendar, Queue, Role, Subscription
from queues.operations.accounts.administration import accounts_locked
from queues.operations.definitions import checking, entries, exporting, parts, reading, scope_steps
from queues.operations.definitions.shapes import QueueFile
from queues.operations.queues import queue_settings, queue_validation, sensitive_fields
from queues.operations.queues.queue_shapes import COLUMNS, LISTS, Settings

Definition = dict[str, Any]
_List = dict[str, list[str]]

_HOLDERS: dict[str, Any] = {"accounts": Account, "roles": Role}


def read(content: bytes) -> Definition:
    if len(content) > limits.DEFINITION_BYTES:
        limit = limits.DEFINITION_BYTES // limits.MB
        raise TooLarge(_("This is larger than %(limit)d MB, so it is not a queue's definition.") % {"limit": limit})
    try:
        value = codec.loads(content.decode("utf-8-sig"))
        codec.to_stored(value)
        definition = codec.loads(codec.dumps(codec.convert(value, QueueFile)))
        checking.require_unique_parts(definition)
    except UnicodeDecodeError:
        raise _not_a_definition(_("It is not text in UTF-8.")) from None
    except Invalid as problem:
        place = problem.errors[0].pointer
        raise _not_a_definition(
            f"{problem.detail} ({text.shortened(place, 200)})" if place else problem.detail
        ) from None
    definition.pop("draft", None)
    if not definition:
        raise _not_a_definition(_("It has no settings."))
    if "fields" in definition:
        definition["fields"] = sensitive_fields.without_unmarking(definition["fields"])
    return definition


def _not_a_definition(cause: str) -> Invalid:
    return Invalid(_("This file is not a queue's definition. %(cause)s") % {"cause": text.storable(cause)})


class Missing(NamedTuple):
    """What a definition names and this installation lacks. So does a queue or folder that the actor cannot use."""

    accounts: list[str]
    roles: list[str]
    next_queue: str | None
    calendar: str | None
    folder: str | None
    # The new alerts and webhooks that have no URL, or no mail server.
    receivers: list[str]


class Plan(NamedTuple):
    """What an import does. The preview shows this, and the import saves this."""

    # The part of the file that differs from the queue.
    asked: Definition
    lacking: Missing
    settings: Definition
    # Those settings as they are now. A next queue that the actor cannot see is UNSET.
    before: Definition

    @property
    def digest(self) -> str:
        before = {name: value for name, value in self.before.items() if value is not UNSET}
        return hashlib.sha256(codec.encode([self.settings, before])).hexdigest()


def plan(actor: Actor, queue: Queue | None, definition: Definition) -> Plan:
    """Without a queue, for a new one. A queue keeps its name, by which bots address it, and its folder."""
    stored = reading.of_queues(actor, [queue])[0] if queue else {}
    present = exporting.written(stored)
    # Choosing a key field means skipping duplicates unless one says otherwise, as in the wizard.
    if definition.get("key_field", "").strip() and not present.get("key_field"):
        definition = {"unique_keys": Queue.UniqueKeys.EVER.value} | definition
    wanted = _tidied(queue, definition) if queue else definition
    asked = entries.differing(wanted, stored)
    here = {holders: _names_here(asked, holders) for holders in _HOLDERS}
    settings = dict(asked)
    lacking_queue = _look_up(settings, "next_queue", authorization.queues_to_add_to(actor))
    lacking_calendar = _look_up(settings, "calendar", Calendar.objects.all())
    lacking_folder = _look_up(settings, "folder", folders.owned(actor))
    for part in ("schedules", *parts.NAMES):
        if part in asked:
            settings[part] = _completed(asked[part], present.get(part, []))
    receivers = [name for part in ("alerts", "webhooks") for name in _without_receiver(settings, part, present)]
    if "secrets" in asked:
        names = {text.caseless(name): name for name in [*asked["secrets"], *present.get("secrets", [])]}
        settings["secrets"] = [names[key] for key in sorted(names)]
    for kind in asked.keys() & LISTS:
        settings[kind] = _members(present.get(kind, {"accounts": [], "roles": []}), asked[kind], here)
    if asked.get("approval") is not None:
        settings["approval"] = _approval(actor, present.get("approval"), asked["approval"], here)
    settings = entries.differing(settings, stored)
    if queue:
        present.setdefault("next_queue", UNSET)
    accounts, roles = ([name for name, found in here[holders].items() if not found] for holders in _HOLDERS)
    before = {name: present[name] for name in settings if name in present}
    lacking = Missing(accounts, roles, lacking_queue, lacking_calendar, lacking_folder, receivers)
    return Plan(asked, lacking, settings, before)


def create(actor: Actor, definition: Definition) -> Queue:
    with accounts_locked(actor):
        return scope_steps.create_queue(actor, definition)


def save(
    actor: Actor, target: QueueAccess, settings: Definition, version: int | None, confirm: Collection[str]
) -> None:
    queue_settings.check_items(target.id, codec.convert(scope_steps.settings_in(settings), Settings))
    step = scope_steps.QueueStep(actor, 0, settings | {"name": target.name}, confirm)
    with accounts_locked(actor):
        queue_settings.require_version(current_queue(target.id), version)
        step.write(step.read())
        if step.last:
            step.hand_over()


def _completed(given: list[Definition], present: list[Definition]) -> list[Definition]:
    """With what each leaves out, which stays as it is."""
    found = entries.by_name(present)
    return [
        old | each if (old := found.get(name)) and old.get("kind") == each.get("kind") else each
        for name, each in sorted(entries.by_name(given).items())
    ]


def _without_receiver(settings: Definition, part: str, present: Definition) -> list[str]:
    """Takes them out, and returns their names."""
    kept = {(name, each.get("kind")) for name, each in entries.by_name(present.get(part, [])).items()}
    lacking = [
        each
        for each in settings.get(part, [])
        if (entries.key(each["name"]), each.get("kind")) not in kept
        and not (django_settings.EMAIL_IS_SET if each.get("kind") == Subscription.Kind.EMAIL else each.get("url"))
    ]
    if lacking:
        settings[part] = [each for each in settings[part] if each not in lacking]
    return [each["name"] for each in lacking]


def _look_up(settings: Definition, setting: str, usable: QuerySet[Any]) -> str | None:
    """Spells the setting's name as this installation does, or else takes it out and returns it."""
    if not settings.get(setting):
        return None
    found = usable.filter(name_key=text.caseless(settings[setting])).first()
    if found is None:
        return settings.pop(setting)
    settings[setting] = found.name
    return None


def _tidied(queue: Queue, definition: Definition) -> Definition:
    """As saving would store it. What breaks a rule stays, for saving to refuse."""
    wanted = {name: value for name, value in deepcopy(definition).items() if name not in ("name", "folder")}
    trial, columns = copy(queue), wanted.keys() & COLUMNS
    for name in COLUMNS:
        setattr(trial, name, wanted[name] if name in columns else deepcopy(getattr(queue, name)))
    with suppress(Invalid):
        queue_validation.clean(trial)
    trial.fields = sensitive_fields.without_unmarking(trial.fields)
    return wanted | {name: getattr(trial, name) for name in columns}


def _names_here(definition: Definition, holders: str) -> dict[str, str | None]:
    """For each account or role that is named, how this installation spells it."""
    lists = [definition.get(kind, {}) for kind in LISTS]
    lists.append((definition.get("approval") or {}).get("approvers", {}))
    named = dict.fromkeys(name for each in lists for name in each.get(holders, []))
    known = {
        key: name
        for some in in_parts(map(text.caseless, named), 500)
        for key, name in _HOLDERS[holders].objects.filter(name_key__in=some).values_list("name_key", "name")
    }
    return {name: known.get(text.caseless(name)) for name in named}


def _approval(
    actor: Actor, present: Definition | None, asked: Definition, here: dict[str, dict[str, str | None]]
) -> Definition:
    """A rule is never dropped for want of its approvers. Whoever imports it stands in until others are chosen."""
    present = present or {"when": "", "approvers": {"accounts": [], "roles": []}}
    approvers = _members(present["approvers"], asked.get("approvers", {}), here)
    stand_in = {"accounts": [actor.name], "roles": []}
    return present | asked | {"approvers": approvers if any(approvers.values()) else stand_in}


def _members(present: _List, asked: _List, here: dict[str, dict[str, str | None]]) -> _List:
    found = {holders: [known for name in names if (known := here[holders][name])] for holders, names in asked.items()}
    # The file asks for other members, not for none.
    if any(asked.values()) and not any(found.values()):
        return present
    # Those who stay keep their places.
    return present | {
        holders: list(dict.fromkeys([*filter(set(names).__contains__, present[holders]), *names]))
        for holders, names in found.items()
    }
