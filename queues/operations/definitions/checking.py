"""Turning a request into steps, with the checks that take no lock. `rehearsal` makes the others."""

from collections.abc import Collection, Sequence
from typing import Any

from django.utils.translation import gettext as _

from queues.access import authorization
from queues.access.authorization import Actor
from queues.common import codec, limits, text
from queues.common.chunks import in_parts
from queues.common.errors import Conflict, FieldError, Invalid, Problem, pointer
from queues.models import Account, Calendar, Folder, Permission, Role
from queues.operations.accounts.administration import cleaned
from queues.operations.definitions import entries
from queues.operations.definitions.entries import Entry
from queues.operations.definitions.faults import Faults
from queues.operations.definitions.scope_steps import FolderStep, QueueStep, settings_in
from queues.operations.definitions.shapes import Confirmation, Definitions
from queues.operations.definitions.steps import CalendarStep, RoleStep, Step
from queues.operations.queues import confirmations, members, moving, queue_settings
from queues.operations.queues.queue_shapes import Settings

# In the order in which they are applied.
_KINDS = (RoleStep, CalendarStep, FolderStep, QueueStep)
# Each unknown one costs another pass over the entry.
_MOST_SETTINGS = 100


def steps_of(actor: Actor, given: dict[str, Any], confirm: Collection[str], faults: Faults) -> list[Step]:
    """One for each entry that has a usable name, without its faulty settings."""
    _check_outline(given)
    steps: list[Step] = []
    for kind in _KINDS:
        found: dict[str, Any] = {}
        for position, entry in enumerate(given.get(kind.section, [])):
            step = kind(actor, position, entry, confirm)
            if _fits_shape(step, faults) and found.setdefault(step.key, step) is not step:
                faults.drop(step, _listed_twice("/name", entry["name"]))
        kind.load(actor, list(found.values()))
        steps += found.values()
    if _chooses_members(actor):
        _check_names(steps, faults)
    _check_room(steps, faults)
    _check_reach(steps, faults)
    return steps


def _check_outline(given: dict[str, Any]) -> None:
    outline = dict(given)
    for kind in _KINDS:
        if isinstance(listed := given.get(kind.section), list):
            outline[kind.section] = [{"name": ""} if isinstance(each, dict) else each for each in listed]
    try:
        codec.convert(outline, Definitions)
        codec.dumps(given)
    except Problem as problem:
        raise problem.under("definitions") from None


def _fits_shape(step: Step, faults: Faults) -> bool:
    while True:
        try:
            if len(step.wanted) > _MOST_SETTINGS:
                raise Invalid(_("This has more than %(limit)d settings.") % {"limit": _MOST_SETTINGS})
            codec.convert(step.wanted, step.shape)
            require_unique_parts(step.wanted)
            cleaned("name", text.clean_name, step.wanted["name"])
        except Problem as problem:
            if not faults.drop(step, problem):
                return False
        else:
            return True


def require_unique_parts(entry: Entry) -> None:
    for part in entries.PARTS:
        seen = set()
        for position, each in enumerate(entry.get(part, ())):
            if isinstance(each, dict):
                if entries.key(each["name"]) in seen:
                    raise _listed_twice(pointer(part, position, "name"), each["name"])
                seen.add(entries.key(each["name"]))


def _listed_twice(place: str, name: str) -> Invalid:
    return Invalid.at(place, _("“%(name)s” is listed twice.") % {"name": text.shortened(name, 300)})


def _chooses_members(actor: Actor) -> bool:
    """Anyone else is refused for want of the right, and must not learn which names exist."""
    return (
        moving.may_create(actor) or actor.may(Permission.MANAGE_ACCOUNTS) or authorization.owned_queues(actor).exists()
    )


def _check_names(steps: Sequence[Step], faults: Faults) -> None:
    """Saving would stop at the first account or role that is unknown."""
    lists = [
        (step, path, names, Role if path[-1] == "roles" else Account) for step in steps for path, names in step.named()
    ]
    known: dict[Any, set[str]] = {Account: set(), Role: {each.key for each in steps if isinstance(each, RoleStep)}}
    for model, keys in known.items():
        named = {text.caseless(name) for _step, _path, names, of in lists if of is model for name in names}
        for some in in_parts(named, 500):
            keys.update(model.objects.filter(name_key__in=some).values_list("name_key", flat=True))
    for step, path, names, model in lists:
        if errors := [
            FieldError(pointer(*path, position), members.unknown(model, name))
            for position, name in enumerate(names)
            if text.caseless(name) not in known[model]
        ]:
            faults.drop(step, Invalid(errors[0].detail, errors=errors))


def _check_room(steps: Sequence[Step], faults: Faults) -> None:
    for section, model, most, refusal in (
        ("roles", Role, limits.ROLES, _("There can be at most %(limit)d roles.")),
        ("calendars", Calendar, limits.CALENDARS, _("There can be at most %(limit)d calendars.")),
        ("folders", Folder, limits.FOLDERS, _("There can be at most %(limit)d folders.")),
    ):
        new = sum(each.section == section and each.before is None for each in steps)
        if new and model.objects.count() + new > most:
            faults.add(Conflict(refusal % {"limit": most}), section)


def _check_reach(steps: Sequence[Step], faults: Faults) -> None:
    """Against the folders that the queues will be in."""
    if not (with_secrets := [each for each in steps if isinstance(each, FolderStep) and each.wanted.get("secrets")]):
        return
    visible = authorization.visible_queues(with_secrets[0].actor)
    folder_of = dict(visible.values_list("name_key", "folder__name_key"))
    for step in steps:
        if isinstance(step, QueueStep) and "folder" in step.wanted:
            folder_of[step.key] = entries.key(step.wanted["folder"] or "")
    for step in with_secrets:
        refusal = _("This folder has no queue named “%(name)s”.")
        if errors := [
            FieldError(pointer("secrets", at, "queues", position), refusal % {"name": text.shortened(name, 300)})
            for at, secret in enumerate(step.wanted["secrets"])
            for position, name in enumerate(secret.get("queues", ()))
            if folder_of.get(text.caseless(name)) != step.key
        ]:
            faults.drop(step, Invalid(errors[0].detail, errors=errors))


def against_items(step: QueueStep, faults: Faults) -> list[Confirmation]:
    """The checks that read many items. Returns the changes that need confirming."""
    found = authorization.owned_queues(step.actor).filter(name_key=step.key)
    if step.before is None or (queue := found.first()) is None:
        return []
    settings = codec.convert(settings_in(step.differing(step.before)), Settings)
    with faults.of(step):
        queue_settings.check_items(queue.id, settings)
    return [Confirmation(c.kind, queue.name, c.setting, c.detail) for c in confirmations.needed(queue, settings)]
