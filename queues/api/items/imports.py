import hashlib
from datetime import datetime
from typing import Annotated, Any

import msgspec
from django.http import HttpResponse
from django.urls import path
from django.utils.translation import gettext as _
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import authorization
from queues.access.authorization import Right
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common import codec, limits
from queues.common.errors import Invalid
from queues.domain.masks import masking
from queues.models import Import
from queues.operations.imports import first_rejected, lifecycle, source
from queues.spreadsheets.options import Options, Question, RowNumber


class Upload(Options, kw_only=True):
    file: Annotated[str, Meta(extra_json_schema={"format": "binary"})]


class ChangedRow(Struct):
    row: int
    item: int | None
    fields: list[str]


class ImportView(Struct):
    """Until rows are added, `duplicates` and `rejected` are what the check found."""

    id: int
    queue: str
    name: str
    state: Annotated[str, Meta(description="running, needs_input, done or failed.")]
    phase: Annotated[str, Meta(description="preview, checking or adding.")]
    rows: int
    added: int
    duplicates: int
    changed: Annotated[int, Meta(description="Those of the duplicates that have other values than their item.")]
    first_changed: Annotated[list[ChangedRow], Meta(description="The first 20 of them. Empty in a list of imports.")]
    rejected: int
    hidden: int
    left_out: Annotated[int, Meta(description="Rows that are not items.")]
    by_state: Annotated[dict[str, int] | None, Meta(description="Of history: the added rows, as they arrived.")]
    corrects: Annotated[int | None, Meta(description="The import whose file this one corrects.")]
    remembered: Annotated[source.Remembered | None, Meta(description="The choices taken from an earlier import.")]
    detail: str
    questions: list[Question]
    batch: int | None
    created_by: str
    created_at: datetime
    finished_at: datetime | None
    withdrawn_at: Annotated[datetime | None, Meta(description="When its batch was withdrawn.")]
    erased_at: Annotated[datetime | None, Meta(description="When its stored file and rejected rows were erased.")]
    erased_rows: Annotated[int, Meta(description="Rows that erasure and retention have taken out of the file.")]


ImportList = paging.list_of(ImportView, "ImportList")


def _view(job: Import, changed_shown: int = 20) -> ImportView:
    changed = first_rejected.changed(job, changed_shown)
    named: dict[str, Any] = {
        "queue": job.queue.name,
        "questions": source.questions_of(job),
        "detail": masking.in_message(job.queue.is_sensitive, job.detail),
        "first_changed": [ChangedRow(each.row, each.item_id, each.changed or []) for each in changed],
        "corrects": source.given_options(job).corrects,
        "remembered": source.remembered_by(job),
        "batch": job.batch_id,
        "withdrawn_at": job.batch.withdrawn_at if job.batch else None,
        "created_by": job.account.name,
    }
    return ImportView(
        **{name: getattr(job, name) for name in ImportView.__struct_fields__ if name not in named}, **named
    )


class QueueImports(ApiView):
    body_limit = limits.IMPORT_BYTES + limits.MB

    @operation("imports.list", "List your imports, or all of them as an owner", query=paging.Paging, reply=ImportList)
    def get(self, request: Request, name: str) -> HttpResponse:
        found, next_url = paging.by_id(
            self.http, lifecycle.visible(self.actor, authorization.queue_named(self.actor, name))
        )
        return reply(ImportList([_view(job, 0) for job in found], next_url))

    @operation("imports.create", "Import a file", form=Upload, reply=ImportView, status=202, idempotent=True)
    def post(self, request: Request, name: str) -> HttpResponse:
        """CSV, TSV, XLSX, XLS, ODS or JSON Lines. Read the import until its `state` is no longer `running`."""
        target = authorization.queue_named(self.actor, name, Right.ADD)
        uploads = self.http.FILES.getlist("file")
        if len(uploads) != 1 or len(self.http.FILES) != 1:
            raise Invalid.at("/file", _("Send one file as multipart/form-data, in a part named “file”."))
        options = inputs.form(self.http.POST, Options)
        # The boundary between the parts differs each time, so a repeat is known by what they hold.
        content = hashlib.file_digest(uploads[0].file, "sha256").digest() + codec.to_stored(options).encode()  # type: ignore[call-overload]
        key = self.request_key(f"import {target.id}", content)
        return reply(_view(lifecycle.create(self.actor, target, uploads[0], options, key=key)), 202)


class OneImport(ApiView):
    @operation("imports.read", "Read an import's progress", reply=ImportView)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(_view(lifecycle.find(self.actor, id)))

    @operation("imports.discard", "Discard an import that has added nothing", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """To undo one that has added items, withdraw its `batch`."""
        lifecycle.discard(self.actor, id)
        return no_content()


class Answers(Options, kw_only=True, omit_defaults=True):
    """An answer's value is always a string, and can be sent back as it is."""

    header_row: RowNumber | Annotated[str, Meta(pattern="^[1-9][0-9]{0,5}$")] | None = None  # type: ignore[assignment]


class Resume(ApiView):
    @operation("imports.resume", "Answer an import's questions", body=Answers, reply=ImportView, status=202)
    def post(self, request: Request, id: int) -> HttpResponse:
        lifecycle.find(self.actor, id)
        answers = codec.convert(msgspec.to_builtins(inputs.body_or_form(self.http, Answers)), Options, from_text=True)
        return reply(_view(lifecycle.resume(self.actor, id, answers)), 202)


ROUTES = [
    path("queues/<str:name>/imports", QueueImports.as_view()),
    path("imports/<int:id>", OneImport.as_view()),
    path("imports/<int:id>/resume", Resume.as_view()),
]
