"""What a caller may send about a role or an account. In a change, whatever is left out stays."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from django.utils.translation import gettext as _
from msgspec import UNSET, Meta, UnsetType

from queues.common import limits, text
from queues.common.codec import Input
from queues.common.errors import Invalid, pointer
from queues.models import Permission

Permissions = Annotated[
    list[str], Meta(max_length=limits.LIST_ITEMS, description=f"Of {', '.join(Permission.values)}.")
]
MemberNames = Annotated[list[str], Meta(max_length=limits.ROLE_MEMBERS_NAMED)]
RoleNames = Annotated[list[str], Meta(max_length=limits.ROLES)]
_WHOLE_LIST = Meta(description="Replaces the list. What sign-in groups alone have given stays.")


class NewRole(Input, kw_only=True):
    name: str
    permissions: Permissions = []
    members: MemberNames = []


class RoleChange(Input, kw_only=True):
    name: str | UnsetType = UNSET
    permissions: Permissions | UnsetType = UNSET
    members: Annotated[MemberNames, _WHOLE_LIST] | UnsetType = UNSET
    add_members: MemberNames = []
    remove_members: MemberNames = []


class AccountChange(Input, kw_only=True):
    name: str | UnsetType = UNSET
    active: bool | UnsetType = UNSET
    roles: Annotated[RoleNames, _WHOLE_LIST] | UnsetType = UNSET
    add_roles: RoleNames = []
    remove_roles: RoleNames = []


class PersonChange(AccountChange, kw_only=True):
    email: str | UnsetType = UNSET


class ListChange(NamedTuple):
    """The fields `FIELD`, `add_FIELD` and `remove_FIELD` of a change."""

    field: str
    whole: Sequence[str] | UnsetType
    add: Sequence[str] = ()
    remove: Sequence[str] = ()

    def wanted(self) -> tuple[Sequence[str], str]:
        """The names that are to be on the list, and the field that gave them."""
        if self.whole is not UNSET and (self.add or self.remove):
            detail = _("Send either the whole list, or names to add and remove.")
            raise Invalid.at(pointer(self.field), detail)
        added = {text.caseless(name) for name in self.add}
        for index, name in enumerate(self.remove):
            if text.caseless(name) in added:
                raise Invalid.at(pointer(f"remove_{self.field}", index), _("This name is also among those to add."))
        return (self.add, f"add_{self.field}") if self.whole is UNSET else (self.whole, self.field)
