from django.urls import path

from queues.web.queues import commands, detail, listing

urlpatterns = [
    path("queues", listing.queue_list, name="queue-list"),
    path("queues/<int:queue_id>", detail.queue_detail, name="queue-detail"),
    path("queues/<int:queue_id>/pause", commands.pause, name="queue-pause"),
    path("queues/<int:queue_id>/resume", commands.resume, name="queue-resume"),
    path("queues/<int:queue_id>/start", commands.start, name="queue-start"),
    path("queues/<int:queue_id>/retry-pass", commands.retry_pass, name="queue-retry-pass"),
]
