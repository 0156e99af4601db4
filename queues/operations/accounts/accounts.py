"""People and bots."""

from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _
from msgspec import UNSET

from queues.access import folders
from queues.access.authorization import Actor
from queues.common import limits, text
from queues.common.errors import Conflict, Forbidden, Invalid, NotFound, pointer
from queues.models import Account, AuditEvent, Authenticator, Permission, ReportEmail, Role, SignInFailure
from queues.operations.accounts import leavers, passwords
from queues.operations.accounts.account_shapes import AccountChange, ListChange, PersonChange
from queues.operations.accounts.administration import (
    account_change,
    admin_change,
    cleaned,
    record_change,
    refuse_roles_for_folder_bot,
    removal_from_queues,
    require_manager,
    require_person,
    site_locked,
)
from queues.operations.accounts.roles import decided_by_hand, move_members, roles_named


def create_admin(name: str, password: str) -> Account:
    """For the command line, where whoever can reach the database is trusted."""
    admin = new_person(name, password)
    with site_locked():
        return add(None, admin, [Role.ADMIN])


def create_person(
    actor: Actor, name: str, password: str | None, roles: Sequence[str] = (), *, email: str = ""
) -> Account:
    """With no password, the person chooses one through a reset link."""
    actor.require(Permission.MANAGE_ACCOUNTS)
    if password is not None:
        require_person(actor)
    person = new_person(name, password, email)
    with admin_change(actor):
        return add(actor.id, person, roles)


def create_bot(actor: Actor, name: str, roles: Sequence[str] = (), *, folder_id: int | None = None) -> Account:
    bot = Account(kind=Account.Kind.BOT, folder_id=folder_id)
    with account_change(actor, bot):
        if folder_id and folders.by_id(actor, folder_id).read().bots.count() >= limits.BOTS_PER_FOLDER:
            detail = _("A folder can have at most %(limit)d bots. Remove one first.")
            raise Conflict(detail % {"limit": limits.BOTS_PER_FOLDER}, code="limit_reached")
        bot.name = cleaned("name", text.clean_name, name)
        bot.set_unusable_password()
        return add(actor.id, bot, roles)


def managed_bot(actor: Actor, bot_id: int) -> Account:
    """Whether any other bot exists is told only to those who manage accounts."""
    bot = Account.objects.filter(id=bot_id, kind=Account.Kind.BOT, removed_at=None).first()
    require_manager(actor, bot or Account())
    return _found(bot)


def new_person(name: str, password: str | None, email: str = "") -> Account:
    """A checked person who is not saved yet."""
    person = Account(name=cleaned("name", text.clean_name, name), email=clean_email(email))
    if password is None:
        person.set_unusable_password()
    else:
        person.password = passwords.hashed(password, person)
    return person


def add(actor_id: int | None, account: Account, roles: Sequence[str]) -> Account:
    """Save a new account. The caller has checked the right to, and is inside `site_locked`."""
    chosen = roles_named(roles)
    refuse_roles_for_folder_bot(account, chosen, "/roles")
    _require_free_name(account)
    account.save()
    account.roles.add(Role.objects.get(name=Role.BASIC), *chosen)
    AuditEvent.record(
        actor_id, "account.created", account.name, folder_id=account.folder_id, after=_audit_values(account)
    )
    return account


def update(
    actor: Actor,
    account: Account,
    *,
    name: str | None = None,
    email: str | None = None,
    roles: Sequence[str] | None = None,
) -> Account:
    with admin_change(actor):
        account = current(account.id)
        chosen = None if roles is None else set(roles_named(roles))
        _update(actor, account, name, email, chosen)
    return account


def change(actor: Actor, account: Account, wanted: AccountChange) -> Account:
    """All or nothing. Unlike in `update`, roles from sign-in groups go only if they are named for removal."""
    name = None if wanted.name is UNSET else wanted.name
    email = wanted.email if isinstance(wanted, PersonChange) and wanted.email is not UNSET else None
    with admin_change(actor):
        account = current(account.id)
        names, field = ListChange("roles", wanted.roles, wanted.add_roles, wanted.remove_roles).wanted()
        given, taken = set(roles_named(names, field)), set(roles_named(wanted.remove_roles, "remove_roles"))
        refuse_roles_for_folder_bot(account, given, pointer(field))
        from_groups = set(account.roles_from_groups_alone)
        kept = set(account.roles.all()) if wanted.roles is UNSET else from_groups
        _update(actor, account, name, email, (kept | given) - taken)
        for role in given & from_groups:
            move_members(actor, role, [account], [])
        if wanted.active is not UNSET:
            _set_active(actor, account, wanted.active)
    if wanted.active is False:
        leavers.release_work()
    return account


