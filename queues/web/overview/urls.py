from django.urls import path

from queues.web.overview import views

urlpatterns = [
    path("overview", views.overview, name="overview"),
    path("queues/<int:queue_id>/forecast", views.queue_forecast, name="queue-forecast"),
]
