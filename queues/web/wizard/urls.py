from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path


def _absent(request: HttpRequest, queue_id: int = 0) -> HttpResponse:
    raise Http404


urlpatterns = [
    path("queues/new", _absent, name="queue-create"),
    path("queues/<int:queue_id>/edit", _absent, name="queue-edit"),
    path("queues/<int:queue_id>/delete", _absent, name="queue-delete"),
    path("queues/<int:queue_id>/add", _absent, name="queue-add-items"),
]
