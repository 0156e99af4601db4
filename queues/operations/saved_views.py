"""Saved views. Each is its author's own, until an owner of the queue shares theirs with all who see the queue."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Annotated

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from msgspec import UNSET, Meta, UnsetType, field

from queues.access import authorization
from queues.access.authorization import Actor, QueueAccess, Right
from queues.common import codec, limits, text
from queues.common.codec import Input
from queues.common.errors import Conflict, Invalid, NotFound, Problem
from queues.domain.masks import masked_filters
from queues.domain.masks.masking import Masker
from queues.engine.core.transaction import current_queue
from queues.models import Account, Queue, SavedView
from queues.queries import value_digests
from queues.queries.filtering.filters import ItemFilter, Selection
from queues.queries.items import columns, listing


class Layout(Input, kw_only=True):
    filter: ItemFilter = field(default_factory=ItemFilter)
    order: listing.Order = "open_first"
    columns: Annotated[list[str], Meta(description="Empty for the queue's usual ones.")] = []


class NewView(Layout, kw_only=True):
    name: str
    shared: bool = False


class ViewChange(Input, kw_only=True):
    name: str | UnsetType = UNSET
    shared: bool | UnsetType = UNSET
    filter: ItemFilter | UnsetType = UNSET
    order: listing.Order | UnsetType = UNSET
    columns: list[str] | UnsetType = UNSET


def layout_of(view: SavedView) -> Layout:
    return codec.convert(codec.loads(view.layout), Layout)


def layout_in(new: NewView) -> Layout:
    return Layout(filter=new.filter, order=new.order, columns=new.columns)


def shown(view: SavedView) -> SavedView:
    """By today's marks and items. A view that is not shared holds only what its one reader typed."""
    view = copy(view)
    if view.shared and (queue := current_queue(view.queue_id)).sensitive_fields:
        _mask(view, value_digests.for_reading(queue))
    return view


def _mask(view: SavedView, masker: Masker) -> None:
    view.name, view.layout = masked_filters.of_view(masker, view.name, view.layout)


def visible(actor: Actor, target: QueueAccess) -> QuerySet[SavedView]:
    return SavedView.objects.filter(Q(account=actor.id) | Q(shared=True), queue=target.id).select_related("account")


def find(actor: Actor, view_id: int) -> tuple[SavedView, QueueAccess]:
    missing = NotFound(_("The view was not found."), code="view_not_found")
    view = SavedView.objects.filter(Q(account=actor.id) | Q(shared=True), id=view_id).first()
    if view is None:
        raise missing
    return view, authorization.queue_holding(actor, view.queue_id, Right.SEE, missing)


def may_change(actor: Actor, view: SavedView, rights: frozenset[Right]) -> bool:
    return view.account_id == actor.id or Right.MANAGE in rights


def find_to_change(actor: Actor, view_id: int) -> tuple[SavedView, QueueAccess]:
    view, target = find(actor, view_id)
    return view, target if view.account_id == actor.id else target.require(Right.MANAGE)


def create(actor: Actor, target: QueueAccess, new: NewView) -> SavedView:
    view = SavedView(queue_id=target.id, account_id=actor.id, name=new.name, shared=new.shared)
    with transaction.atomic():
        _save(view, target, layout_in(new))
    return view


@contextmanager
def held(view_id: int) -> Iterator[None]:
    """A transaction in which nobody else changes the view."""
    with transaction.atomic():
        SavedView.objects.select_for_update().filter(id=view_id).first()
        yield


def change(actor: Actor, view_id: int, changes: ViewChange) -> SavedView:
    with held(view_id):
        view, target = find_to_change(actor, view_id)
        layout, seen = layout_of(view), shown(view)
        # What is sent back as it was shown stands for what is there.
        as_shown = {"name": seen.name, "filter": layout_of(seen).filter}
        for part in changes.__struct_fields__:
            if (value := getattr(changes, part)) not in (UNSET, as_shown.get(part, UNSET)):
                setattr(layout if part in layout.__struct_fields__ else view, part, value)
        _save(view, target, layout)
    return view


def delete(actor: Actor, view_id: int) -> None:
    with transaction.atomic():
        find_to_change(actor, view_id)[0].delete()


def tidy(view: SavedView, queue: Queue, layout: Layout) -> None:
    """Checks the view and gives it the layout, in memory only."""
    try:
        view.name = text.clean_label(view.name)
    except Problem as problem:
        raise problem.under("name") from None
    try:
        Selection([queue.id], layout.filter, queue.zone)
    except Problem as problem:
        raise problem.under("filter") from None
    listing.check_shown_order(layout.order, layout.filter)
    layout.columns = columns.checked(layout.columns)
    view.layout = codec.to_stored(layout)
    if view.shared:
        _mask(view, value_digests.QueueMasker(queue))
    view.name_key = text.caseless(view.name)


def _save(view: SavedView, target: QueueAccess, layout: Layout) -> None:
    if view.shared:
        target.require(Right.MANAGE)
    tidy(view, current_queue(target.id), layout)
    # An account's saves take turns, so that a form sent twice makes one view.
    Account.objects.select_for_update(no_key=True).get(id=view.account_id)
    others = SavedView.objects.filter(queue=target.id, account=view.account_id).exclude(id=view.id)
    if others.filter(name_key=view.name_key).exists():
        raise Conflict.at("/name", _("A view with this name already exists."), code="name_taken")
    if others.count() >= limits.SAVED_VIEWS:
        raise Invalid(_("You can save at most %(limit)d views of one queue.") % {"limit": limits.SAVED_VIEWS})
    view.save()
