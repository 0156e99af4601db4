"""The queue page."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from queues import access
from queues.access import Right
from queues.engine.transaction import current_queue
from queues.models import Grant, Queue
from queues.reports import suspensions
from queues.reports.filters import Selection
from queues.reports.queue_status import statuses
from queues.web.queues import curl, filters, table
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
        "matching": filters.known_count(status.counts, wanted),
        "table": table.build(queue, Selection([queue.id], wanted, queue.zone), request.GET.get("cursor")),
    }
    if not status.total:
        site = request.build_absolute_uri("/")
        context["curl"] = curl.add_line(site, queue) if Right.ADD in rights else curl.claim_line(site, queue)
    return render(request, "queues/detail.html", context)


def _lacks_consumers(queue: Queue) -> bool:
    return queue.state != Queue.State.DRAFT and not queue.grants.filter(kind=Grant.Kind.CONSUMER).exists()
