"""Idempotency keys: a request that is repeated gets what the first one got."""

import hashlib
from typing import Any, NamedTuple

import msgspec
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues import clock, db
from queues.errors import Conflict
from queues.models import Receipt

LIFETIME = clock.DAY

_RECALL = "SELECT body_digest, record FROM queues_receipt WHERE digest = $1 AND created_at > $2"
_KEEP = """
    INSERT INTO queues_receipt (digest, body_digest, record, created_at) VALUES ($1, $2, $3, $4)
    ON CONFLICT (digest) DO UPDATE
    SET body_digest = excluded.body_digest, record = excluded.record, created_at = excluded.created_at
"""


class RequestKey(NamedTuple):
    digest: str
    body_digest: str

    @classmethod
    def of(cls, account_id: int, scope: str, key: str, body: bytes) -> "RequestKey":
        name = ascii((account_id, scope, key)).encode()
        return cls(hashlib.sha256(name).hexdigest()[:32], hashlib.sha256(body).hexdigest()[:32])


def recall(key: RequestKey | None) -> Any:
    """What the first request kept, or None. Call it first in the transaction: a concurrent repeat waits here."""
    if key is None:
        return None
    # Negative, because the positive lock numbers are the queues'.
    db.lock(-int(key.digest[:15], 16) - 1, alone=True)
    found = db.query(_RECALL, key.digest, clock.now() - LIFETIME)
    if not found:
        return None
    if found[0][0] != key.body_digest:
        raise Conflict(_("This Idempotency-Key was already used with a different request."), code="key_reused")
    return msgspec.json.decode(found[0][1])


def keep(key: RequestKey | None, record: Any) -> None:
    if key is not None:
        db.query(_KEEP, key.digest, key.body_digest, msgspec.json.encode(record).decode(), clock.now())


def forget_old() -> None:
    old = Receipt.objects.filter(created_at__lt=clock.now() - LIFETIME)
    while old.exists():
        with atomic():
            old.filter(digest__in=old.values("digest")[:2000]).delete()
