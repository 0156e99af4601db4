from typing import Any

from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request

from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.operations.definitions import applying, exporting
from queues.operations.definitions.shapes import Applied, ApplyDefinitions, Definitions


class _Unchecked(ApplyDefinitions, kw_only=True):
    """Applying checks the definitions itself, to name every fault."""

    definitions: dict[str, Any]  # type: ignore[assignment]


class Export(ApiView):
    @operation("definitions.export", "Export all the definitions that you can see", reply=Definitions)
    def get(self, request: Request) -> HttpResponse:
        """They hold no secret's value, no URL of a webhook or an alert, and no sensitive value."""
        return reply(exporting.site(self.actor))


class Apply(ApiView):
    @operation("definitions.apply", "Apply definitions, or see what would change", body=ApplyDefinitions, reply=Applied)
    def post(self, request: Request) -> HttpResponse:
        """Everything is checked first. No role, calendar, folder, queue, secret or item is ever deleted."""
        asked = inputs.body(self.http, _Unchecked)
        return reply(applying.apply(self.actor, asked.definitions, dry_run=asked.dry_run, confirm=asked.confirm))


ROUTES = [path("definitions", Export.as_view()), path("definitions/apply", Apply.as_view())]
