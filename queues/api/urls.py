from django.urls import path

from queues.api import batches, bots, bulk_actions, history, item_actions, items, queues, reference, reports, work

# Bots' calls come first, since patterns are tried in order.
urlpatterns = [
    path("queues/<str:name>/claim", work.Claims.as_view()),
    *work.LEASE_CALLS,
    path("queues/<str:name>/items", items.QueueItems.as_view()),
    path("items", items.AllItems.as_view()),
    path("items/<int:id>", items.OneItem.as_view()),
    path("queues", queues.Queues.as_view()),
    path("queues/<str:name>", queues.OneQueue.as_view()),
    *queues.COMMANDS,
    *item_actions.ROUTES,
    path("items/<int:id>/copy", item_actions.Copy.as_view()),
    path("items/<int:id>/history", history.ItemHistory.as_view()),
    path("queues/<str:name>/contains", reports.Contains.as_view()),
    path("queues/<str:name>/report", reports.Report.as_view()),
    path("queues/<str:name>/definition", queues.Definition.as_view()),
    path("queues/<str:name>/bulk-actions", bulk_actions.QueueBulkActions.as_view()),
    path("bulk-actions/<int:id>", bulk_actions.OneBulkAction.as_view()),
    path("bulk-actions/<int:id>/confirm", bulk_actions.Confirm.as_view()),
    path("bulk-actions/<int:id>/stop", bulk_actions.Stop.as_view()),
    path("queues/<str:name>/batches", batches.QueueBatches.as_view()),
    path("batches/<int:id>", batches.OneBatch.as_view()),
    path("batches/<int:id>/close", batches.Close.as_view()),
    path("batches/<int:id>/withdraw", batches.Withdraw.as_view()),
    path("audit", history.AuditLog.as_view()),
    path("bots", bots.Bots.as_view()),
    path("schema", reference.schema),
    path("docs", reference.page),
]
