"""Upkeep of the credentials that `site_secrets` encrypts: a first encryption, a new key, and a key that is lost."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Cast
from django.db.transaction import atomic

from queues import db
from queues.models import Account, AuditEvent, Authenticator, Secret, Subscription
from queues.operations.accounts.administration import site_locked
from queues.operations.notifications import subscriptions
from queues.storage import encryption, site_secrets

TABLES = {model._meta.db_table for model in (Authenticator, Secret, Subscription)}
_OF_SUBSCRIPTION = ("url", "secret", "old_secret")


class Lost(NamedTuple):
    """By name."""

    secrets: list[str]
    subscriptions: list[str]
    people: list[str]


class _Stored(NamedTuple):
    model: Any
    id: int
    field: str
    text: str


def key_ids() -> set[str]:
    return {encryption.key_of(each.text) for each in _all()} - {""}


def are_readable() -> bool:
    return all(site_secrets.is_readable(each.text) for each in _all())


def encrypt_plain() -> None:
    """Version 0.1.0 left them so, and a migration has no keys."""
    _encrypt(lambda key_id: not key_id)


def rotate() -> int:
    """Returns how many had another key than the newest."""
    newest = site_secrets.key_id()
    return _encrypt(lambda key_id: key_id != newest)


def forget_unreadable() -> Lost:
    with atomic():
        gone = [each for each in _all() if not site_secrets.is_readable(each.text)]
        secrets, stopped, authenticators = (_rows(model, gone) for model in (Secret, Subscription, Authenticator))
        people = list(Account.objects.filter(id__in=authenticators.values("account")).order_by("name"))
        for person in people:
            Authenticator.objects.filter(account=person).delete()
            AuditEvent.record(None, "account.two_step_reset", person.name)
        lost = Lost(_names(secrets.filter(retired_at=None)), _names(stopped), [person.name for person in people])
        secrets.update(value="")
        subscriptions.stop_without_credentials(stopped)
    return lost


def _rows(model: Any, found: list[_Stored]) -> Any:
    return model.objects.filter(id__in=[each.id for each in found if each.model is model])


def _names(rows: QuerySet[Any]) -> list[str]:
    return sorted(
        f"{name} ({queue or folder})" for name, queue, folder in rows.values_list("name", "queue__name", "folder__name")
    )


def _all() -> Iterator[_Stored]:
    for model, field in ((Secret, "value"), *((Subscription, field) for field in _OF_SUBSCRIPTION)):
        for row_id, text in _as_stored(model, field).exclude(stored="").values_list("id", "stored"):
            yield _Stored(model, row_id, field, text)
    for each in Authenticator.objects.all():
        yield _Stored(Authenticator, each.id, each.encrypted_member, each.data[each.encrypted_member])


def _as_stored(model: Any, field: str) -> Any:
    return model.objects.annotate(stored=Cast(field, TextField()))


def _encrypt(is_wanted: Callable[[str], bool]) -> int:
    wanted = [each for each in _all() if is_wanted(encryption.key_of(each.text))]
    for each in wanted:
        with atomic():
            _replace(each, site_secrets.encrypt(site_secrets.decrypt(each.text)))
    if wanted:
        db.scrub(*{each.model._meta.db_table for each in wanted})
    return len(wanted)


def _replace(old: _Stored, text: str) -> None:
    """Unless someone has changed it meanwhile."""
    if old.model is not Authenticator:
        unchanged = _as_stored(old.model, old.field).filter(id=old.id, stored=old.text)
        unchanged.update(**{old.field: Value(text, TextField())})
        return
    # The lock that a sign-in takes to use up a code, which is kept in the same column.
    with site_locked():
        for each in Authenticator.objects.filter(id=old.id):
            each.data[old.field] = text
            each.save(update_fields=["data"])
