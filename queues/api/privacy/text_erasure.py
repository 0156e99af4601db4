"""Finding a text everywhere in an owner's queues, and erasing it."""

from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from django.utils.translation import gettext as _
from msgspec import UNSET, Meta, Struct, UnsetType
from rest_framework.request import Request

from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.common import limits
from queues.common.codec import Input
from queues.models import Erasure, Finding
from queues.operations.privacy.text_erasure import lifecycle, steps


class NewErasure(Input, kw_only=True):
    text: Annotated[str, Meta(max_length=limits.NAME_LENGTH)]
    queues: (
        Annotated[list[str], Meta(min_length=1, max_length=limits.LIST_ITEMS, description="By default, all you own.")]
        | UnsetType
    ) = UNSET


class ErasureConfirmation(Input, kw_only=True):
    near_matches: Annotated[bool, Meta(description="Also erase the places with `near_match`.")] = False


class PlaceChange(Input, kw_only=True):
    keep: bool


class ErasureView(Struct):
    id: int
    state: Annotated[str, Meta(description="running, needs_input, failed, or done, which means that nothing is left.")]
    phase: Annotated[str, Meta(description="finding, erasing or checking.")]
    found: Annotated[int, Meta(description="Places that had the text.")]
    left: Annotated[int | None, Meta(description="Places that still have it. Null before the last look has ended.")]
    detail: str
    created_at: datetime
    finished_at: datetime | None


class PlaceView(Struct):
    id: int
    queue: str
    kind: Annotated[str, Meta(description=f"One of {', '.join(steps.PLACES)}.")]
    target: Annotated[int, Meta(description="The id of the thing of that kind.")]
    item: int | None
    parts: Annotated[list[str], Meta(description="Where in it, such as `data` or `reason`.")]
    near_match: Annotated[bool, Meta(description="Only inside a longer word or number, or across two values.")]
    keep: bool
    code: Annotated[str | None, Meta(description=f"Why it is left: {', '.join(lifecycle.WHY_LEFT)}.")]
    detail: str


ErasureList = paging.list_of(ErasureView, "ErasureList")
PlaceList = paging.list_of(PlaceView, "PlaceList")


def _view(job: Erasure) -> ErasureView:
    detail = job.detail or (_("The text is still in some places.") if job.left else "")
    return ErasureView(job.id, job.state, job.phase, job.found, job.left, detail, job.created_at, job.finished_at)


def _place_view(place: Finding) -> PlaceView:
    where = place.queue.name, place.kind, place.target, place.item_id, place.parts
    why = place.why or None, str(lifecycle.WHY_LEFT.get(place.why, ""))
    return PlaceView(place.id, *where, place.is_near, place.keep, *why)


class Erasures(ApiView):
    @operation("erasures.list", "List your erasures", query=paging.Paging, reply=ErasureList)
    def get(self, request: Request) -> HttpResponse:
        found, next_url = paging.by_id(self.http, lifecycle.own(self.actor))
        return reply(ErasureList(list(map(_view, found)), next_url))

    @operation("erasures.create", "Find a text everywhere", body=NewErasure, reply=ErasureView, status=202)
    def post(self, request: Request) -> HttpResponse:
        """For owners. Nothing is erased until you confirm. Read it until it is no longer `running`."""
        wanted = inputs.body(self.http, NewErasure)
        names = None if wanted.queues is UNSET else wanted.queues
        return reply(_view(lifecycle.request(self.actor, wanted.text, names)), 202)


class OneErasure(ApiView):
    @operation("erasures.read", "Read an erasure's progress", reply=ErasureView)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(_view(lifecycle.find(self.actor, id)))


class Places(ApiView):
    @operation("erasures.places", "List the places that have the text", query=paging.Paging, reply=PlaceList)
    def get(self, request: Request, id: int) -> HttpResponse:
        """Those that were found or, once the erasure has looked again, those that are left."""
        found, next_url = paging.by_id(self.http, lifecycle.places(self.actor, lifecycle.find(self.actor, id)))
        return reply(PlaceList(list(map(_place_view, found)), next_url))


class OnePlace(ApiView):
    @operation("erasures.keep", "Leave a place out of an erasure", body=PlaceChange, reply=PlaceView)
    def patch(self, request: Request, id: int, place: int) -> HttpResponse:
        keep = inputs.body(self.http, PlaceChange).keep
        return reply(_place_view(lifecycle.set_keep(self.actor, id, place, keep)))


class Confirm(ApiView):
    @operation("erasures.confirm", "Erase the text, and look again", body=ErasureConfirmation, reply=ErasureView)
    def post(self, request: Request, id: int) -> HttpResponse:
        """Backups, and files that were exported earlier, still hold the text."""
        near_matches = inputs.body(self.http, ErasureConfirmation).near_matches
        return reply(_view(lifecycle.confirm(self.actor, id, near_matches=near_matches)))


class Stop(ApiView):
    @operation("erasures.stop", "Stop an erasure, and forget its text", reply=ErasureView)
    def post(self, request: Request, id: int) -> HttpResponse:
        return reply(_view(lifecycle.stop(self.actor, id)))


ROUTES = [
    path("erasures", Erasures.as_view()),
    path("erasures/<int:id>", OneErasure.as_view()),
    path("erasures/<int:id>/places", Places.as_view()),
    path("erasures/<int:id>/places/<int:place>", OnePlace.as_view()),
    path("erasures/<int:id>/confirm", Confirm.as_view()),
    path("erasures/<int:id>/stop", Stop.as_view()),
]
