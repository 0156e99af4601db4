"""Definitions as they go out and come in, and what applying them answers. What is left out stays as it is."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from queues.common import limits
from queues.common.codec import Input
from queues.operations.calendars import NewCalendar
from queues.operations.folders import NewFolder
from queues.operations.notifications.subscriptions import Events, Recipients
from queues.operations.queues import confirmations
from queues.operations.queues.queue_shapes import Names, Settings
from queues.operations.saved_views import Layout
from queues.operations.secrets.changing import QueueNames

FORMAT = 1

_Url = Annotated[str, Meta(description="Never exported. A new one needs it.")]
_Matched = Meta(description="Matched by name. Those that are not listed are deleted.")


class WebhookDefinition(Input, kw_only=True):
    name: str
    events: Events | UnsetType = UNSET
    url: _Url | UnsetType = UNSET


class AlertDefinition(WebhookDefinition, kw_only=True):
    kind: Literal["email", "slack", "teams"]
    recipients: Recipients | UnsetType = UNSET


class ViewDefinition(Layout, kw_only=True):
    name: str


class SecretDefinition(Input, kw_only=True):
    name: str
    queues: QueueNames | UnsetType = UNSET


_Alerts = Annotated[list[AlertDefinition], Meta(max_length=limits.SUBSCRIPTIONS), _Matched]
_Webhooks = Annotated[list[WebhookDefinition], Meta(max_length=limits.SUBSCRIPTIONS), _Matched]


class QueueFile(Settings, kw_only=True):
    """One queue's definition, which need not have a name."""

    draft: Annotated[bool, Meta(description="Counts only for a new queue.")] | UnsetType = UNSET
    alerts: _Alerts | UnsetType = UNSET
    webhooks: _Webhooks | UnsetType = UNSET
    views: Annotated[list[ViewDefinition], Meta(max_length=limits.DEFINED_VIEWS), _Matched] | UnsetType = UNSET


class QueueDefinition(QueueFile, kw_only=True):
    name: str


class FolderDefinition(NewFolder, kw_only=True):
    alerts: _Alerts | UnsetType = UNSET
    webhooks: _Webhooks | UnsetType = UNSET
    secrets: Annotated[list[SecretDefinition], Meta(max_length=limits.SECRETS)] | UnsetType = UNSET


class RoleDefinition(Input, kw_only=True):
    name: str
    permissions: Annotated[list[str], Meta(max_length=100)] | UnsetType = UNSET
    members: Annotated[Names, Meta(description="But for those whom single sign-on adds.")] | UnsetType = UNSET


class Definitions(Input, kw_only=True):
    format: Literal[1] = 1
    roles: Annotated[list[RoleDefinition], Meta(max_length=limits.ROLES)] = []
    calendars: Annotated[list[NewCalendar], Meta(max_length=limits.CALENDARS)] = []
    folders: Annotated[list[FolderDefinition], Meta(max_length=limits.FOLDERS)] = []
    queues: Annotated[list[QueueDefinition], Meta(max_length=limits.DEFINED_QUEUES)] = []
    left_out: Annotated[list[str], Meta(description="What the export lacks, in sentences. Applying ignores it.")] = []
    complete: Annotated[list[str], Meta(description="The parts of which you may see all. Applying ignores it.")] = []


class ApplyDefinitions(Input, kw_only=True):
    definitions: Definitions
    dry_run: bool = False
    confirm: Annotated[list[confirmations.Kind], Meta(max_length=10)] = []


class ChangedSetting(Struct):
    setting: str
    before: Any
    after: Any


class ChangeParent(Struct):
    kind: str
    name: str


class DefinitionChange(Struct):
    action: Literal["create", "change", "delete"]
    kind: Annotated[str, Meta(description="role, calendar, folder, queue, schedule, alert, webhook, view or secret.")]
    name: str
    parent: ChangeParent | None
    settings: list[ChangedSetting]


class Confirmation(Struct):
    kind: confirmations.Kind
    name: Annotated[str, Meta(description="The queue's.")]
    setting: str
    detail: str


class Applied(Struct):
    changes: list[DefinitionChange]
    confirmations: Annotated[list[Confirmation], Meta(description="The changes that need `confirm`, given or not.")]
    notes: list[str]
