from django.urls import path

from queues.web.queues import choices, commands, detail, listing, saved

urlpatterns = [
    path("queues", listing.queue_list, name="queue-list"),
    path("queues/<int:queue_id>", detail.queue_detail, name="queue-detail"),
    path("queues/<int:queue_id>/pause", commands.pause, name="queue-pause"),
    path("queues/<int:queue_id>/resume", commands.resume, name="queue-resume"),
    path("queues/<int:queue_id>/start", commands.start, name="queue-start"),
    path("queues/<int:queue_id>/retry-pass", commands.retry_pass, name="queue-retry-pass"),
    path("queues/<int:queue_id>/columns", choices.choose_columns, name="queue-columns"),
    path("queues/<int:queue_id>/data-filter", choices.add_condition, name="queue-data-filter"),
    path("queues/<int:queue_id>/views/new", saved.save, name="view-save"),
    path("views/<int:view_id>", saved.edit, name="view-edit"),
]
