"""Roles, their permissions and their members."""

from collections.abc import Collection, Sequence
from typing import Any

from django.utils.translation import gettext as _
from msgspec import UNSET, Struct

from queues import db
from queues.access import role_members
from queues.access.authorization import Actor
from queues.common import clock, codec, limits, text
from queues.common.chunks import in_parts
from queues.common.errors import Conflict, Invalid, NotFound, pointer
from queues.models import Account, AuditEvent, Identity, Permission, Role
from queues.operations.accounts.account_shapes import ListChange, RoleChange
from queues.operations.accounts.administration import (
    admin_change,
    cleaned,
    record_change,
    refuse_roles_for_folder_bot,
    removal_from_queues,
)


class _Event(Struct, gc=False):
    at: int
    account_id: int
    action: str
    subject: str
    before: str | None
    after: str | None


_EMPTY = [field.attname for field in AuditEvent._meta.concrete_fields if field.attname not in _Event.__struct_fields__]
_ADD_EVENTS = db.Insert(AuditEvent, omit=_EMPTY)


def create(actor: Actor, name: str, permissions: Sequence[str] = (), members: Sequence[str] = ()) -> Role:
    with admin_change(actor):
        if Role.objects.count() >= limits.ROLES:
            detail = _("There can be at most %(limit)d roles.") % {"limit": limits.ROLES}
            raise Conflict(detail, code="limit_reached")
        role = _save(Role(), name, permissions)
        AuditEvent.record(actor.id, "role.created", role.name, after=_audit_values(role))
        _change_members(actor, role, ListChange("members", members))
    return role


def update(actor: Actor, role: Role, name: str, permissions: Sequence[str]) -> Role:
    return change(actor, role, RoleChange(name=name, permissions=list(permissions)))


def change(actor: Actor, role: Role, wanted: RoleChange) -> Role:
    """All or nothing, and judged by its outcome: one admin can take another's place in one change."""
    with admin_change(actor):
        role = current(role.id)
        before = _audit_values(role)
        name = role.name if wanted.name is UNSET else wanted.name
        permissions = before["permissions"] if wanted.permissions is UNSET else wanted.permissions
        if name != role.name or set(permissions) != set(before["permissions"]):
            role = _save(changeable(role.id), name, permissions)
            record_change(actor, "role.changed", role.name, before, _audit_values(role))
        _change_members(actor, role, ListChange("members", wanted.members, wanted.add_members, wanted.remove_members))
    return role


def delete(actor: Actor, role: Role) -> None:
    with admin_change(actor):
        role = changeable(role.id)
        if role.group_mappings.exists():
            raise Conflict(_("A group is mapped to this role. Remove that under Sign-in first."), code="role_mapped")
        members = sorted(role.accounts.values_list("name", flat=True))
        AuditEvent.record(actor.id, "role.deleted", role.name, before=_audit_values(role) | {"members": members})
        with removal_from_queues(actor, role):
            role.delete()


def add_member(actor: Actor, role: Role, name: str) -> Account:
    with admin_change(actor):
        role = current(role.id)
        account = _member(role, Account.objects.filter(name_key=text.caseless(name)).first(), name, "/name")
        move_members(actor, role, [account], [])
    return account


def remove_member(actor: Actor, role: Role, account: Account) -> None:
    with admin_change(actor):
        move_members(actor, current(role.id), [], [account])


def _change_members(actor: Actor, role: Role, members: ListChange) -> None:
    joining = _accounts_named(*members.wanted(), joining=role)
    if members.whole is UNSET:
        leaving = _accounts_named(members.remove, "remove_members")
    else:
        by_hand = role_members.memberships().filter(role=role, from_groups=False).values("account")
        leaving = set(Account.objects.filter(id__in=by_hand)) - joining
    move_members(actor, role, joining, leaving)


