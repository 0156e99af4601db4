"""StartTransaction, SetTransactionProgress and SetTransactionResult."""

from typing import Any, Literal

from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework.request import Request

from queues.access.authorization import Right
from queues.api.core.replies import no_content, reply
from queues.api.uipath import base, item_shape
from queues.api.uipath.adding import in_utc
from queues.common.codec import Input
from queues.common.errors import Invalid
from queues.domain import reasons
from queues.engine.claim import claim
from queues.engine.core.requests import Claim, Complete, Defer, Fail, Heartbeat, Line, Report
from queues.engine.core.transaction import current_queue
from queues.engine.results import lease_calls
from queues.operations.uipath import references, transactions


class Start(Input, rename="camel", kw_only=True):
    transaction_data: dict[str, Any]


class TransactionData(Input, rename="pascal", kw_only=True):
    name: str
    robot_identifier: Line = ""
    reference: str = ""
    reference_filter_option: Literal["Equals"] = "Equals"
    specific_content: Any = None
    defer_date: str = ""
    due_date: str = ""
    parent_operation_id: str = ""


class Progress(Input, kw_only=True):
    progress: str = ""


class Finish(Input, rename="camel", kw_only=True):
    transaction_result: dict[str, Any]


class Result(Input, rename="pascal", kw_only=True):
    is_successful: bool | None = None
    processing_exception: dict[str, Any] | str | None = None
    output: dict[str, Any] | None = None
    analytics: dict[str, Any] | None = None
    progress: str | None = None
    defer_date: str = ""
    # These have no counterpart.
    due_date: str = ""
    operation_id: str = ""


class Failure(Input, rename="pascal", kw_only=True):
    reason: str = ""
    details: str = ""
    type: Literal["BusinessException", "ApplicationException"] = "ApplicationException"
    associated_image_file_path: str = ""
    creation_time: str = ""


class StartTransaction(base.ProtocolView):
    is_bot_call = True

    def post(self, request: Request) -> HttpResponse:
        given = base.read(self.body(Start).transaction_data, TransactionData)
        source = self.queue(given.name, Right.WORK)
        if given.specific_content is not None or given.defer_date or given.due_date:
            raise base.not_served(_("StartTransaction cannot add an item. Add it with AddQueueItem, then claim it."))
        queue = current_queue(source.id)
        if given.reference:
            references.require_keys(queue)
        wanted = Claim(worker=given.robot_identifier, key=given.reference)
        items = claim.claim(self.actor, source, wanted, self.request_key(f"uipath claim {source.id}")).items
        if not items:
            # Other callers expect 204, whose empty body the SDK would parse.
            return reply(None) if self.is_sdk else no_content()
        shown = item_shape.shown(queue, items[0], items[0].updated_at)
        shown.id = transactions.id_of(items[0].lease, items[0].attempts)
        return reply(shown)


class SetProgress(base.ProtocolView):
    is_bot_call = True

    def post(self, request: Request, id: str) -> HttpResponse:
        heartbeat = Heartbeat(status=self.body(Progress).progress)
        lease_calls.call(self.actor, transactions.lease_of(self.actor, id), heartbeat)
        return reply({})


class SetResult(base.ProtocolView):
    is_bot_call = True

    def post(self, request: Request, id: str) -> HttpResponse:
        given = base.read(self.body(Finish).transaction_result, Result)
        report = _report(transactions.lease_of(self.actor, id), given)
        lease_calls.call(self.actor, report.lease, report)
        return reply({})


def _report(lease: str, given: Result) -> Report:
    checkpoint = {"Analytics": given.analytics} if given.analytics else None
    parts: dict[str, Any] = {"lease": lease, "status": given.progress, "output": given.output, "checkpoint": checkpoint}
    thrown = given.processing_exception
    if given.is_successful and not thrown:
        return Complete(**parts)
    if given.defer_date and not thrown:
        return Defer(**parts, until=in_utc(given.defer_date, "DeferDate"))
    if given.is_successful or (given.is_successful is None and not thrown):
        raise Invalid(_("A result needs IsSuccessful, and a successful one has no ProcessingException."))
    failure = Failure(reason=thrown) if isinstance(thrown, str) else base.read(thrown or {}, Failure)
    reason = "\n".join(filter(None, (failure.reason, failure.details))) or reasons.TASK_GAVE_NO_REASON
    return Fail(**parts, reason=reason, kind="business" if failure.type == "BusinessException" else "system")
