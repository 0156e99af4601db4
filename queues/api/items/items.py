from collections.abc import Sequence
from datetime import tzinfo
from functools import partial

from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request

from queues.access import authorization, folders
from queues.access.authorization import Right
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common import clock
from queues.engine.core import action_types, feed_position
from queues.engine.core.requests import Add
from queues.engine.core.transaction import current_queue
from queues.engine.enqueue import add
from queues.models import Site
from queues.operations.items import item_actions
from queues.queries import item_view
from queues.queries.changes import Span
from queues.queries.filtering import filter_timeout
from queues.queries.filtering.filters import FolderName, ItemFilter, Selection
from queues.queries.item_view import ItemView
from queues.queries.items import item_feed, listing, relatives

ItemList = paging.feed_of(ItemView, "ItemList")


class ItemQuery(ItemFilter, kw_only=True):
    order: listing.Order | None = None
    limit: paging.Limit = paging.DEFAULT_LIMIT
    cursor: paging.TextCursor | None = None


class AllItemsQuery(ItemQuery, kw_only=True):
    folder: FolderName | None = None


def item_views(actor: authorization.Actor, item_ids: Sequence[int]) -> list[ItemView]:
    found, now = item_view.read(item_ids), clock.now()
    queues = {queue_id: current_queue(queue_id) for queue_id in {row.queue_id for row, _contents in found}}
    names = item_view.assignee_names(row for row, _contents in found)
    views = [
        item_view.build(ItemView, queues[row.queue_id], row, contents, now, assignees=names) for row, contents in found
    ]
    relatives.hide_parents(actor, views)
    return views


def item_reply(actor: authorization.Actor, item_id: int, status: int = 200) -> HttpResponse:
    views = item_views(actor, [item_id])
    if not views:
        raise authorization.item_not_found()
    return reply(views[0], status)


def _list_reply(view: ApiView, wanted: ItemQuery, queue_ids: list[int], zone: tzinfo) -> HttpResponse:
    selection = Selection(queue_ids, wanted, zone, view.actor)
    if (since := item_feed.start(selection, wanted.order)) is not None:
        span = Span.of(since, feed_position.advance(queue_ids), wanted.cursor)
        changed = item_feed.page(selection, span, wanted.limit, partial(item_views, view.actor))
        return reply(paging.feed_page(view.http, ItemList, changed))
    with filter_timeout.with_filter(wanted):
        page = listing.page(selection, wanted.order or "arrival", wanted.cursor, wanted.limit)
    # An item may have moved on between finding it and reading it.
    items = [item for item in item_views(view.actor, page.item_ids) if item.state in selection.states]
    return reply(ItemList(items, paging.next_url(view.http, page.next_cursor)))


class QueueItems(ApiView):
    @operation("items.list", "List a queue's items", query=ItemQuery, reply=ItemList)
    def get(self, request: Request, name: str) -> HttpResponse:
        queue = current_queue(authorization.queue_named(self.actor, name).id)
        return _list_reply(self, inputs.query(self.http, ItemQuery), [queue.id], queue.zone)

    @operation("items.add", "Add items", body=Add, reply=add.Added, status=201, idempotent=True)
    def post(self, request: Request, name: str) -> HttpResponse:
        """One invalid item refuses them all. A duplicate key is not an error: its row has the original's id."""
        target = authorization.queue_named(self.actor, name, Right.ADD)
        wanted = inputs.body(self.http, Add)
        return reply(add.add_items(self.actor, target, wanted, self.request_key(f"add {target.id}")), 201)


class AllItems(ApiView):
    @operation("items.search", "List items across the queues that you can see", query=AllItemsQuery, reply=ItemList)
    def get(self, request: Request) -> HttpResponse:
        wanted = inputs.query(self.http, AllItemsQuery)
        queue_ids = list(folders.narrowed(self.actor, wanted.folder).values_list("id", flat=True))
        return _list_reply(self, wanted, queue_ids, Site.zone())


class OneItem(ApiView):
    @operation("items.read", "Read an item", reply=ItemView)
    def get(self, request: Request, id: int) -> HttpResponse:
        authorization.queue_of_item(self.actor, id)
        return item_reply(self.actor, id)

    @operation("items.delete", "Delete an item that is neither locked nor unknown", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        item_actions.act(self.actor, id, action_types.Delete())
        return no_content()


ROUTES = [
    path("queues/<str:name>/items", QueueItems.as_view()),
    path("items", AllItems.as_view()),
    path("items/<int:id>", OneItem.as_view()),
]
