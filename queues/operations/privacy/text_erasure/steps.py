"""An erasure's background work. Each step commits with its progress, and does no harm if it is done twice."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial

from django.db.models import QuerySet
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from queues import db
from queues.access import authorization
from queues.access.authorization import Right
from queues.common import clock
from queues.models import Erasure, ErasureCleanup, Finding, Queue
from queues.operations import jobs, stored_files
from queues.operations.privacy import erasure_traces
from queues.operations.privacy.text_erasure import item_places, log_places, queue_places, upload_places
from queues.operations.privacy.text_erasure.place import Found, Place
from queues.operations.privacy.text_erasure.search_text import Fit, SearchText
from queues.storage import encryption

# In this order, because each can still pass the text on to those after it.
_IN_ORDER: list[Place] = [
    upload_places.Uploads(),
    queue_places.BulkActions(),
    item_places.Items(),
    item_places.ItemNotes(),
    item_places.Attachments(),
    log_places.Logs(),
    queue_places.Batches(),
    queue_places.SavedViews(),
    queue_places.Runs(),
    queue_places.KnownWorkers(),
    queue_places.TaskRuns(),
    queue_places.TaskOutputs(),
    queue_places.Settings(),
    queue_places.Schedules(),
    queue_places.Subscriptions(),
    queue_places.Events(),
]
PLACES = {place.kind: place for place in _IN_ORDER}
STEP_SECONDS = 0.5
_STEP_FINDINGS = 1_000
_QUEUES_AT_ONCE = 100
# Why an item that was to be erased may have to stay.
_REFUSALS = ("in_use", "double_work")


class _Superseded(Exception):
    """The erasure was stopped, or another worker has it now."""


def run(job_id: int, turn: int) -> None:
    mine = Erasure.objects.filter(id=job_id, turn=turn, state=Erasure.State.RUNNING)
    jobs.run(Erasure, job_id, turn, partial(step, mine))
    forget_texts(Erasure.objects.filter(id=job_id))


def forget_texts(erasures: QuerySet[Erasure]) -> None:
    """Of those that have failed or been stopped."""
    ended = erasures.filter(finished_at__isnull=False).exclude(text="")
    if ended.exists():
        with atomic():
            ended.update(text="")
        db.scrub()


def step(mine: QuerySet[Erasure]) -> bool:
    if (job := mine.select_related("account").first()) is None:
        return False
    with suppress(_Superseded):
        (_erase_some if job.phase == Erasure.Phase.ERASING else _look_on)(job, mine)
        if job.finished_at:
            db.scrub()
        return job.state == Erasure.State.RUNNING
    return False


@contextmanager
def _saving(job: Erasure, mine: QuerySet[Erasure]) -> Iterator[None]:
    with atomic():
        if not mine.select_for_update().values_list("id"):
            raise _Superseded
        yield
        jobs.save_progress(job)


def _owned(job: Erasure, queue_id: int) -> Queue | None:
    """None if it has been deleted, which takes its values with it."""
    queue = Queue.objects.filter(id=queue_id).exclude(state=Queue.State.DELETED).first()
    if queue:
        authorization.queue_by_id(authorization.actor_for(job.account), queue_id, Right.MANAGE)
    return queue


def _owned_among(job: Erasure, queue_ids: list[int]) -> list[Queue]:
    """As `_owned`, in the order of their ids."""
    owned = authorization.owned_queues(authorization.actor_for(job.account)).filter(id__in=queue_ids).only("folder")
    found = {queue.id: queue for queue in owned}
    return [queue for each in queue_ids if (queue := found.get(each) or _owned(job, each))]


def _has_looked_everywhere(job: Erasure) -> bool:
    return job.kind == _IN_ORDER[-1].kind and job.queues_done == len(job.queue_ids)


def _look_on(job: Erasure, mine: QuerySet[Erasure]) -> None:
    """One kind of place after another, each in every queue, so that small queues share their queries."""
    sought, until = SearchText(encryption.decrypt(job.text), near_matches=True), time.monotonic() + STEP_SECONDS
    findings: list[Finding] = []
    queue_ids = sorted(job.queue_ids)
    group_at = cache(lambda start: _owned_among(job, queue_ids[start : start + _QUEUES_AT_ONCE]))
    job.kind = job.kind or _IN_ORDER[0].kind
    while not _has_looked_everywhere(job):
        place = PLACES[job.kind]
        if job.queues_done == len(queue_ids):
            job.kind, job.queues_done = _IN_ORDER[_IN_ORDER.index(place) + 1].kind, 0
            continue
        start = job.queues_done - job.queues_done % _QUEUES_AT_ONCE
        # A queue that has been begun is finished by itself.
        end = job.queues_done + 1 if job.after else min(start + _QUEUES_AT_ONCE, len(queue_ids))
        queues = [each for each in group_at(start) if queue_ids[job.queues_done] <= each.id <= queue_ids[end - 1]]
        if queues and (rows := _next_rows(place, queues, job.after)):
            found = {each.target: each for each in place.found(sought, queues[0], [row_id for _id, row_id in rows])}
            findings += [_finding(job, queue_id, place, found[row_id]) for queue_id, row_id in rows if row_id in found]
            job.queues_done, job.after = queue_ids.index(rows[-1][0], start), rows[-1][1]
        else:
            job.queues_done, job.after = end, 0
        if time.monotonic() > until or len(findings) >= _STEP_FINDINGS:
            break
    with _saving(job, mine):
        Finding.objects.bulk_create(findings)
        if job.phase == Erasure.Phase.FINDING:
            job.found += len(findings)
        if not _has_looked_everywhere(job):
            return
        if job.phase == Erasure.Phase.FINDING and job.found:
            job.state, job.found_at = Erasure.State.NEEDS_INPUT, clock.now()
        else:
            _finish(job, sought)


def _next_rows(place: Place, queues: list[Queue], after: int) -> list[tuple[int, int]]:
    rows = [(queues[0].id, each) for each in place.next_ids(queues[0], after)] if after else place.first_ids(queues)
    return rows[: len(place.in_step([row_id for _queue_id, row_id in rows]))]


def _finding(job: Erasure, queue_id: int, place: Place, found: Found) -> Finding:
    finding = Finding(
        erasure=job,
        is_left=job.phase == Erasure.Phase.CHECKING,
        queue_id=queue_id,
        kind=place.kind,
        target=found.target,
        item_id=found.item_id,
        parts=[part for part, fit in found.fits.items() if fit],
        is_near=max(found.fits.values()) == Fit.NEAR,
        why=place.why_not,
    )
    if finding.is_left and not finding.why:
        earlier = job.findings.filter(target=found.target, is_left=False)
        first = earlier.filter(kind=place.kind).first()
        if (first and first.keep) or (place.kind == "item_notes" and earlier.filter(kind="item", keep=True).exists()):
            finding.why = "kept"
        elif finding.is_near and not job.near_matches:
            finding.why = "near_match"
        else:
            finding.why = first.why if first and first.why in _REFUSALS else "new"
    return finding


def _erase_some(job: Erasure, mine: QuerySet[Erasure]) -> None:
    """Only what was listed is erased."""
    listed = job.findings.filter(is_left=False, id__gt=job.after).order_by("id")
    if (first := listed.first()) is None:
        for queue_id in set(ErasureCleanup.objects.values_list("queue", flat=True)).intersection(job.queue_ids):
            erasure_traces.clear_queue(queue_id)
        stored_files.clean_up()
        with _saving(job, mine):
            job.phase, job.queues_done, job.kind, job.after = Erasure.Phase.CHECKING, 0, "", 0
        return
    place = PLACES[first.kind]
    some = [each for each in listed[: place.at_once] if (each.queue_id, each.kind) == (first.queue_id, first.kind)]
    some = some[: len(place.in_step([each.target for each in some]))]
    ids = [each.target for each in some if not each.keep and (job.near_matches or not each.is_near)]
    refused: dict[int, str] = {}
    if ids and (queue := _owned(job, first.queue_id)):
        sought = SearchText(encryption.decrypt(job.text), near_matches=job.near_matches)
        refused = place.erase(sought, queue, job, ids)
    with _saving(job, mine):
        for why in _REFUSALS:
            Finding.objects.filter(id__in=[each.id for each in some if refused.get(each.target) == why]).update(why=why)
        job.after = some[-1].id


def _finish(job: Erasure, sought: SearchText) -> None:
    job.left, job.text = job.findings.filter(is_left=True).count(), ""
    jobs.finish(job)
    if job.left:
        job.state = Erasure.State.FAILED
    if job.phase == Erasure.Phase.CHECKING:
        _stop_twins(job, sought)


def _stop_twins(job: Erasure, sought: SearchText) -> None:
    """Another search for the text, left waiting, would be the last place that has it."""
    waiting = Erasure.objects.filter(state=Erasure.State.NEEDS_INPUT)
    for other in waiting.only("text", "queue_ids"):
        if set(other.queue_ids) & set(job.queue_ids) and sought.fit([encryption.decrypt(other.text)]) == Fit.WHOLE:
            stop(waiting.filter(id=other.id), _("Stopped, because it named a value that was erased."))


def stop(erasures: QuerySet[Erasure], detail: str) -> None:
    with atomic():
        erasures.filter(finished_at=None).update(
            state=Erasure.State.FAILED, detail=detail, finished_at=clock.now(), text=""
        )
