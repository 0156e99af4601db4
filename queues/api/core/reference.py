"""The OpenAPI schema and its reference page. They hold no data, so they need no token."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from queues.api.core.replies import reply


@cache
def _document() -> dict[str, Any]:
    from drf_spectacular.generators import SchemaGenerator

    return SchemaGenerator().get_schema(public=True)


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return reply(_document())


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    from drf_spectacular.views import SpectacularSwaggerSplitView

    view = SpectacularSwaggerSplitView.as_view(url="/api/v1/schema", authentication_classes=[], permission_classes=[])
    return view(request)
