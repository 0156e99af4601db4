from django.urls import path

from queues.api.uipath import adding, assets, listing, work

ODATA = "default/orchestrator_/odata"
ASSETS = f"{ODATA}/Assets/UiPath.Server.Configuration.OData"

urlpatterns = [
    path(f"{ODATA}/Queues/UiPathODataSvc.StartTransaction", work.StartTransaction.as_view()),
    path(f"{ODATA}/Queues(<str:id>)/UiPathODataSvc.SetTransactionResult", work.SetResult.as_view()),
    path(f"{ODATA}/QueueItems(<str:id>)/UiPathODataSvc.SetTransactionProgress", work.SetProgress.as_view()),
    path(f"{ODATA}/Queues/UiPathODataSvc.AddQueueItem", adding.AddOne.as_view()),
    path(f"{ODATA}/Queues/UiPathODataSvc.BulkAddQueueItems", adding.AddMany.as_view()),
    path(f"{ODATA}/QueueItems", listing.QueueItems.as_view()),
    path(f"{ASSETS}.GetRobotAssetByNameForRobotKey", assets.ForRobot.as_view()),
    path(f"{ASSETS}.GetFiltered", assets.Filtered.as_view()),
]
