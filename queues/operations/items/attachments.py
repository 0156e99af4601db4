"""Files on items. `on_item`, `on_lease`, `on_queue`, `find` and `delete` check rights; the rest trust their caller."""

import hashlib
from typing import IO, NamedTuple

from django.db.models import QuerySet
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues.access import authorization
from queues.access.authorization import Actor, Right
from queues.common import clock, codec, limits
from queues.common.errors import Conflict, Forbidden, NotFound, Problem
from queues.engine.core import idempotency, transaction
from queues.engine.privacy import secret_masks
from queues.engine.results import lease_calls
from queues.engine.rules import item_attachments, leases
from queues.models import Account, Attachment, Attempt, AuditEvent, Item, OpenItem
from queues.operations import stored_files
from queues.operations.secrets.masked_file import MaskedFile
from queues.storage import files

ADDED, DELETED = "item.attached", "item.attachment_deleted"
# A bot often takes its screenshot after it has reported the failure.
_AFTER_AN_ATTEMPT = 60 * clock.MINUTE
# The files of an attempt in which secrets are masked. Any other may be a document, and stays byte for byte.
_LOGS = (".log", ".txt")


class Place(NamedTuple):
    """Where a file goes. With no item, it waits for one."""

    queue_id: int
    item_id: int | None = None
    attempt: int | None = None


def may_attach(rights: frozenset[Right]) -> bool:
    return Right.ADD in rights or Right.REPAIR in rights


def on_item(actor: Actor, item_id: int) -> Place:
    target = authorization.queue_of_item(actor, item_id)
    if not may_attach(target.rights):
        raise Forbidden(_("Only owners, participants and those who may repair items can attach files here."))
    return Place(target.id, item_id)


def on_lease(actor: Actor, name: str) -> Place:
    """A file changes no state, so the lease need not still hold the item."""
    lease = lease_calls.own_lease(actor, name)
    own = {"queue": lease.queue_id, "item": lease.item_id, "lease": lease.secret, "account": actor.id}
    if number := OpenItem.objects.filter(**own).values_list("attempts", flat=True).first():
        return Place(lease.queue_id, lease.item_id, number)
    ended = Attempt.ended(**own)
    if ended is None:
        raise leases.not_found()
    if clock.from_datetime(ended.ended_at) < clock.now() - _AFTER_AN_ATTEMPT:
        raise leases.lost()
    return Place(lease.queue_id, lease.item_id, ended.number)


def on_queue(actor: Actor, name: str) -> Place:
    return Place(authorization.queue_named(actor, name, Right.ADD).id)


def store(
    actor: Actor, place: Place, source: files.Readable, name: str, key: idempotency.IdempotencyKey | None = None
) -> Attachment:
    """Call this outside any transaction. A repeat is known by the file's name and bytes, whatever `key` has as body."""
    if key is None:
        _require_room(actor, place)
    queue = transaction.current_queue(place.queue_id)
    if place.attempt and (secrets := secret_masks.of(queue, actor)):
        source = MaskedFile(source, secrets) if name.lower().endswith(_LOGS) else source
        name = secrets.text(name)
    with stored_files.receiving(source, name, queue.key_id) as received, atomic():
        content = hashlib.sha256(f"{received.sha256} {received.name}".encode()).hexdigest()[:32]
        key = key.for_body(content) if key else None
        attachment = Attachment(account_id=actor.id, **place._asdict(), **received._asdict())
        if earlier := idempotency.lookup(key):
            # As it was then, even if it has gone since, as the upload of a duplicate has.
            attachment.id, attachment.file_id, created_at = earlier
            attachment.created_at = clock.to_datetime(created_at)
            return attachment
        transaction.hold(place.queue_id)
        # The lock makes uploads that arrive together count one another.
        counted = Item.objects.filter(id=place.item_id) if place.item_id else Account.objects.filter(id=actor.id)
        if not counted.select_for_update(no_key=True).values_list("id"):
            raise authorization.item_not_found()
        _require_room(actor, place)
        stored_files.keep(received)
        item_attachments.note_files(transaction.current_queue(place.queue_id), [received.file_id])
        now = clock.now()
        attachment.created_at = clock.to_datetime(now)
        attachment.save()
        # What a bot sends through its lease is on record with the attempt, like the rest of its work.
        if place.item_id and not place.attempt:
            _audit(actor, ADDED, attachment)
        idempotency.store(key, [attachment.id, attachment.file_id, now])
        return attachment


