"""Choosing a queue's key, rotating keys, and the job that rewrites what is stored."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues import db
from queues.common import clock
from queues.common.errors import Conflict, NotFound
from queues.engine.core import transaction
from queues.engine.privacy import reencryption
from queues.models import Attachment, Import, Queue, Reencryption, StoredFile
from queues.operations import jobs, stored_files
from queues.operations.logs import upkeep as log_upkeep
from queues.queries.items import queue_contents
from queues.storage import encryption, files, keyring

_RETRY_AFTER = 10 * clock.MINUTE
_WAIT_FOR_IMPORT_SECONDS = 1


def choose_key(queue: Queue) -> None:
    """Called as settings are saved."""
    if queue.key_id and not queue.encrypted:
        # What outlives its items would need a key that `controlroom keys list` calls unused.
        if queue_contents.holds_data(queue.id or 0):
            detail = _("Encryption cannot be turned off once the queue has had items or files.")
            raise Conflict.at("/encrypted", detail, code="encryption_fixed")
        queue.use_key("")
    if queue.encrypted and not queue.key_id:
        # No key is made here: whoever runs the server has to know of it, or no backup could be restored.
        if not (known := keyring.ids_for_queues()):
            detail = _("This server has no encryption key yet. Its admin can make one with “controlroom keys add”.")
            raise Conflict.at("/encrypted", detail, code="no_encryption_key")
        queue.use_key(known[-1])


def encrypted_queues() -> QuerySet[Queue]:
    return Queue.objects.filter(encrypted=True).exclude(state=Queue.State.DELETED)


def rotate(key_id: str) -> int:
    """Returns how many queues had another key."""
    queue_ids = list(encrypted_queues().exclude(key_id=key_id).values_list("id", flat=True))
    for queue_id in queue_ids:
        with suppress(NotFound), transaction.exclusive(queue_id) as unit:
            before, queue = unit.queue, Queue.objects.get(id=queue_id)
            queue.use_key(key_id)
            queue.save(update_fields=["key_id", "key_salt"])
            unit.queue = queue
            reencryption.begin(unit, before)
            unit.audit(None, "queue.key_rotated", before={"key": before.key_id}, after={"key": key_id})
    return len(queue_ids)


def encrypt_plain_salts() -> None:
    """Version 0.1.0 left them so, and a migration has no keys."""
    for queue in encrypted_queues().filter(key_id__in=keyring.ids()).exclude(key_salt__contains=":"):
        with atomic():
            as_read = Queue.objects.filter(id=queue.id, key_id=queue.key_id, key_salt=queue.key_salt)
            as_read.update(key_salt=encryption.encrypt(queue.key_id, queue.key_salt))


def run(job_id: int, turn: int) -> None:
    jobs.run(Reencryption, job_id, turn, partial(_step, Reencryption.objects.filter(id=job_id, turn=turn)))


def retry_failed() -> None:
    """What stopped one, such as a missing key or a full disk, may have been mended."""
    failed = Reencryption.objects.filter(state=Reencryption.State.FAILED, finished_at__lt=clock.now() - _RETRY_AFTER)
    if failed.exists():
        with atomic():
            failed.update(state=Reencryption.State.RUNNING, finished_at=None)


def _step(mine: QuerySet[Reencryption]) -> bool:
    if (job := mine.select_related("queue").first()) is None:
        return False
    if job.stage <= Reencryption.Stage.EVENTS:
        with transaction.exclusive(job.queue_id) as unit:
            if job := mine.first():
                reencryption.step(unit, job)
                jobs.save_progress(job)
        return True
    if job.queue.encrypted and job.stage <= Reencryption.Stage.IMPORTS:
        progress = (_next_attachment if job.stage == Reencryption.Stage.ATTACHMENTS else _next_import)(job)
        with atomic():
            mine.update(**progress or {"stage": job.stage + 1, "after": 0})
        return True
    if log_id := log_upkeep.mask_next(job.queue_id, job.after):
        with atomic():
            mine.update(stage=Reencryption.Stage.LOGS, after=log_id)
        return True
    if job.items_done or job.after:
        db.scrub()
    with atomic():
        mine.delete()
    return False


def _next_attachment(job: Reencryption) -> dict[str, Any] | None:
    key_id, of_queue = job.queue.key_id, Attachment.objects.filter(queue=job.queue_id)
    stale = of_queue.filter(id__gt=job.after).exclude(file__name__endswith=files.ending(key_id)).order_by("id").first()
    if stale is None:
        return None
    # A file that has gone cannot be encrypted, and must not hold up the rest.
    with suppress(FileNotFoundError):
        with files.read(stale.file_id) as old, stored_files.receiving(old, stale.name, key_id) as new, atomic():
            if of_queue.filter(file=stale.file_id, queue__key_id=key_id).update(file=new.file_id):
                stored_files.keep(new)
                stored_files.review_soon(stale.file_id)
        stored_files.review(stale.file_id)
    return {"after": stale.id}


def _next_import(job: Reencryption) -> dict[str, Any] | None:
    upload = Import.objects.filter(queue=job.queue_id, id__gt=job.after).order_by("id").first()
    if upload is None:
        return None
    old_name = str(upload.file.name)
    # A running import would save the old name over the new one.
    resting = Import.objects.filter(id=upload.id, file=old_name).exclude(state=Import.State.RUNNING)
    if not resting.exists() or not _encrypt_upload(resting, old_name, job.queue.key_id):
        time.sleep(_WAIT_FOR_IMPORT_SECONDS)
        return {"after": job.after}
    for part_id in list(upload.parts.values_list("id", flat=True)):
        with atomic():
            for part in upload.parts.filter(id=part_id).select_for_update():
                part.save()
    return {"after": upload.id}


def _encrypt_upload(resting: QuerySet[Import], old_name: str, key_id: str) -> bool:
    name = old_name
    if old_name and not old_name.endswith(files.ending(key_id)):
        # Named after the old file, so that a try which was killed leaves nothing that the next does not replace.
        with suppress(FileNotFoundError), files.read(old_name) as old:
            name = files.renamed(old_name, key_id)
            # The upload may have had this name before, and its removal may still be waiting.
            with atomic():
                StoredFile.objects.filter(name=name).delete()
            files.delete(name)
            files.write(name, old)
    with atomic():
        if upload := resting.select_for_update().first():
            upload.file = name
            upload.save()
            if name != old_name:
                stored_files.review_soon(old_name)
    if name != old_name:
        stored_files.review(old_name if upload else name)
    return upload is not None
