from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct, field
from rest_framework.request import Request

from queues import models
from queues.access.authorization import Actor
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.operations.report_emails import emails
from queues.operations.report_emails.shapes import NewReportEmail, ReportEmailChange
from queues.queries.stats.report_days import By, Preset

_Name = Annotated[str | None, Meta(description="Empty if it was deleted, or you can no longer see it.")]


class ReportSending(Struct, kw_only=True):
    """What became of a due time."""

    id: int
    due_at: datetime
    by_hand: bool
    first: date = field(name="from")
    last: date = field(name="to")
    state: Annotated[str, Meta(description=f"One of {', '.join(models.ReportSending.State.values)}.")]
    fault: Annotated[str | None, Meta(description=f"One of {', '.join(models.ReportSending.Fault.values)}.")]
    tries: int
    sent_to: list[str]


class ReportEmail(Struct):
    id: int
    owner: str
    name: str
    recipients: list[str]
    cron: str
    time_zone: str
    language: str
    period: Preset
    by: By
    queue: _Name
    folder: _Name
    bot: str | None
    has_bot: bool | None
    paused: bool
    in_words: str
    next_due_at: datetime | None
    last_sending: ReportSending | None


ReportEmailList = paging.list_of(ReportEmail, "ReportEmailList")
ReportSendingList = paging.list_of(ReportSending, "ReportSendingList")


def _sending(found: models.ReportSending) -> ReportSending:
    return ReportSending(**{name: getattr(found, name) for name in ReportSending.__struct_fields__})


def _shown(actor: Actor, found: Sequence[models.ReportEmail]) -> list[ReportEmail]:
    last = emails.last_sendings(found)
    return [
        ReportEmail(
            id=each.id,
            owner=each.owner.name,
            **emails.settings_of(actor, each),
            in_words=each.in_words,
            next_due_at=each.next_due_at,
            last_sending=_sending(last[each.id]) if each.id in last else None,
        )
        for each in found
    ]


class ReportEmails(ApiView):
    @operation("report_emails.list", "List report emails", query=paging.Paging, reply=ReportEmailList)
    def get(self, request: Request) -> HttpResponse:
        """Your own. A queue admin gets everyone's."""
        found, next_url = paging.by_id(self.http, emails.visible(self.actor))
        return reply(ReportEmailList(_shown(self.actor, found), next_url))

    @operation(
        "report_emails.create", "Email a report on a schedule", body=NewReportEmail, reply=ReportEmail, status=201
    )
    def post(self, request: Request) -> HttpResponse:
        """The report is made with the rights that you have at each due time."""
        return reply(_shown(self.actor, [emails.create(self.actor, inputs.body(self.http, NewReportEmail))])[0], 201)


class OneReportEmail(ApiView):
    @operation("report_emails.read", "Read a report email", reply=ReportEmail)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(_shown(self.actor, [emails.find(self.actor, id)])[0])

    @operation("report_emails.change", "Change or pause a report email", body=ReportEmailChange, reply=ReportEmail)
    def patch(self, request: Request, id: int) -> HttpResponse:
        change = inputs.body(self.http, ReportEmailChange)
        return reply(_shown(self.actor, [emails.edit(self.actor, id, lambda _saved: change)])[0])

    @operation("report_emails.delete", "Delete a report email", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        emails.delete(self.actor, id)
        return no_content()


class SendNow(ApiView):
    @operation("report_emails.send", "Send a report email now", reply=ReportSending, status=202)
    def post(self, request: Request, id: int) -> HttpResponse:
        """It goes within seconds, also while it is paused. Asking again until then sends it once."""
        return reply(_sending(emails.send_now(self.actor, id)), 202)


class Sendings(ApiView):
    @operation("report_emails.sendings", "List what was sent", query=paging.Paging, reply=ReportSendingList)
    def get(self, request: Request, id: int) -> HttpResponse:
        found, next_url = paging.by_id(self.http, emails.find(self.actor, id).sendings.all())
        return reply(ReportSendingList([_sending(each) for each in found], next_url))


ROUTES = [
    path("report-emails", ReportEmails.as_view()),
    path("report-emails/<int:id>", OneReportEmail.as_view()),
    path("report-emails/<int:id>/send", SendNow.as_view()),
    path("report-emails/<int:id>/sendings", Sendings.as_view()),
]
