"""The item page."""

from typing import Annotated

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe
from msgspec import Meta, Struct

from queues import access, codec
from queues.models import Item
from queues.reports import item_history, listing
from queues.web.items import history, lateness, values
from queues.web.request import PageRequest

PAGE_ATTEMPTS = 20
_PARTS = {"data": _("Data"), "checkpoint": _("Checkpoint"), "output": _("Output")}


class _Query(Struct):
    before: Annotated[int, Meta(ge=1)] | None = None


def _visible_item(request: PageRequest, item_id: int) -> Item:
    access.queue_of_item(request.actor, item_id)
    found = listing.items([item_id])
    if not found:
        raise access.item_not_found()
    return found[0]


@require_safe
def item_detail(request: PageRequest, item_id: int) -> HttpResponse:
    item = _visible_item(request, item_id)
    before = codec.convert(request.GET.dict(), _Query, from_text=True).before
    shown = item_history.attempts(item.id, PAGE_ATTEMPTS, before or item.progress.attempts + 1)[::-1]
    stored = {name: getattr(item, name) for name in _PARTS}
    context = {
        "item": item,
        "progress": item.progress,
        "queue": item.queue,
        "late_at": lateness.measured_at(item) if lateness.is_late(item) else None,
        "parts": [(name, _PARTS[name], values.part(value)) for name, value in stored.items() if value is not None],
        "history": [history.entry(attempt) for attempt in shown],
        "before": before,
        "earlier": shown[-1].number if shown and shown[-1].number > 1 else None,
        "reported_late": item_history.reported_late(item.id),
    }
    return render(request, "items/detail.html", context)


@require_safe
def item_json(request: PageRequest, item_id: int, part: str) -> HttpResponse:
    """The whole of a value that the page may have shortened."""
    item = _visible_item(request, item_id)
    if part not in _PARTS:
        raise Http404
    response = HttpResponse(getattr(item, part) or "null", "application/json; charset=utf-8")
    # A browser's own JSON viewer may round long numbers.
    response["Content-Disposition"] = f'attachment; filename="item-{item.id}-{part}.json"'
    return response