def _update(actor: Actor, account: Account, name: str | None, email: str | None, roles: set[Role] | None) -> None:
    before = _audit_values(account)
    if name is not None:
        account.name = cleaned("name", text.clean_name, name)
        _require_free_name(account)
    if email is not None and clean_email(email) != account.email:
        # Reset links go there.
        require_person(actor)
        account.email = clean_email(email)
    if roles is not None:
        refuse_roles_for_folder_bot(account, roles, "/roles")
        decided_by_hand(account, roles ^ set(account.roles.all()))
        account.roles.set(roles)
    account.save(update_fields=["name", "name_key", "email"])
    record_change(actor, "account.changed", account.name, before, _audit_values(account), folder_id=account.folder_id)


def set_password(actor: Actor, account: Account, password: str) -> Account:
    """A manager replaces a person's password, which ends that person's sessions."""
    actor.require(Permission.MANAGE_ACCOUNTS)
    require_password_manager(actor, account)
    digest = passwords.hashed(password, account)
    with admin_change(actor):
        account = current(account.id)
        replace_password(account, digest)
        AuditEvent.record(actor.id, "account.password_set", account.name)
    return account


def require_password_manager(actor: Actor, account: Account) -> None:
    """One's own password changes only with the current one."""
    require_person(actor)
    require_password_account(account)
    if account.id == actor.id:
        raise Conflict(_("Change your own password under My account."), code="own_account")


def require_password_account(account: Account) -> None:
    if account.kind == Account.Kind.BOT:
        raise Conflict(_("A bot has tokens, and no password."))
    if account.has_sign_on:
        raise Conflict(_("This person uses single sign-on, and has no password here."), code="sign_on_account")


def replace_password(person: Account, digest: str) -> None:
    """The caller has checked the right to, and is inside `site_locked`."""
    person.password = digest
    person.save(update_fields=["password"])
    SignInFailure.objects.filter(name=SignInFailure.digest_of(person.name)).delete()


def set_active(actor: Actor, account: Account, active: bool) -> None:
    with admin_change(actor):
        _set_active(actor, current(account.id), active)
    leavers.release_work()


def _set_active(actor: Actor, account: Account, active: bool) -> None:
    if account.shut_out and active:
        raise Conflict(_("None of this person's groups is mapped to a role."), code="no_mapped_group")
    if account.is_active == active and not account.shut_out:
        return
    account.is_active, account.shut_out = active, False
    account.session_epoch += 1
    account.save(update_fields=["is_active", "shut_out", "session_epoch"])
    action = "account.activated" if active else "account.deactivated"
    record_change(actor, action, account.name, {"active": not active}, {"active": active}, folder_id=account.folder_id)


def remove(actor: Actor, account: Account) -> None:
    """Only the name stays, for history."""
    with account_change(actor, account):
        account = current(account.id)
        AuditEvent.record(
            actor.id, "account.removed", account.name, folder_id=account.folder_id, before=_audit_values(account)
        )
        with removal_from_queues(actor, account):
            account.is_active, account.removed_at, account.email = False, timezone.now(), ""
            account.folder = None
            account.set_unusable_password()
            account.save()
            account.roles.clear()
        account.tokens.all().delete()
        Authenticator.objects.filter(account=account).delete()
        ReportEmail.objects.filter(owner=account).delete()
    leavers.release_work()


def current(account_id: int) -> Account:
    return _found(Account.objects.filter(id=account_id, removed_at=None).first())


def person_named(name: str) -> Account:
    return _found(Account.objects.filter(name_key=text.caseless(name), kind=Account.Kind.PERSON).first())


def _found(account: Account | None) -> Account:
    if account is None:
        raise NotFound(_("The account was not found."), code="account_not_found")
    return account


def unchanged(person: Account) -> Account:
    """The person as they are now, unless their sessions have been ended since they were read."""
    now = current(person.id)
    if now.get_session_auth_hash() != person.get_session_auth_hash():
        raise Forbidden(_("Your session has ended. Sign in again."))
    return now


def _require_free_name(account: Account) -> None:
    if Account.objects.filter(name_key=text.caseless(account.name)).exclude(id=account.id).exists():
        detail = _("A person or bot is already named “%(name)s”.") % {"name": account.name}
        raise Conflict.at("/name", detail, code="name_taken")


def clean_email(email: str) -> str:
    try:
        return Account._meta.get_field("email").clean(email.strip(), None)
    except ValidationError as error:
        raise Invalid.at("/email", error.messages[0]) from None


def _audit_values(account: Account) -> dict[str, Any]:
    return {
        "name": account.name,
        "kind": str(account.kind),
        "email": account.email,
        "roles": sorted(account.roles.values_list("name", flat=True)),
    }
