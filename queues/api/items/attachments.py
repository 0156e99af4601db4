from datetime import datetime
from functools import partial
from typing import Annotated, Any

from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path
from django.utils.translation import gettext as _
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.access import authorization
from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import no_content, reply
from queues.common import limits
from queues.common.codec import Input
from queues.common.errors import Invalid, TooLarge
from queues.models import Attachment
from queues.operations import stored_files
from queues.operations.items import attachment_download, attachments
from queues.storage import files

_BYTES = "application/octet-stream"
_SERVED_AS_IS = sorted(attachment_download.SERVED_AS_IS)


class Naming(Input, kw_only=True):
    name: Annotated[str, Meta(description="The file's name. Needed when the body is the bare bytes.")] | None = None


class AttachmentUpload(Input, kw_only=True):
    file: Annotated[str, Meta(extra_json_schema={"format": "binary"})]


class AttachmentView(Struct):
    """`item` is null while an upload waits for one. `attempt` is null unless the file came through a lease."""

    id: int
    item: int | None
    attempt: int | None
    name: str
    size: int
    content_type: str
    sha256: str
    created_at: datetime


AttachmentList = paging.list_of(AttachmentView, "AttachmentList")


def _view(each: Attachment) -> AttachmentView:
    return AttachmentView(
        each.id, each.item_id, each.attempt, each.name, each.size, each.content_type, each.sha256, each.created_at
    )


class _Uploads(ApiView):
    body_limit = limits.ATTACHMENT_BYTES + limits.MB

    def store(self, place: attachments.Place) -> HttpResponse:
        name = inputs.query(self.http, Naming).name
        source: files.Readable
        if self.http.content_type == "multipart/form-data":
            uploads = self.http.FILES.getlist("file")
            if len(uploads) != 1 or len(self.http.FILES) != 1:
                raise Invalid.at("/file", _("Send one file as multipart/form-data, in a part named “file”."))
            inputs.form(self.http.POST, Input)
            source, name = uploads[0], name or uploads[0].name
        else:
            self._check_bare(name)
            source = self.http
        key = self.request_key(f"attach {tuple(place)}", b"")
        return reply(_view(attachments.store(self.actor, place, source, name or "", key)), 201)

    def _check_bare(self, name: str | None) -> None:
        if not name:
            raise Invalid.at("/name", _("Send the file in a multipart part named “file”, or name it with ?name=."))
        if int(self.http.META.get("CONTENT_LENGTH") or 0) > limits.ATTACHMENT_BYTES:
            raise stored_files.too_large()

    def handle_exception(self, exc: Exception) -> Any:
        is_over = int(self.request.META.get("CONTENT_LENGTH") or 0) > self.body_limit
        return super().handle_exception(stored_files.too_large() if is_over and isinstance(exc, TooLarge) else exc)


_upload = partial(
    operation, form=AttachmentUpload, bare=_BYTES, query=Naming, reply=AttachmentView, status=201, idempotent=True
)


class ItemAttachments(_Uploads):
    @operation("attachments.list", "List an item's attachments", reply=AttachmentList)
    def get(self, request: Request, id: int) -> HttpResponse:
        """All of them, oldest first."""
        authorization.queue_of_item(self.actor, id)
        return reply(AttachmentList([_view(each) for each in attachments.of_item(id)], None))

    @_upload("attachments.add_to_item", "Attach a file to an item")
    def post(self, request: Request, id: int) -> HttpResponse:
        return self.store(attachments.on_item(self.actor, id))


class LeaseAttachments(_Uploads):
    @_upload("attachments.add_to_attempt", "Attach a file to your attempt")
    def post(self, request: Request, lease: str) -> HttpResponse:
        """Also for an hour after the attempt has ended. It does not renew the lease."""
        return self.store(attachments.on_lease(self.actor, lease))


class QueueAttachments(_Uploads):
    @_upload("attachments.upload", "Upload a file for an item that you are about to add")
    def post(self, request: Request, name: str) -> HttpResponse:
        """Within 24 hours, name its id in `attachments` of a new item or follow-up of this queue."""
        return self.store(attachments.on_queue(self.actor, name))


class OneAttachment(ApiView):
    @operation("attachments.read", "Read an attachment's details", reply=AttachmentView)
    def get(self, request: Request, id: int) -> HttpResponse:
        return reply(_view(attachments.find(self.actor, id)))

    @operation("attachments.delete", "Delete an attachment", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """For owners and repairers, and for its sender until the item is first claimed."""
        attachments.delete(self.actor, id)
        return no_content()


class Content(ApiView):
    @operation("attachments.download", "Download an attachment", file=_BYTES, other_files=_SERVED_AS_IS)
    def get(self, request: Request, id: int) -> StreamingHttpResponse:
        attachment = attachments.find(self.actor, id)
        return attachment_download.respond(attachment, attachments.open_content(attachment))


ROUTES = [
    path("items/<int:id>/attachments", ItemAttachments.as_view()),
    path("leases/<str:lease>/attachments", LeaseAttachments.as_view()),
    path("queues/<str:name>/attachments", QueueAttachments.as_view()),
    path("attachments/<int:id>", OneAttachment.as_view()),
    path("attachments/<int:id>/content", Content.as_view()),
]
