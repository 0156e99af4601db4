from typing import Annotated

from django.http import HttpResponse
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request

from queues.api.core import inputs, paging
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.common import clock, limits
from queues.common.codec import Input
from queues.models import Queue
from queues.operations.my_work import mail_settings
from queues.operations.my_work.mail_settings import MailChange, MailSettings
from queues.queries import item_view, my_work
from queues.queries.filtering.filters import Line
from queues.queries.items import relatives


class WorkQuery(Input, kw_only=True):
    kind: my_work.Kind | None = None
    limit: paging.Limit = paging.DEFAULT_LIMIT
    cursor: Annotated[Line, Meta(description="From `next`.")] | None = None


class WorkItem(item_view.ItemView, gc=False):
    kind: my_work.Kind
    needs_another_approver: Annotated[bool, Meta(description="You had a hand in its data, so you can only reject it.")]


class WorkList(Struct):
    counts: Annotated[dict[my_work.Kind, int], Meta(description=f"Each stops at {limits.WORK_COUNTED:,}.")]
    results: list[WorkItem]
    next: str | None


class MyWork(ApiView):
    @operation("my_work.list", "List the items that wait for you", query=WorkQuery, reply=WorkList)
    def get(self, request: Request) -> HttpResponse:
        """Most urgent first: by deadline, then priority, then arrival."""
        wanted = inputs.query(self.http, WorkQuery)
        entries, cursor = my_work.page(self.actor, wanted.cursor, wanted.limit, wanted.kind)
        kinds, own = {entry.item_id: entry.kind for entry in entries}, my_work.needing_another(self.actor, entries)
        read = item_view.read(list(kinds))
        # An item may have moved on between finding it and reading it.
        found = [(row, contents) for row, contents in read if my_work.kind_of(self.actor, row) == kinds[row.item_id]]
        queues, now = Queue.objects.in_bulk({row.queue_id for row, _contents in found}), clock.now()
        results = [
            item_view.build(WorkItem, queues[row.queue_id], row, contents, now, kinds[row.item_id], row.item_id in own)
            for row, contents in found
        ]
        relatives.hide_parents(self.actor, results)
        return reply(WorkList(my_work.counts(self.actor).by_kind, results, paging.next_url(self.http, cursor)))


class MyEmail(ApiView):
    @operation("my_work.email", "Read how you are mailed about your work", reply=MailSettings)
    def get(self, request: Request) -> HttpResponse:
        return reply(mail_settings.read(self.actor))

    @operation("my_work.change_email", "Change or stop those emails", body=MailChange, reply=MailSettings)
    def patch(self, request: Request) -> HttpResponse:
        return reply(mail_settings.change(self.actor, inputs.body(self.http, MailChange)))


ROUTES = [path("my-work", MyWork.as_view()), path("my-work/email", MyEmail.as_view())]
