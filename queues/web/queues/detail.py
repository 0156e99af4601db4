"""The queue page."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from queues import access, states
from queues.access import Right
from queues.engine.transaction import current_queue
from queues.errors import Invalid
from queues.models import Grant, Queue
from queues.models.tally import Counts
from queues.reports import suspensions
from queues.reports.filters import ItemFilter, Selection
from queues.reports.queue_status import statuses
from queues.web.queues import curl, filters, table
from queues.web.repair import offers
from queues.web.request import PageRequest


@require_safe
def queue_detail(request: PageRequest, queue_id: int) -> HttpResponse:
    rights = access.queue_by_id(request.actor, queue_id).rights
    queue = current_queue(queue_id)
    (status,) = statuses([queue])
    wanted = filters.from_query(request.GET)
    context: dict[str, Any] = {
        "queue": queue,
        "rights": rights,
        "status": status,
        "suspended": suspensions.of(status.flow),
        "lacks_consumers": _lacks_consumers(queue),
        "wanted": wanted,
        "state_filters": filters.state_filters(status.counts, wanted),
        "filter_query": urlencode(filters.as_query(wanted)),
        "chips": filters.chips(queue, wanted, request.GET),
        "batches": filters.batch_choices(queue, wanted),
        "bulk": offers.for_items(wanted.state or states.ALL, rights),
        **_items(request, queue, status.counts, wanted),
    }
    if not status.total:
        site = request.build_absolute_uri("/")
        context["curl"] = curl.add_line(site, queue) if Right.ADD in rights else curl.claim_line(site, queue)
    return render(request, "queues/detail.html", context)


def _items(request: PageRequest, queue: Queue, counts: Counts, wanted: ItemFilter) -> dict[str, Any]:
    order, cursor = filters.order_of(request.GET, wanted), request.GET.get("cursor")
    try:
        selection = Selection([queue.id], wanted, queue.zone)
    except Invalid as problem:
        # A filter that is half typed is no reason to leave the page.
        return {"order": order, "filter_problem": problem.detail}
    shown = table.build(queue, selection, order if states.PENDING in selection.states else "open_first", cursor)
    is_whole = not cursor and not shown.next_cursor
    matching = len(shown.rows) if is_whole else filters.known_count(counts, wanted)
    return {"order": order, "table": shown, "matching": matching}


def _lacks_consumers(queue: Queue) -> bool:
    return queue.state != Queue.State.DRAFT and not queue.grants.filter(kind=Grant.Kind.CONSUMER).exists()
