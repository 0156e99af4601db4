"""Codes from an authenticator app (TOTP), and recovery codes, for people who sign in with a password."""

import hmac
import secrets
import time
import unicodedata

import pyotp
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from queues.access.authorization import Actor
from queues.common.errors import Conflict, Invalid
from queues.models import Account, AuditEvent, Authenticator, Site
from queues.operations.accounts import accounts
from queues.operations.accounts.administration import admin_change, record_change, site_locked
from queues.operations.auth import sign_in
from queues.storage import site_secrets

_ISSUER = "Control Room"
_STEP_SECONDS = 30
_RECOVERY_CODES = 10


def is_on(person: Account) -> bool:
    return Authenticator.objects.filter(account_id=person.id, type=Authenticator.Type.TOTP).exists()


def is_required() -> bool:
    return Site.objects.filter(two_step_required=True).exists()


def needs_setup(person: Account) -> bool:
    """Whether this person must set it up before anything else."""
    return is_required() and not is_on(person) and not person.has_sign_on


def recovery_codes_left(person: Account) -> int:
    stored = _stored(person, Authenticator.Type.RECOVERY_CODES)
    return _RECOVERY_CODES - stored.data["used_mask"].bit_count() if stored else 0


def new_secret() -> str:
    return pyotp.random_base32()


def qr_code(person: Account, secret: str) -> str:
    """An <svg> element."""
    import qrcode
    from qrcode.image.svg import SvgPathImage

    uri = pyotp.TOTP(secret).provisioning_uri(person.email or person.name, issuer_name=_ISSUER)
    return qrcode.make(uri, image_factory=SvgPathImage).to_string(encoding="unicode")


def turn_on(person: Account, password: str, secret: str, code: str) -> tuple[Account, list[str]]:
    """Returns the recovery codes. Every session ends, since none of them has shown a code."""
    sign_in.confirm_password(person, password)
    step = _step_of(secret, _digits(code))
    if step is None:
        raise _wrong_code()
    with site_locked():
        person = accounts.unchanged(person)
        if is_on(person):
            raise Conflict(_("Two-step sign-in is already on."), code="two_step_on")
        data = {"secret": site_secrets.encrypt(secret), "last_step": step}
        Authenticator.objects.create(account=person, type=Authenticator.Type.TOTP, data=data)
        _end_sessions(person)
        AuditEvent.record(person.id, "account.two_step_on", person.name)
        return person, _new_recovery_codes(person)


def check(person: Account, code: str) -> None:
    """Use up a code of either kind. That is kept in the database, so no other process takes it again."""
    with sign_in.code_guess(person), site_locked():
        digits = _digits(code)
        app, recovery = _stored(person, Authenticator.Type.TOTP), _stored(person, Authenticator.Type.RECOVERY_CODES)
        if app and (step := _step_of(app.credential, digits)) and step > app.data["last_step"]:
            _use_step(app, step)
        elif recovery and _use_recovery_code(recovery, digits):
            AuditEvent.record(person.id, "account.recovery_code_used", person.name)
        else:
            raise _wrong_code()


def renew_recovery_codes(person: Account, password: str, code: str) -> list[str]:
    sign_in.confirm_password(person, password)
    check(person, code)
    with site_locked():
        AuditEvent.record(person.id, "account.recovery_codes_renewed", person.name)
        return _new_recovery_codes(accounts.unchanged(person))


def turn_off(person: Account, password: str, code: str) -> None:
    """Where it is required, the person can then do nothing but set it up again, as on a new phone."""
    sign_in.confirm_password(person, password)
    check(person, code)
    with site_locked():
        Authenticator.objects.filter(account_id=accounts.unchanged(person).id).delete()
        AuditEvent.record(person.id, "account.two_step_off", person.name)


def reset(actor: Actor, person: Account) -> bool:
    """For someone who has lost both phone and recovery codes. Returns whether they had any."""
    with admin_change(actor):
        person = accounts.current(person.id)
        if person.id == actor.id:
            raise Conflict(_("Change your own two-step sign-in under My account."), code="own_account")
        if Authenticator.objects.filter(account_id=person.id).delete()[0]:
            _end_sessions(person)
            sign_in.forget_code_guesses(person)
            AuditEvent.record(actor.id, "account.two_step_reset", person.name)
            return True
    return False


def require(actor: Actor, required: bool) -> None:
    with admin_change(actor) as site:
        before, after = {"two_step_required": site.two_step_required}, {"two_step_required": required}
        record_change(actor, "site.changed", "", before, after)
        site.two_step_required = required
        site.save(update_fields=["two_step_required"])


def _stored(person: Account, kind: str) -> Authenticator | None:
    return Authenticator.objects.filter(account_id=person.id, type=kind).first()


def _digits(code: str) -> str:
    return "".join(character for character in unicodedata.normalize("NFKC", code) if character in "0123456789")


def _step_of(secret: str, digits: str) -> int | None:
    """The time step that these digits are the code for. The phone's clock may be one step off."""
    now = int(time.time()) // _STEP_SECONDS
    for step in (now - 1, now, now + 1):
        if constant_time_compare(digits, pyotp.HOTP(secret).at(step)):
            return step
    return None


def _use_step(app: Authenticator, step: int) -> None:
    app.data["last_step"] = step
    app.save(update_fields=["data"])


def _new_recovery_codes(person: Account) -> list[str]:
    Authenticator.objects.filter(account_id=person.id, type=Authenticator.Type.RECOVERY_CODES).delete()
    seed = secrets.token_hex(40)
    Authenticator.objects.create(
        account=person,
        type=Authenticator.Type.RECOVERY_CODES,
        data={"seed": site_secrets.encrypt(seed), "used_mask": 0},
    )
    return [f"{code[:4]}-{code[4:8]}-{code[8:]}" for code in _recovery_codes(seed)]


def _recovery_codes(seed: str) -> list[str]:
    """Twelve digits each. People have these on paper, so the derivation must never change."""
    messages = ("".join(f"{each:3}," for each in range(count + 1)) for count in range(_RECOVERY_CODES))
    digests = (hmac.digest(seed.encode(), message.encode(), "sha1") for message in messages)
    return [f"{int.from_bytes(digest[:6]) % 10**12:012}" for digest in digests]


def _use_recovery_code(recovery: Authenticator, digits: str) -> bool:
    for position, code in enumerate(_recovery_codes(recovery.credential)):
        if constant_time_compare(digits, code) and not recovery.data["used_mask"] & 1 << position:
            recovery.data["used_mask"] |= 1 << position
            recovery.save(update_fields=["data"])
            return True
    return False


def _end_sessions(person: Account) -> None:
    person.session_epoch += 1
    person.save(update_fields=["session_epoch"])


def _wrong_code() -> Invalid:
    return Invalid.at("/code", _("This code is wrong, or has been used."), code="wrong_code")
