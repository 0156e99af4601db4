"""Takes what a bot has printed. It is masked with no lock held, and its transaction locks no queue."""

from http import HTTPStatus
from typing import Annotated, Any, NamedTuple

from django.db.transaction import atomic
from django.utils.translation import gettext as _
from msgspec import Meta

from queues import db
from queues.access import runs
from queues.access.authorization import Actor, Right
from queues.common import clock, limits, text
from queues.common.codec import Input
from queues.common.errors import Conflict, Forbidden, Invalid, Problem
from queues.domain import log_lines, states
from queues.domain.log_lines import Line
from queues.domain.masks import secret_masking
from queues.engine.core import transaction
from queues.engine.privacy import secret_masks
from queues.engine.results import lease_calls
from queues.engine.rules import leases
from queues.models import Attempt, Item, Log, LogPart, LogQueue, OpenItem
from queues.operations.logs import masking, parts, rewriting
from queues.queries.logs.rules import Rules

# A claim commits a moment after its attempt's start.
_CLAIM_TIME = 10 * clock.SECOND
_QUEUES = "SELECT queue_id FROM queues_logqueue WHERE log_id = $1"
_QUEUES_WORKED = """
    SELECT DISTINCT (SELECT queue_id FROM queues_item WHERE id = made.item_id) FROM queues_runattempt made
    WHERE run_id = $1 AND started_at >= $2
"""


class LogLine(Input):
    text: Annotated[str, Meta(description="With its line end. It may be several lines, or part of one.")]
    age: Annotated[float, Meta(ge=0, le=limits.YEAR_SECONDS, description="Seconds since it was written.")] = 0


class LogUpload(Input):
    stream: Annotated[
        str, Meta(min_length=1, max_length=limits.NAME_LENGTH, description="Any name for one sender, such as stdout.")
    ]
    offset: Annotated[int, Meta(ge=0, le=limits.LOG_OFFSET, description="The characters that it has sent before.")]
    lines: Annotated[list[LogLine], Meta(max_length=limits.LOG_UPLOAD_LINES)]


class TooFast(Problem):
    status = HTTPStatus.TOO_MANY_REQUESTS.value
    code = "log_too_fast"


class _Target(NamedTuple):
    # The fields that find its log.
    owner: dict[str, Any]
    queue_id: int
    started_at: int
    ended_at: int | None


def to_run(actor: Actor, run_id: int, upload: LogUpload, received_at: int) -> int:
    """Returns the offset that the stream has reached."""
    run, _queue = runs.find(actor, run_id, Right.WORK)
    if run.account_id != actor.id or (actor.run and actor.run.id != run.id):
        raise Forbidden(_("Only a run and its watcher can add to its log."))
    ended_at = run.ended_at and clock.from_datetime(run.ended_at)
    target = _Target({"run_id": run.id}, run.queue_id, clock.from_datetime(run.started_at), ended_at)
    return _receive(actor, target, upload, received_at)


def to_attempt(actor: Actor, lease_name: str, upload: LogUpload, received_at: int) -> int:
    lease = lease_calls.own_lease(actor, lease_name)
    own = {"item": lease.item_id, "queue": lease.queue_id, "lease": lease.secret, "account": actor.id}
    # In the order in which an attempt moves, so that one which ends meanwhile is not missed.
    if held := OpenItem.objects.filter(**own, state=states.LOCKED).first():
        number, started_at, ended_at = held.attempts, held.started_at, None
    elif ended := Attempt.ended(**own):
        number, started_at, ended_at = ended.number, ended.started_at, clock.from_datetime(ended.ended_at)
    else:
        raise leases.not_found()
    owner = {"item_id": lease.item_id, "number": number}
    return _receive(
        actor, _Target(owner, lease.queue_id, clock.from_datetime(started_at), ended_at), upload, received_at
    )


def _receive(actor: Actor, target: _Target, upload: LogUpload, now: int) -> int:
    try:
        stream = text.clean_label(upload.stream)
    except Invalid as problem:
        raise problem.under("stream") from None
    if target.ended_at and now - target.ended_at > limits.LOG_LATE_MINUTES * clock.MINUTE:
        detail = _("This log is closed, since its work ended more than %(minutes)d minutes ago.")
        raise Conflict(detail % {"minutes": limits.LOG_LATE_MINUTES}, code="log_closed")
    sent = [Line(max(now - round(each.age * clock.SECOND), target.started_at), each.text) for each in upload.lines]
    length = sum(len(line.text) for line in sent)
    while True:
        log = Log.objects.filter(**target.owner).first() or Log(**target.owner)
        reached = log.offsets.get(stream, 0)
        if not length or upload.offset + length <= reached:
            return reached
        _check_limits(log, stream, now)
        new = log_lines.split(sent, reached - upload.offset)[1]
        if _store(actor, target, log, stream, new, upload.offset + length, now):
            return upload.offset + length


