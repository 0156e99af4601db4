"""What a queue's settings must satisfy."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from queues.common import text
from queues.common.errors import FieldError, Invalid, Problem, pointer
from queues.domain.masks import masking
from queues.domain.time import working_hours
from queues.models import Queue
from queues.operations.queues import sensitive_fields

_RELATIONS = ("calendar", "next_queue", "folder")


def clean(queue: Queue) -> None:
    """Tidy the names in place, and refuse the settings with every fault that can be found."""
    errors: list[FieldError] = []

    def tidy(value: str, *path: str | int) -> str:
        try:
            return text.clean_name(value) if path == ("name",) else _field_name(value)
        except Problem as problem:
            errors.extend(problem.under(*path).errors)
            return value

    queue.name = tidy(queue.name, "name")
    queue.description = text.storable(queue.description)
    queue.key_field = tidy(queue.key_field, "key_field") if queue.key_field.strip() else ""
    for setting in ("fields", "sort_fields"):
        seen = set()
        for position, field in enumerate(getattr(queue, setting)):
            field["name"] = tidy(field["name"], setting, position, "name")
            if text.caseless(field["name"]) in seen:
                errors.append(FieldError(pointer(setting, position, "name"), _("This field is listed twice.")))
            seen.add(text.caseless(field["name"]))
    queue.pass_on = [part for part in Queue.PassOn.values if part in queue.pass_on]
    sensitive_fields.keep_marks(queue)
    try:
        queue.clean_fields(
            exclude=["name", "key_field", "revision", "name_key", "former_sensitive_fields", *_RELATIONS]
        )
    except ValidationError as invalid:
        errors += [
            FieldError(pointer(name), detail) for name, details in invalid.message_dict.items() for detail in details
        ]
    errors += _conflicts(queue)
    if errors:
        raise Invalid(errors[0].detail, errors=errors)


def _field_name(name: str) -> str:
    # Not normalised: it has to equal the name in the items' data, character for character.
    text.clean_label(name)
    return name.strip()


def _conflicts(queue: Queue) -> list[FieldError]:
    types = {field["name"]: field["type"] for field in queue.fields}
    errors = [
        FieldError(pointer("sort_fields", position, "name"), _("A sort field must be in the work item structure."))
        for position, sort in enumerate(queue.sort_fields)
        if sort["name"] not in types
    ]
    stored_plain = set(map(masking.folded, [queue.key_field, *(sort["name"] for sort in queue.sort_fields)]))
    errors += [
        FieldError(pointer("fields", position, "sensitive"), _("A key field or sort field cannot be sensitive."))
        for position, field in enumerate(queue.fields)
        if field["sensitive"] and masking.folded(field["name"]) in stored_plain
    ]
    still = _("“%(name)s” is still sensitive, so it cannot be a key field or sort field. Unmark it first.")
    errors += [
        FieldError("/key_field", still % {"name": name})
        for name in queue.former_sensitive_fields
        if masking.folded(name) in stored_plain
    ]
    if types.get(queue.key_field) == "boolean":
        errors.append(FieldError("/key_field", _("A yes-or-no field cannot be the key field.")))
    if queue.unique_keys != Queue.UniqueKeys.OFF and not queue.key_field:
        errors.append(FieldError("/unique_keys", _("Unique keys need a key field.")))
    if queue.lease_ceiling_seconds and queue.lease_ceiling_seconds < queue.lease_seconds:
        errors.append(FieldError("/lease_ceiling_seconds", _("This cannot be shorter than one lease.")))
    if queue.calendar and not working_hours.opens_weekly(queue.windows, queue.calendar.weekdays):
        errors.append(FieldError("/calendar", _("The working hours fall on none of this calendar's weekdays.")))
    return errors
