from collections.abc import Callable

from django.http import StreamingHttpResponse
from django.urls import URLPattern, path
from rest_framework.request import Request

from queues.access import authorization, folders
from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.common import clock
from queues.engine.core import feed_position
from queues.engine.core.transaction import current_queue
from queues.operations.imports import downloads
from queues.queries.changes import Span
from queues.queries.filtering.filters import FolderName, ItemFilter
from queues.queries.items import export, item_feed, listing
from queues.spreadsheets.writing.response import FORMATS, respond


class ExportQuery(ItemFilter, kw_only=True):
    order: listing.Order | None = None


class AllItemsExportQuery(ExportQuery, kw_only=True):
    folder: FolderName | None = None


def _items_reply(items: export.Export, order: str | None, extension: str) -> StreamingHttpResponse:
    if (since := item_feed.start(items.selection, order)) is None:
        return respond(items.download(order or "arrival"), extension)
    span = Span.of(since, feed_position.advance(items.selection.queue_ids))
    response = respond(items.download_changes(span), extension)
    response["Next-Updated-After"] = clock.to_datetime(span.next_since).isoformat().replace("+00:00", "Z")
    return response


def _routes(extension: str) -> list[URLPattern]:
    def described(name: str, what: str, query: type | None = None) -> Callable:
        summary = f"Download {what} as {extension.upper()}"
        return operation(f"{name}_{extension}", summary, query=query, file=FORMATS[extension].media_type)

    class Export(ApiView):
        @described("items.export", "a queue's items", ExportQuery)
        def get(self, request: Request, name: str) -> StreamingHttpResponse:
            queue = current_queue(authorization.queue_named(self.actor, name).id)
            wanted = inputs.query(self.http, ExportQuery)
            return _items_reply(export.of_queue(self.actor, queue, wanted), wanted.order, extension)

    class AllItems(ApiView):
        @described("items.export_all", "the items of the queues that you can see", AllItemsExportQuery)
        def get(self, request: Request) -> StreamingHttpResponse:
            wanted = inputs.query(self.http, AllItemsExportQuery)
            queues = folders.narrowed(self.actor, wanted.folder)
            return _items_reply(export.across(self.actor, queues, wanted), wanted.order, extension)

    class Rejected(ApiView):
        @described("imports.rejected", "an import's rejected rows")
        def get(self, request: Request, id: int) -> StreamingHttpResponse:
            return respond(downloads.rejected(self.actor, id), extension)

    class LeftOut(ApiView):
        @described("imports.left_out", "the rows that an import leaves out")
        def get(self, request: Request, id: int) -> StreamingHttpResponse:
            return respond(downloads.left_out(self.actor, id), extension)

    class Results(ApiView):
        @described("imports.results", "an import's rows with their outcomes")
        def get(self, request: Request, id: int) -> StreamingHttpResponse:
            return respond(downloads.results(self.actor, id), extension)

    return [
        path(f"queues/<str:name>/export.{extension}", Export.as_view()),
        path(f"items/export.{extension}", AllItems.as_view()),
        path(f"imports/<int:id>/rejected.{extension}", Rejected.as_view()),
        path(f"imports/<int:id>/left-out.{extension}", LeftOut.as_view()),
        path(f"imports/<int:id>/results.{extension}", Results.as_view()),
    ]


ROUTES = [route for extension in FORMATS for route in _routes(extension)]
