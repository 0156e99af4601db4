from django.urls import path

from queues.web.failures import views

urlpatterns = [path("queues/<int:queue_id>/failures", views.failures, name="queue-failures")]
