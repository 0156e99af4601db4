"""Idempotency keys: a request that is repeated gets what the first one got."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import msgspec
from django.conf import settings
from django.db.transaction import atomic
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from queues import db
from queues.common import clock
from queues.common.errors import Conflict
from queues.engine.core.unit_of_work import UnitOfWork
from queues.models import IdempotencyRecord

LIFETIME = clock.DAY

_LOOKUP = f"SELECT digest, created_at, body_digest, record FROM queues_receipt WHERE digest {db.among_texts('$1')}"
_STORE = db.Insert(IdempotencyRecord, replace=["body_digest", "record", "created_at"])


class _Record(msgspec.Struct, gc=False):
    digest: str
    body_digest: str
    record: str
    created_at: int


class IdempotencyKey(NamedTuple):
    digest: str
    # Keyed, or whoever had a backup could try guesses of a password or a sensitive value in the body.
    body_digest: str

    @classmethod
    def of(cls, account_id: int, scope: str, key: str, body: bytes) -> "IdempotencyKey":
        digest = hashlib.sha256(ascii((account_id, scope, key)).encode()).hexdigest()[:32]
        return cls(digest, "").for_body(hashlib.sha256(body).hexdigest()[:32])

    def for_body(self, plain_digest: str) -> "IdempotencyKey":
        return IdempotencyKey(self.digest, _id_of(settings.SECRET_KEY) + _hmac(self.digest + plain_digest)[:32])


def lookup(key: IdempotencyKey | None) -> Any:
    """What the first request stored, or None. Call it first in the transaction: a concurrent repeat waits here."""
    return defer_lookups([key])()[0]


def defer_lookups(keys: Sequence[IdempotencyKey | None]) -> Callable[[], list[Any]]:
    digests = sorted(key.digest for key in keys if key)
    if not digests:
        return lambda: [None] * len(keys)
    if len(set(digests)) < len(digests):
        raise ValueError("A repeat can only see its first request's record from a later transaction.")
    db.defer_locks({db.lock_number(digest): True for digest in digests})
    oldest, records = clock.now() - LIFETIME, db.defer(_LOOKUP, db.text_list(digests))

    def earlier() -> list[Any]:
        found = {digest: stored for digest, at, *stored in records() if at > oldest}
        return [_earlier(key, *found[key.digest]) if key and key.digest in found else None for key in keys]

    return earlier


def used(digests: Collection[str]) -> set[str]:
    """Those of the keys that have a record. It takes no lock."""
    if not digests:
        return set()
    oldest = clock.now() - LIFETIME
    with db.steady_plans():
        return {digest for digest, at, *_stored in db.query(_LOOKUP, db.text_list(digests)) if at > oldest}


def _earlier(key: IdempotencyKey, body_digest: str, record: str) -> Any:
    # After a restore with another secret key, bodies cannot be compared, and a true repeat must still be known.
    if body_digest.startswith(_id_of(settings.SECRET_KEY)) and body_digest != key.body_digest:
        raise Conflict(_("This Idempotency-Key was already used with a different request."), code="key_reused")
    return msgspec.json.decode(record)


def store(key: IdempotencyKey | None, record: Any) -> None:
    if key is not None:
        db.write([(_STORE, [_record(key, record)])])


def store_with(unit: UnitOfWork, stored: Sequence[tuple[IdempotencyKey, Any]]) -> None:
    """As `store`, but in the unit of work's own round trip."""
    for key, record in stored:
        unit.write(_STORE, _record(key, record))


def _record(key: IdempotencyKey, record: Any) -> _Record:
    return _Record(key.digest, key.body_digest, msgspec.json.encode(record).decode(), clock.now())


@cache
def _id_of(secret_key: str) -> str:
    return _hmac("", secret_key)[:8] + ":"


def _hmac(value: str, secret_key: str | None = None) -> str:
    return salted_hmac("controlroom.idempotency", value, secret_key, algorithm="sha256").hexdigest()


def forget_old() -> None:
    old = IdempotencyRecord.objects.filter(created_at__lt=clock.now() - LIFETIME)
    while old.exists():
        with atomic():
            old.filter(digest__in=old.values("digest")[:2000]).delete()
