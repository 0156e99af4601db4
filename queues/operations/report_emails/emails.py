"""Report emails. Each is its owner's. Queue admins see all of them, and can delete them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db.models import Max, QuerySet
from django.db.transaction import atomic
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from msgspec import UNSET

from queues.access import authorization, folders
from queues.access.authorization import Actor
from queues.common import clock, limits, text
from queues.common.errors import Conflict, Forbidden, Invalid, NotFound
from queues.domain.time import recurrence
from queues.models import AuditEvent, Permission, ReportEmail, ReportSending, Site
from queues.operations.accounts.administration import accounts_locked, cleaned, record_change
from queues.operations.notifications import subscriptions
from queues.operations.report_emails import due_times, scope
from queues.operations.report_emails.shapes import NewReportEmail, ReportEmailChange
from queues.queries.stats import report_days

_PLAIN = ("period", "by", "bot", "has_bot")


def visible(actor: Actor) -> QuerySet[ReportEmail]:
    found = ReportEmail.objects.select_related("owner")
    return found if actor.may(Permission.ADMINISTER_QUEUES) else found.filter(owner=actor.id)


def find(actor: Actor, email_id: int) -> ReportEmail:
    found = visible(actor).filter(id=email_id).first()
    if found is None:
        raise NotFound(_("The report email was not found."), code="report_email_not_found")
    return found


def find_own(actor: Actor, email_id: int) -> ReportEmail:
    found = find(actor, email_id)
    if found.owner_id != actor.id:
        raise Forbidden(_("Only its owner can do this, because the report is made with their rights."))
    return found


def settings_of(actor: Actor, email: ReportEmail) -> dict[str, Any]:
    stored = ("name", "recipients", "cron", "time_zone", "language", *_PLAIN, "paused")
    return {name: getattr(email, name) for name in stored} | scope.names(actor, email)


def last_sendings(found: Sequence[ReportEmail]) -> dict[int, ReportSending]:
    latest = ReportSending.objects.filter(email__in=found).values("email").annotate(newest=Max("id")).values("newest")
    return {each.email_id: each for each in ReportSending.objects.filter(id__in=latest)}


def create(actor: Actor, new: NewReportEmail) -> ReportEmail:
    with accounts_locked(actor):
        email = ReportEmail(owner_id=actor.id, time_zone=Site.objects.get().time_zone)
        email.language = get_language() or settings.LANGUAGE_CODE
        if ReportEmail.objects.filter(owner=actor.id).count() >= limits.REPORT_EMAILS:
            raise Invalid(_("You can have at most %(limit)d report emails.") % {"limit": limits.REPORT_EMAILS})
        _save(actor, email, new, paused=new.paused is True)
        AuditEvent.record(actor.id, "report_email.created", email.name, after=_audited(email))
    return email


def edit(actor: Actor, email_id: int, change_to: Callable[[ReportEmail], ReportEmailChange]) -> ReportEmail:
    with accounts_locked(actor), _held(email_id):
        email = find_own(actor, email_id)
        change, before = change_to(email), _audited(email)
        # What was due by the settings as they were is not lost to the change.
        due_times.add_due(email)
        if change == ReportEmailChange(paused=True):
            # Needs no check, so that one whose queue or recipients are gone can still be paused.
            due_times.pause(email)
        else:
            _save(actor, email, change, paused=email.paused if change.paused is UNSET else change.paused)
        record_change(actor, "report_email.changed", email.name, before, _audited(email))
    return email


def delete(actor: Actor, email_id: int) -> None:
    with _held(email_id):
        email = find(actor, email_id)
        AuditEvent.record(actor.id, "report_email.deleted", email.name, before=_audited(email))
        email.delete()


def send_now(actor: Actor, email_id: int) -> ReportSending:
    """Asking again while it still waits sends it once."""
    with _held(email_id):
        email = find_own(actor, email_id)
        _check_sendable(actor, email)
        days = due_times.days_at(email, clock.now())
        waiting = email.sendings.filter(by_hand=True, state=ReportSending.State.WAITING, **days._asdict())
        if sending := waiting.first():
            return sending
        AuditEvent.record(actor.id, "report_email.sent", email.name, after={"recipients": email.recipients})
        return due_times.add(email, clock.now(), by_hand=True)


@contextmanager
def _held(email_id: int) -> Iterator[None]:
    with atomic():
        ReportEmail.objects.select_for_update().filter(id=email_id).first()
        yield


def _save(actor: Actor, email: ReportEmail, change: ReportEmailChange, *, paused: bool) -> None:
    rule = email.cron, email.time_zone
    for name in _PLAIN:
        if (value := getattr(change, name)) is not UNSET:
            setattr(email, name, value)
    for name, clean in (("name", text.clean_label), ("cron", _clean_cron), ("language", _clean_language)):
        if (value := getattr(change, name)) is not UNSET:
            setattr(email, name, cleaned(name, clean, value))
    if change.time_zone is not UNSET:
        email.time_zone = report_days.zone_named(change.time_zone).key
    if change.recipients is not UNSET:
        email.recipients = subscriptions.checked_recipients(change.recipients)
    _apply_scope(actor, email, change)
    _check_sendable(actor, email)
    if ReportEmail.objects.filter(owner=actor.id, name=email.name).exclude(id=email.id).exists():
        raise Conflict.at("/name", _("You already have a report email with this name."), code="name_taken")
    # Otherwise it stays, so that a save can neither skip a due time nor bring one back.
    if email.paused or rule != (email.cron, email.time_zone):
        if (due_at := email.recurrence.next_due(clock.now())) is None:
            raise recurrence.never_due().under("cron")
        email.next_due_at = clock.to_datetime(due_at)
    email.save()
    if paused:
        due_times.pause(email)


def _apply_scope(actor: Actor, email: ReportEmail, change: ReportEmailChange) -> None:
    """The empty name, which stands for a queue or folder that is gone, changes nothing when it is sent back."""
    if change.queue not in (UNSET, ""):
        email.queue_id = authorization.queue_named(actor, change.queue).id if change.queue else None
    if change.folder not in (UNSET, ""):
        email.in_no_folder = change.folder == folders.NO_FOLDER
        email.folder_id = folders.named(actor, change.folder).id if change.folder and not email.in_no_folder else None


def _check_sendable(actor: Actor, email: ReportEmail) -> None:
    if not scope.queues(actor, email).exists():
        raise Invalid.at("/queue", _("This report would cover no queue that you can see."), code="no_queues")
    allowed = scope.allowed_recipients(actor, email)
    if refused := [address for address in email.recipients if address not in allowed]:
        detail = _(
            "“%(address)s” is not the address of someone who can see every queue in this report. "
            "Only an owner of all those queues can send it to other addresses."
        )
        raise Invalid.at("/recipients", detail % {"address": refused[0]}, code="recipient_not_allowed")


def _clean_cron(line: str) -> str:
    cron = recurrence.clean_cron(line)
    if len(recurrence.parsed(cron).minutes) > 1:
        raise Invalid(_("A report is sent at most once an hour. Give one minute, such as 0."))
    return cron


def _clean_language(code: str) -> str:
    if code not in (codes := dict(settings.LANGUAGES)):
        raise Invalid(_("Choose one of these languages: %(codes)s.") % {"codes": ", ".join(codes)})
    return code


def _audited(email: ReportEmail) -> dict[str, Any]:
    """With ids, since a reader of the audit log may not see the queue."""
    names = ("name", "recipients", "cron", "time_zone", "language", *_PLAIN, "queue_id", "folder_id", "in_no_folder")
    return {"owner": email.owner.name, **{name: getattr(email, name) for name in names}, "paused": email.paused}