def _check_limits(log: Log, stream: str, now: int) -> None:
    if stream not in log.offsets and len(log.offsets) >= limits.LOG_STREAMS:
        raise Invalid.at("/stream", _("A log has at most %(limit)d streams.") % {"limit": limits.LOG_STREAMS})
    if log.paced_until - now > limits.LOG_BURST_SECONDS * clock.SECOND:
        raise TooFast(_("This log is being sent too fast. Try again shortly."))


def _store(actor: Actor, target: _Target, seen: Log, stream: str, new: list[Line], reached: int, now: int) -> bool:
    """False if the stream has changed since `seen` was read."""
    length = sum(len(line.text) for line in new)
    gap = reached - length - seen.offsets.get(stream, 0)
    known = {found[0] for found in db.query(_QUEUES, seen.id)} if seen.id else set()
    worked = db.query(_QUEUES_WORKED, seen.run_id, seen.written_at - _CLAIM_TIME) if seen.run_id else []
    queue_ids = {target.queue_id, *known, *(found[0] for found in worked)}
    rules = _rules(seen, queue_ids)
    unfinished = parts.unfinished(seen, stream)
    earlier, is_whole = _earlier(unfinished, gap)
    masked = masking.masked(earlier + new, rules, _secrets(actor, rules), after_gap=not is_whole)
    prepared = parts.prepare(masked, stream, rules.key_id)
    with atomic():
        log = _locked(target, seen)
        if (
            log is None
            or log.offsets.get(stream) != seen.offsets.get(stream)
            or not _take(unfinished, keep=not is_whole)
        ):
            return False
        log.length += gap
        parts.append(log, prepared, rules.key_id)
        paced_until = max(log.paced_until, now) + _time_at_limit(length, rules)
        review_at = now + clock.MINUTE if rules.sensitive or any(part.unmasked for part in prepared) else log.review_at
        Log.objects.filter(id=log.id).update(
            offsets=log.offsets | {stream: reached},
            length=log.length,
            written_at=max(log.written_at, now),
            paced_until=paced_until,
            review_at=review_at,
        )
        oldest_at = target.started_at if log.run_id else None
        links = [LogQueue(log=log, queue_id=each, oldest_at=oldest_at) for each in queue_ids - known]
        LogQueue.objects.bulk_create(links, ignore_conflicts=True)
    # No queue was locked, so an erasure or a new key may have been through the log just before this commit.
    if _rules(log, queue_ids).version != rules.version:
        rewriting.mask_again(log)
    return True


def _rules(log: Log, queue_ids: set[int]) -> Rules:
    return Rules(log, [transaction.current_queue(each) for each in queue_ids], for_storing=True)


def _secrets(actor: Actor, rules: Rules) -> secret_masking.Masker:
    secrets = secret_masks.read_by(actor)
    for queue in rules.queues:
        secrets |= secret_masks.of(queue)
    return secrets


def _earlier(unfinished: LogPart | None, gap: int) -> tuple[list[Line], bool]:
    """The line that the new text continues, and whether nothing is missing before that text."""
    lines = None if gap else parts.unmasked_lines(unfinished) if unfinished else []
    return lines or [], lines is not None


def _take(unfinished: LogPart | None, *, keep: bool) -> bool:
    """With `keep`, the line stays as it is shown, and is not continued."""
    if unfinished is None:
        return True
    as_read = LogPart.objects.filter(id=unfinished.id, lines=unfinished.lines, unmasked=unfinished.unmasked)
    return bool(as_read.update(stream=None, unmasked=None) if keep else as_read.delete()[0])


def _locked(target: _Target, seen: Log) -> Log | None:
    """None if the log has been deleted."""
    if seen.id:
        return Log.objects.select_for_update().filter(id=seen.id).first()
    # Whoever deletes the item waits for this, and then finds the log.
    if seen.item_id and not Item.objects.filter(id=seen.item_id).select_for_update(no_key=True).values_list("id"):
        raise leases.not_found()
    return Log.objects.select_for_update().get_or_create(**target.owner)[0]


def _time_at_limit(length: int, rules: Rules) -> int:
    rate = limits.SENSITIVE_LOG_RATE if rules.sensitive else limits.LOG_RATE
    return max(length * clock.SECOND // rate, clock.SECOND // limits.LOG_UPLOAD_RATE)
