"""Taking an attachment's bytes in, and removing them once nothing needs them."""

import hashlib
import logging
import mimetypes
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import NamedTuple

import filetype
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues.common import clock, limits
from queues.common.errors import Invalid, TooLarge
from queues.common.isolation import after_commit
from queues.db import upgrade_copy
from queues.engine.rules import item_attachments
from queues.models import Attachment, StoredFile
from queues.models.attachment import PICTURES
from queues.storage import files

logger = logging.getLogger(__name__)

# Longer than any upload takes. What a killed process left behind is removed after it.
_ARRIVAL = clock.DAY
_HEAD_BYTES = 8192
_CHUNK = 500
# Controls, what Windows forbids in a name, and the marks that reorder or hide text.
_NOT_IN_A_NAME = re.compile(
    '[\x00-\x1f\x7f-\x9f:*?"<>|\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]'
)
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|$)", re.IGNORECASE)
# Python's own table, which is the same on every machine.
_TYPES = mimetypes.MimeTypes().types_map[True]


class Received(NamedTuple):
    file_id: str
    name: str
    size: int
    content_type: str
    sha256: str


class _Measured:
    """Learns about the bytes as they pass."""

    def __init__(self, source: files.Readable) -> None:
        self.source, self.length, self.head, self.digest = source, 0, b"", hashlib.sha256()

    def read(self, size: int, /) -> bytes:
        try:
            part = self.source.read(size)
        except OSError:
            raise Invalid.at("/file", _("The upload was cut off, so nothing was kept.")) from None
        self.length += len(part)
        if self.length > limits.ATTACHMENT_BYTES:
            raise too_large()
        self.head += part[: _HEAD_BYTES - len(self.head)]
        self.digest.update(part)
        return part


def too_large() -> TooLarge:
    megabytes = limits.ATTACHMENT_BYTES // limits.MB
    return TooLarge.at("/file", _("This file is larger than %(limit)d MB.") % {"limit": megabytes})


def safe_name(given: str) -> str:
    """A name that can be shown, and saved under on any system, without leaving its folder."""
    last = given.replace("\\", "/").rpartition("/")[2]
    name = _NOT_IN_A_NAME.sub("_", unicodedata.normalize("NFC", last)).strip().rstrip(". ") or "file"
    if _DEVICE.match(name):
        name = f"_{name}"
    if len(name.encode()) <= limits.NAME_LENGTH:
        return name
    suffix = PurePosixPath(name).suffix[:20].rstrip()
    return name.encode()[: limits.NAME_LENGTH - len(suffix.encode())].decode(errors="ignore").rstrip(". ") + suffix


def _content_type(name: str, head: bytes) -> str:
    seen: str | None = filetype.guess_mime(head) if head else None
    if seen in PICTURES:
        return str(seen)
    named = _TYPES.get(PurePosixPath(name).suffix.lower())
    return (None if named in PICTURES else named) or seen or "application/octet-stream"


@contextmanager
def receiving(source: files.Readable, name: str, key_id: str) -> Iterator[Received]:
    """Store the bytes. They are removed again unless the block commits an attachment of them, with `keep`."""
    file_id, measured, name = files.new_name("attachments", key_id), _Measured(source), safe_name(name)
    with atomic():
        StoredFile.objects.create(name=file_id, review_at=clock.now() + _ARRIVAL)
    try:
        files.write(file_id, measured)
        yield Received(file_id, name, measured.length, _content_type(name, measured.head), measured.digest.hexdigest())
    finally:
        with after_commit("Reviewing a stored file"):
            if not Attachment.objects.filter(file=file_id).exists():
                review(file_id)


def keep(received: Received) -> None:
    """Call this in the transaction that adds the attachment."""
    if not StoredFile.objects.filter(name=received.file_id, review_at__gt=clock.now()).update(review_at=None):
        raise Invalid.at("/file", _("The upload was cut off, so nothing was kept."))


def review_soon(file_id: str) -> None:
    """Call this in the transaction that stops pointing at a file, so that a crash cannot leave its bytes behind."""
    StoredFile.objects.update_or_create(name=file_id, defaults={"review_at": 0})


def review_after_commit(file_id: str) -> None:
    """For a request that has marked the file for review, and so can leave it to housekeeping."""
    with after_commit("Removing a stored file"):
        review(file_id)


def review(file_id: str) -> None:
    """Remove the bytes if no attachment points at them. None can come to: a copy needs one to copy from."""
    row = StoredFile.objects.filter(name=file_id)
    with atomic():
        # Writing first waits for whoever is adding or deleting an attachment of this file.
        row.update(review_at=0)
        if Attachment.objects.filter(file=file_id).exists():
            row.update(review_at=None)
            return
    # The backup of the version before an upgrade may have yet to read it.
    is_removed = not upgrade_copy.exists() and _remove(file_id)
    with atomic():
        if is_removed:
            row.delete()
        else:
            row.update(review_at=clock.now() + 10 * clock.MINUTE)


def _remove(file_id: str) -> bool:
    try:
        files.delete(file_id)
    except OSError as error:
        # As on Windows while someone downloads it.
        logger.warning("A file could not be removed yet: %s", error)
        return False
    return True


def clean_up() -> None:
    """Forget the uploads that no item came for, and remove the bytes that nothing needs."""
    expired = Attachment.objects.filter(item=None, created_at__lte=clock.now() - item_attachments.UPLOAD_LIFETIME)
    while expired.exists():
        with atomic():
            item_attachments.drop(expired[:_CHUNK])
    due = StoredFile.objects.filter(review_at__lte=clock.now()).values_list("name", flat=True)
    while names := list(due[:_CHUNK]):
        for name in names:
            review(name)
