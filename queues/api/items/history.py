from datetime import datetime
from typing import Annotated

from django.http import HttpResponse, StreamingHttpResponse
from django.urls import URLPattern, path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import authorization
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.models import Site
from queues.queries.audit import audit_entries, audit_log, audit_search, audit_sheet
from queues.queries.audit.audit_log import AuditFilter
from queues.queries.items import item_history
from queues.spreadsheets.writing.response import FORMATS, respond


class History(Struct):
    """`added_by` is null for an item from version 0.1.0 of which it cannot be known."""

    added_by: str | None
    imported_at: Annotated[datetime | None, Meta(description="When it was imported as history, if it was.")]
    attempts: list[item_history.AttemptView]
    events: list[audit_log.Event]


class ItemHistory(ApiView):
    @operation("items.history", "Read who added an item, its attempts and its changes", reply=History)
    def get(self, request: Request, id: int) -> HttpResponse:
        """The latest 1,000 of each, oldest first, and at most 16 MB of events. The audit log has all."""
        authorization.queue_of_item(self.actor, id)
        origin = item_history.added_by(id), item_history.imported_at(id)
        events, _has_earlier = item_history.events(id)
        return reply(History(*origin, item_history.attempts(self.actor, id), events))


class AuditQuery(AuditFilter, kw_only=True):
    grouped: Annotated[bool, Meta(description="Lists an action on many items as one entry, as the page does.")] = False
    limit: paging.Limit = paging.DEFAULT_LIMIT
    cursor: paging.Cursor = 0


EventList = paging.list_of(audit_entries.Entry, "EventList")


class AuditLog(ApiView):
    @operation("audit.list", "Read the audit log, oldest first", query=AuditQuery, reply=EventList)
    def get(self, request: Request) -> HttpResponse:
        """`action` matches from its start, so `item.` finds every action on an item."""
        audit_search.require_reader(self.actor, self.http.GET.get("folder"))
        wanted = inputs.query(self.http, AuditQuery)
        search = audit_search.Search(self.actor, wanted, Site.zone(), grouped=wanted.grouped)
        page = search.page(wanted.cursor, wanted.limit, newest=False)
        return reply(EventList(page.events, paging.next_url(self.http, page.next_cursor)))


def _download(extension: str) -> URLPattern:
    kind, media_type = extension.upper(), FORMATS[extension].media_type

    class AuditFile(ApiView):
        @operation(f"audit.export_{extension}", f"Download the audit log as {kind}", query=AuditFilter, file=media_type)
        def get(self, request: Request) -> StreamingHttpResponse:
            audit_search.require_reader(self.actor, self.http.GET.get("folder"))
            wanted = inputs.query(self.http, AuditFilter)
            return respond(audit_sheet.download(self.actor, wanted, Site.zone()), extension)

    return path(f"audit/export.{extension}", AuditFile.as_view())


ROUTES = [
    path("items/<int:id>/history", ItemHistory.as_view()),
    path("audit", AuditLog.as_view()),
    *map(_download, FORMATS),
]