def _require_room(actor: Actor, place: Place) -> None:
    if place.item_id:
        held, limit = of_item(place.item_id), limits.ATTACHMENTS_PER_ITEM
        detail = _("An item can have at most %(limit)d attachments.")
    else:
        held, limit = item_attachments.uploads_of(actor.id), limits.WAITING_UPLOADS
        detail = _("An account can have at most %(limit)d uploads that wait for an item.")
    if held.count() >= limit:
        raise Conflict(detail % {"limit": limit}, code="too_many_attachments")


def of_item(item_id: int) -> QuerySet[Attachment]:
    return Attachment.objects.filter(item=item_id).order_by("id")


def not_found() -> NotFound:
    return NotFound(_("The attachment was not found."), code="attachment_not_found")


def _load(attachment_id: int) -> Attachment:
    if attachment := Attachment.objects.filter(id=attachment_id).first():
        return attachment
    raise not_found()


def find(actor: Actor, attachment_id: int) -> Attachment:
    attachment = _load(attachment_id)
    _rights_on(actor, attachment)
    if attachment.item_id is None and not item_attachments.uploads_of(actor.id).filter(id=attachment_id).exists():
        raise not_found()
    return attachment


def _rights_on(actor: Actor, attachment: Attachment) -> frozenset[Right]:
    try:
        if attachment.item_id:
            return authorization.queue_of_item(actor, attachment.item_id).rights
        return authorization.queue_by_id(actor, attachment.queue_id).rights
    except NotFound:
        raise not_found() from None


def open_content(attachment: Attachment) -> IO[bytes]:
    try:
        return files.read(attachment.file_id)
    except FileNotFoundError:
        # Encrypting a file gives it a new name.
        if (current := _load(attachment.id)).file_id != attachment.file_id:
            return open_content(current)
        raise Problem(_("This file is missing from the server's storage."), code="file_missing") from None


def may_delete(actor: Actor, rights: frozenset[Right], attachment: Attachment, *, was_claimed: bool) -> bool:
    """Once a bot has had the item, its files are evidence."""
    return Right.REPAIR in rights or (Right.ADD in rights and attachment.account_id == actor.id and not was_claimed)


def require_deletable(actor: Actor, attachment: Attachment) -> None:
    rights = _rights_on(actor, attachment)
    item = Item.objects.select_related("open", "finished").filter(id=attachment.item_id or 0).first()
    if item and not may_delete(actor, rights, attachment, was_claimed=item.progress.attempts > 0):
        raise Forbidden(
            _("Only owners, and those who may repair items, can delete this. Its sender can until the item is claimed.")
        )


def delete(actor: Actor, attachment_id: int) -> None:
    attachment = find(actor, attachment_id)
    with transaction.exclusive(attachment.queue_id):
        attachment = _load(attachment_id)
        require_deletable(actor, attachment)
        _drop(actor, attachment)
    stored_files.review_after_commit(attachment.file_id)


def remove(actor: Actor, attachment: Attachment) -> None:
    """As `delete`, for a caller with its own rule of who may. Call this outside any transaction."""
    with transaction.exclusive(attachment.queue_id):
        _drop(actor, _load(attachment.id))
    stored_files.review_after_commit(attachment.file_id)


def _drop(actor: Actor, attachment: Attachment) -> None:
    item_attachments.drop(Attachment.objects.filter(id=attachment.id))
    if attachment.item_id:
        _audit(actor, DELETED, attachment)


def _audit(actor: Actor, action: str, attachment: Attachment) -> None:
    described = codec.dumps({"attachment": attachment.name, "size": attachment.size, "sha256": attachment.sha256})
    AuditEvent.objects.create(
        at=clock.now(),
        account_id=actor.id,
        action=action,
        subject=transaction.current_queue(attachment.queue_id).name,
        queue_id=attachment.queue_id,
        item_id=attachment.item_id,
        before=described if action == DELETED else None,
        after=described if action == ADDED else None,
    )
