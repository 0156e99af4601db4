"""A queue's settings as they come in. What is left out stays as it is. The model has their ranges."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, defstruct, to_builtins

from queues.common import limits
from queues.common.codec import Input
from queues.domain.structure import Field, SortField
from queues.domain.time.working_hours import Window
from queues.models import Grant, PoolMember, Queue
from queues.models.queue_settings import SETTINGS
from queues.models.setting import Setting
from queues.operations.schedules.schedule_shapes import NewSchedule

Names = Annotated[list[str], Meta(max_length=10_000)]
SecretNames = Annotated[
    list[str],
    Meta(max_length=limits.SECRETS, description="Those that are missing are added with no value. None is removed."),
]
Schedules = Annotated[
    list[NewSchedule],
    Meta(max_length=limits.SCHEDULES, description="Matched by name. Those that are not listed are deleted."),
]


class Members(Input, kw_only=True):
    accounts: Names | UnsetType = UNSET
    roles: Names | UnsetType = UNSET


class Approval(Input, kw_only=True):
    when: (
        Annotated[
            str, Meta(max_length=limits.DATA_FILTER_LENGTH, description="A data filter. Empty matches every item.")
        ]
        | UnsetType
    ) = UNSET
    approvers: Members | UnsetType = UNSET


class GivenField(Field, kw_only=True):
    sensitive: Annotated[bool, Meta(description="False unmarks, but not in a definition.")] | UnsetType = UNSET  # type: ignore[assignment]


_TYPES = {"IntegerField": int, "BooleanField": bool, "CharField": str, "TextField": str}


def _annotation(setting: Setting) -> Any:
    field = setting.field
    kind: Any = Literal[tuple(dict(field.choices))] if field.choices else _TYPES[field.get_internal_type()]
    if setting.api_help:
        kind = Annotated[kind, Meta(description=setting.api_help)]
    return kind | UnsetType | None if field.null else kind | UnsetType


_PLAIN = [
    (name, _annotation(each), UNSET) for name, each in SETTINGS.items() if each.field.get_internal_type() in _TYPES
]

if TYPE_CHECKING:
    _PlainSettings = Input
else:
    _PlainSettings = defstruct("PlainSettings", _PLAIN, bases=(Input,), kw_only=True)


class Settings(_PlainSettings, kw_only=True):
    fields: Annotated[list[GivenField], Meta(max_length=limits.FIELDS)] | UnsetType = UNSET
    sort_fields: Annotated[list[SortField], Meta(max_length=limits.SORT_FIELDS)] | UnsetType = UNSET
    working_hours: Annotated[list[Window], Meta(max_length=limits.WORKING_PERIODS)] | UnsetType = UNSET
    folder: Annotated[str, Meta(description="A folder's name. Its members count too.")] | UnsetType | None = UNSET
    calendar: Annotated[str, Meta(description="A calendar's name.")] | UnsetType | None = UNSET
    next_queue: str | UnsetType | None = UNSET
    approval: Approval | UnsetType | None = UNSET
    pass_on: Annotated[list[Literal["deadline", "priority", "tags"]], Meta(max_length=3)] | UnsetType = UNSET
    secrets: SecretNames | UnsetType = UNSET
    schedules: Schedules | UnsetType = UNSET
    owners: Members | UnsetType = UNSET
    participants: Members | UnsetType = UNSET
    consumers: Members | UnsetType = UNSET
    viewers: Members | UnsetType = UNSET
    business_exceptions_to: (
        Annotated[Members, Meta(description="The people who are offered business exceptions.")] | UnsetType
    ) = UNSET


class NewQueue(Settings, kw_only=True):
    name: str
    draft: bool = False
    structure_from: Annotated[str, Meta(description="A queue whose fields and sort fields to reuse.")] | None = None


# The settings that are lists of accounts and roles.
LISTS = (*Grant.Kind.values, PoolMember.SETTING)
# The settings that are plain columns of the queue, under the same names.
_RELATED = ("folder", "calendar", "next_queue", "approval", "secrets", "schedules", *LISTS)
COLUMNS = [name for name in Settings.__struct_fields__ if name not in _RELATED]


def with_columns(queue: Queue, settings: Settings) -> Queue:
    for name in COLUMNS:
        value = getattr(settings, name)
        if value is not UNSET:
            setattr(queue, name, value if isinstance(value, str) else to_builtins(value))
    return queue
