from django.urls import path

from queues.api import bots, items, queues, reference, work

# Bots' calls come first, since patterns are tried in order.
urlpatterns = [
    path("queues/<str:name>/claim", work.Claims.as_view()),
    *(path(f"leases/<str:lease>/{word}", view.as_view()) for word, view in work.LEASE_CALLS.items()),
    path("queues/<str:name>/items", items.QueueItems.as_view()),
    path("items", items.AllItems.as_view()),
    path("items/<int:id>", items.OneItem.as_view()),
    path("queues", queues.Queues.as_view()),
    path("queues/<str:name>", queues.OneQueue.as_view()),
    *(path(f"queues/<str:name>/{word}", view.as_view()) for word, view in queues.COMMANDS.items()),
    path("bots", bots.Bots.as_view()),
    path("schema", reference.schema),
    path("docs", reference.page),
]
