"""What is left for a person to do or know once definitions are applied."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from queues.access import authorization, folders
from queues.access.authorization import Actor
from queues.models import Secret
from queues.operations.definitions import entries
from queues.operations.definitions.shapes import DefinitionChange
from queues.operations.definitions.steps import Step


def on(actor: Actor, steps: Sequence[Step], changes: Sequence[DefinitionChange]) -> list[str]:
    with_values = Secret.current().exclude(value="")
    are_set = {
        (kind, *names)
        for kind, scopes in (("queue", authorization.visible_queues(actor)), ("folder", folders.owned(actor)))
        for names in with_values.filter(**{f"{kind}__in": scopes}).values_list(f"{kind}__name_key", "name_key")
    }
    notes = [note for step in steps for note in _on_step(step, are_set)]
    signed = _("The webhook “%(name)s” of “%(parent)s” has a new signing secret. Replace it there to get one to use.")
    return notes + [
        signed % {"name": each.name, "parent": each.parent.name}
        for each in changes
        if (each.action, each.kind) == ("create", "webhook") and each.parent
    ]


def _on_step(step: Step, are_set: set[tuple[str, ...]]) -> Iterator[str]:
    after = step.after or {}
    for key, secret in entries.by_name(after.get("secrets", ())).items():
        if (step.kind, step.key, key) not in are_set:
            names = {"name": secret["name"], "parent": after["name"]}
            yield _("The secret “%(name)s” of “%(parent)s” has no value yet.") % names
    if after.get("draft") and not step.wanted.get("draft"):
        yield _("“%(name)s” is a draft, and stays one until an owner publishes it.") % after
    if step.before is None and "owners" not in step.wanted and after.get("owners", {}).get("accounts"):
        yield _("The definition of “%(name)s” names no owners, so you become its owner.") % after
    unmarked = {each["name"].strip() for each in step.wanted.get("fields", ()) if "sensitive" not in each}
    for field in after.get("fields", ()):
        if field.get("sensitive") and field["name"] in unmarked:
            names = {"name": field["name"], "parent": after["name"]}
            yield _("The field “%(name)s” of “%(parent)s” stays sensitive. Only “sensitive: false” unmarks it.") % names
