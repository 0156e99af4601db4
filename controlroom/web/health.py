from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from queues import db
from queues.api.reports.monitoring import Status
from queues.queries.health import probes


@login_not_required
@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain; charset=utf-8")


@login_not_required
@require_safe
@never_cache
def readyz(request: HttpRequest) -> HttpResponseBase:
    """Only the database decides: bots need no broker. A caller with no token learns nothing but the verdict."""
    if not probes.database_answers():
        response = HttpResponse("not ready\n", "text/plain; charset=utf-8", 503, headers={"Retry-After": "2"})
        # The probe logs an outage once. Django would log each check.
        response._has_been_logged = True  # type: ignore[attr-defined]
        return response
    if request.headers.get("Authorization", "").lower().startswith("bearer "):
        db.close_if_stale()
        return Status.as_view()(request)
    return HttpResponse("ready\n", content_type="text/plain; charset=utf-8")
