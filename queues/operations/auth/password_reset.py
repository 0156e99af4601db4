"""One-time links that set a new password. A link signs nobody in, so it is no way round the second step."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from queues.access.authorization import Actor
from queues.common import limits
from queues.common.errors import Conflict, NotFound
from queues.models import Account, AuditEvent
from queues.operations.accounts import accounts, passwords
from queues.operations.accounts.administration import admin_change, site_locked
from queues.operations.auth import sign_in
from queues.operations.mail import transport

# Mail goes out after the reply, whose delay would otherwise tell which addresses have an account.
mailer = ThreadPoolExecutor(max_workers=1, thread_name_prefix="reset-mail")


class _Links(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}.{user.session_epoch}"  # type: ignore[misc]


def is_offered() -> bool:
    """A mailed link is built from the public URL alone: a request's Host header is the sender's to choose."""
    return bool(settings.EMAIL_IS_SET and settings.PUBLIC_URL)


def ask_by_email(email: str, source: str) -> None:
    """The caller learns nothing about who has this address."""
    with transaction.atomic():
        sign_in.count_reset_request(email, source)
        people = list(_eligible().filter(email__iexact=email).order_by("id")[: limits.RESET_MAILS_PER_REQUEST])
        for person in people:
            AuditEvent.record(None, "account.reset_requested", person.name)
    for person in people:
        mailer.submit(transport.send, _message(person))


def path_from_admin(actor: Actor, person: Account) -> str:
    with admin_change(actor):
        person = accounts.current(person.id)
        accounts.require_password_manager(actor, person)
        if not person.is_active:
            detail = _("“%(name)s” is deactivated, so a link would not work.") % {"name": person.name}
            raise Conflict(detail, code="account_inactive")
        AuditEvent.record(actor.id, "account.reset_link_made", person.name)
    return _path(person)


def account_for_link(account_id: int, secret: str) -> Account:
    person = _eligible().filter(id=account_id).first()
    if person is None or not _Links().check_token(person, secret):
        raise NotFound(_("This link has expired or has been used. Ask for a new one."), code="link_not_found")
    return person


def finish(account_id: int, secret: str, password: str) -> None:
    digest = passwords.hashed(password, account_for_link(account_id, secret))
    with site_locked():
        person = account_for_link(account_id, secret)
        accounts.replace_password(person, digest)
        AuditEvent.record(person.id, "account.password_reset", person.name)


def _eligible() -> QuerySet[Account]:
    return Account.objects.filter(kind=Account.Kind.PERSON, is_active=True, identity=None)


def _path(person: Account) -> str:
    return reverse("password-reset", args=[person.id, _Links().make_token(person)])


def _message(person: Account) -> EmailMessage:
    body = _(
        "Someone asked to reset the password of “%(name)s” in Control Room. To choose a new one, open this link"
        " within %(hours)d hours:\n\n%(link)s\n\nIf it was not you, ignore this message. Your password stays as it is."
    ) % {"name": person.name, "hours": limits.RESET_LINK_HOURS, "link": settings.PUBLIC_URL + _path(person)}
    return EmailMessage(_("Reset your Control Room password"), body, to=[person.email])
