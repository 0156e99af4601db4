"""Sends the reports that are due. One worker at a time has a sending, and records each recipient as it goes."""

import hashlib
import time
from functools import cache, partial
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.db.transaction import atomic

from queues.access import authorization
from queues.common import clock
from queues.common.isolation import Failures
from queues.models import Account, AuditEvent, ReportEmail, ReportSending, Site, WorkMail
from queues.operations.notifications import alerts
from queues.operations.report_emails import due_times, message, scope
from queues.queries.stats import periods

State, Fault = ReportSending.State, ReportSending.Fault

# How long a sending whose worker was killed waits for another.
TURN = 5 * clock.MINUTE
# Minutes before each retry: a day in all.
WAITS = (1, 4, 10, 15, 30, *[60] * 23)
_RUN_SECONDS = 45
_WORTH_A_RETRY = (Fault.NO_MAIL, Fault.MAIL, Fault.RECIPIENT, Fault.ERROR)


def take_asked_for() -> bool:
    """Whether a worker should be sent at once for "Send now". It says so once for each sending."""
    new = ReportSending.objects.filter(state=State.WAITING, by_hand=True, turn=0)
    if not new.exists():
        return False
    with atomic():
        return bool(new.update(turn=1))


def send_due() -> None:
    due_times.add_all_due()
    if Site.objects.get().outbox_held:
        return
    waiting = ReportSending.objects.filter(state=State.WAITING)
    ends = time.monotonic() + _RUN_SECONDS
    with Failures() as failures:
        # Those that were tried longest ago come first, so a slow mail server leaves none out for good.
        due = waiting.filter(taken_until__lte=clock.now()).order_by("taken_until", "id")
        for sending_id, turn in list(due.values_list("id", "turn")):
            if time.monotonic() > ends:
                return
            with atomic():
                if not waiting.filter(id=sending_id, turn=turn).update(turn=turn + 1, taken_until=clock.now() + TURN):
                    continue
            with failures.isolated(f"Report sending {sending_id}"):
                _try(waiting.filter(id=sending_id, turn=turn + 1))


def _try(mine: QuerySet[ReportSending]) -> None:
    sending = mine.select_related("email__owner").first()
    if sending is None:
        return
    fault: str | None = Fault.ERROR
    try:
        fault = _send(sending, mine)
    finally:
        _record(sending, mine, fault)


def _send(sending: ReportSending, mine: QuerySet[ReportSending]) -> str | None:
    email, owner = sending.email, authorization.actor_for(sending.email.owner)
    if not owner.uses_queues or email.owner.tokens_have_lapsed:
        return Fault.OWNER_LEFT
    if not scope.queues(owner, email).exists():
        return Fault.NO_QUEUES
    wanted: dict[str, Any] = {name: getattr(email, name) for name in ("by", "time_zone", "bot", "has_bot")}
    wanted |= scope.names(owner, email)
    report = periods.report(owner, periods.ReportQuery(first=sending.first, last=sending.last, **wanted))
    allowed = scope.allowed_recipients(owner, email, report)
    written = cache(partial(message.write, email, report))
    fault: str | None = None if allowed == email.recipients else Fault.NOT_ALLOWED
    # A message for each, so that one address that is refused neither stops nor repeats the others.
    for address, people in scope.people([each for each in allowed if each not in sending.sent_to]).items():
        with atomic():
            if not mine.update(taken_until=clock.now() + TURN):
                break
        words, workbook = written(_language(people) or email.language)
        if failure := alerts.mail(words, [address], {"Message-ID": _message_id(sending, address)}, [workbook]).fault:
            fault = failure
            continue
        sending.sent_to.append(address)
        with atomic():
            ReportSending.objects.filter(id=sending.id).update(sent_to=sending.sent_to)
    return fault


def _language(people: list[Account]) -> str | None:
    known = WorkMail.objects.filter(account__in=people, language__in=dict(settings.LANGUAGES))
    return known.values_list("language", flat=True).first()


def _message_id(sending: ReportSending, address: str) -> str:
    """The same for a message that goes again because its worker was killed before it could record it."""
    digest = hashlib.sha256(repr([sending.email_id, sending.id, sending.due_at, address]).encode())
    return f"<{digest.hexdigest()[:32]}@controlroom>"


def _record(sending: ReportSending, mine: QuerySet[ReportSending], fault: str | None) -> None:
    state, wait = State.FAILED if fault else State.SENT, 0
    if fault in _WORTH_A_RETRY and sending.tries < len(WAITS):
        state, wait = State.WAITING, WAITS[sending.tries] * clock.MINUTE
    with atomic():
        # The email is locked before its sendings, as everywhere.
        email = ReportEmail.objects.select_for_update().filter(id=sending.email_id).first()
        mine.update(state=state, fault=fault, tries=sending.tries + 1, taken_until=clock.now() + wait)
        if fault == Fault.OWNER_LEFT and email and not email.paused:
            due_times.pause(email)
            AuditEvent.record(None, "report_email.stopped", email.name, after={"owner": email.owner.name})
