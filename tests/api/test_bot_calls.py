"""Which requests the web server takes for a bot's calls."""

import pytest

from queues.api import claims
from queues.api.core.middleware import bot_call

pytestmark = pytest.mark.any_database

ROBOCORP = "/robocorp/process-v1/workspaces/w/processes/Invoices"
UIPATH = "/uipath/default/orchestrator_/odata"


def test_calls_that_begin_renew_or_end_work_are_found():
    paths = [
        "/api/v1/queues/Invoices/claim/",
        "/api/v1/queues/Invoices/runs",
        *(f"/api/v1/leases/a/{word}" for word in ("complete", "exception", "defer", "release", "abandon", "heartbeat")),
        *(f"/api/v1/runs/7/{word}" for word in ("heartbeat", "finish")),
        *(f"/api/v1/robocorp-tasks/a/{word}" for word in ("start", "heartbeat", "end")),
        *(f"{ROBOCORP}/runs/r/robotRuns/a/{word}-work-item" for word in ("reserve-next", "release")),
        f"{UIPATH}/Queues/UiPathODataSvc.StartTransaction",
        f"{UIPATH}/Queues(7)/UiPathODataSvc.SetTransactionResult",
        f"{UIPATH}/QueueItems(7)/UiPathODataSvc.SetTransactionProgress",
    ]
    assert [path for path in paths if not bot_call(path)] == []
    assert bot_call("/api/v1/queues/請求書/claim") == (claims.Claims, {"name": "請求書"})


def test_uploads_adds_and_pages_are_not():
    paths = [
        "/api/v1/leases/a/attachments",
        "/api/v1/leases/a/log",
        "/api/v1/queues/claim/items",
        "/api/v1/queues/Invoices/claim/more",
        "/api/v1/runs/7/kill",
        f"{ROBOCORP}/work-items/a/output",
        f"{UIPATH}/Queues/UiPathODataSvc.AddQueueItem",
        "/queues/Invoices/claim",
    ]
    assert [path for path in paths if bot_call(path)] == []
