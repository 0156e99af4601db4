"""The pages are reached only by a person who has signed in. These checks keep a token from being a way round that."""

from django.utils.translation import gettext as _

from queues.access.authorization import Actor
from queues.common.errors import Forbidden
from queues.models import Account, Permission
from queues.operations.accounts import accounts
from queues.operations.auth import two_step


def require_manager(actor: Actor) -> None:
    actor.require(Permission.MANAGE_ACCOUNTS)
    require_own_token(actor)


def manager_refusal(actor: Actor) -> str | None:
    """Why `require_manager` refuses, for a call that then goes on without the accounts and roles."""
    try:
        require_manager(actor)
    except Forbidden as refusal:
        return refusal.detail
    return None


def require_own_token(actor: Actor) -> None:
    """For any call on accounts: not a run's token, nor that of a person whom the pages would not let in yet."""
    if actor.run:
        # An account or a role that it made would outlive the run.
        raise Forbidden(_("A run's token cannot manage accounts or roles."), code="run_token")
    caller = accounts.current(actor.id)
    if caller.kind == Account.Kind.PERSON and two_step.needs_setup(caller):
        raise Forbidden(_("Sign in and set up two-step sign-in first."), code="two_step_required")