def _accounts_named(names: Sequence[str], field: str, *, joining: Role | None = None) -> set[Account]:
    found = Account.objects.in_bulk([text.caseless(name) for name in names], field_name="name_key")
    return {
        _member(joining, found.get(text.caseless(name)), name, pointer(field, index))
        for index, name in enumerate(names)
    }


def _member(joining: Role | None, account: Account | None, name: str, at: str) -> Account:
    if account is None:
        raise Invalid.at(at, _("No person or bot is named “%(name)s”.") % {"name": text.shortened(name, 300)})
    refuse_roles_for_folder_bot(account, [joining] if joining else [], at)
    return account


def move_members(actor: Actor, role: Role, joining: Collection[Account], leaving: Collection[Account]) -> None:
    """Inside `admin_change`. Someone who joins, and had the role from their groups, now keeps it whatever those are."""
    if not joining and not leaving:
        return
    from_groups = dict(role_members.memberships().filter(role=role).values_list("account", "from_groups"))
    added = sorted((account for account in joining if from_groups.get(account.id, True)), key=str)
    removed = sorted((account for account in leaving if account.id in from_groups), key=str)
    for some in in_parts(added, limits.LIST_ITEMS):
        role.accounts.add(*some)
    for some in in_parts(removed, limits.LIST_ITEMS):
        role.accounts.remove(*some)
    for some in in_parts(added + removed, limits.LIST_ITEMS):
        Identity.given_roles.through.objects.filter(identity__account__in=some, role=role).delete()
    events = [_event(actor, role, account, has_joined=True) for account in added]
    events += [_event(actor, role, account, has_joined=False) for account in removed]
    # Every other change to accounts waits meanwhile, so the events are written together.
    db.write([(_ADD_EVENTS, events)])


def _event(actor: Actor, role: Role, account: Account, *, has_joined: bool) -> _Event:
    member = codec.dumps({"member": account.name})
    action, before, after = ("role.member_added", None, member) if has_joined else ("role.member_removed", member, None)
    return _Event(clock.now(), actor.id, action, role.name, before, after)


def decided_by_hand(account: Account, changed: Collection[Role]) -> None:
    Identity.given_roles.through.objects.filter(identity__account=account, role__in=changed).delete()


def current(role_id: int) -> Role:
    return _found(Role.objects.filter(id=role_id).first())


def named(name: str) -> Role:
    return _found(Role.objects.filter(name_key=text.caseless(name)).first())


def _found(role: Role | None) -> Role:
    if role is None:
        raise NotFound(_("The role was not found."), code="role_not_found")
    return role


def roles_named(names: Sequence[str], field: str = "roles") -> list[Role]:
    if len(names) > limits.ROLES:
        raise Invalid.at(pointer(field), _("There can be at most %(limit)d roles.") % {"limit": limits.ROLES})
    keys = [text.caseless(name) for name in names]
    found = Role.objects.in_bulk(keys, field_name="name_key")
    for index, key in enumerate(keys):
        if key not in found:
            detail = _("No role is named “%(name)s”.") % {"name": text.shortened(names[index], 300)}
            raise Invalid.at(pointer(field, index), detail)
    return list(found.values())


def changeable(role_id: int) -> Role:
    role = current(role_id)
    if role.built_in:
        raise Conflict(_("A built-in role cannot be changed or deleted."), code="built_in_role")
    return role


def _save(role: Role, name: str, permissions: Sequence[str]) -> Role:
    role.name = cleaned("name", text.clean_name, name)
    if Role.objects.filter(name_key=text.caseless(role.name)).exclude(id=role.id).exists():
        detail = _("A role is already named “%(name)s”.") % {"name": role.name}
        raise Conflict.at("/name", detail, code="name_taken")
    for index, permission in enumerate(permissions):
        if permission not in Permission.values:
            raise Invalid.at(pointer("permissions", index), _("There is no such permission."))
    role.permissions = " ".join(known for known in Permission.values if known in permissions)
    role.save()
    return role


def _audit_values(role: Role) -> dict[str, Any]:
    return {"name": role.name, "permissions": role.permissions.split()}
