from django.http import HttpResponse
from django.urls import path
from msgspec import Struct
from rest_framework.request import Request

from queues import models
from queues.access import authorization
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.operations import saved_views
from queues.operations.saved_views import NewView, ViewChange
from queues.queries.filtering.filters import ItemFilter


class SavedView(Struct):
    id: int
    name: str
    shared: bool
    created_by: str
    filter: ItemFilter
    order: str
    columns: list[str]


SavedViewList = paging.list_of(SavedView, "SavedViewList")


def _shown(view: models.SavedView) -> SavedView:
    view = saved_views.shown(view)
    layout = saved_views.layout_of(view)
    return SavedView(view.id, view.name, view.shared, view.account.name, layout.filter, layout.order, layout.columns)


class QueueViews(ApiView):
    @operation("views.list", "List your saved views, and the shared ones", query=paging.Paging, reply=SavedViewList)
    def get(self, request: Request, name: str) -> HttpResponse:
        found, next_url = paging.by_id(
            self.http, saved_views.visible(self.actor, authorization.queue_named(self.actor, name))
        )
        return reply(SavedViewList([_shown(view) for view in found], next_url))

    @operation("views.create", "Save a view", body=NewView, reply=SavedView, status=201)
    def post(self, request: Request, name: str) -> HttpResponse:
        """Only the queue's owners can share one."""
        target = authorization.queue_named(self.actor, name)
        return reply(_shown(saved_views.create(self.actor, target, inputs.body(self.http, NewView))), 201)


class OneView(ApiView):
    @operation("views.read", "Read a saved view", reply=SavedView)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(_shown(saved_views.find(self.actor, id)[0]))

    @operation("views.change", "Rename, share or replace a saved view", body=ViewChange, reply=SavedView)
    def patch(self, request: Request, id: int) -> HttpResponse:
        return reply(_shown(saved_views.change(self.actor, id, inputs.body(self.http, ViewChange))))

    @operation("views.delete", "Delete a saved view", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        saved_views.delete(self.actor, id)
        return no_content()


ROUTES = [path("queues/<str:name>/views", QueueViews.as_view()), path("views/<int:id>", OneView.as_view())]
