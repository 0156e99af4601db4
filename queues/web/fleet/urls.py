from django.urls import path

from queues.web.fleet import views

urlpatterns = [path("fleet", views.fleet, name="fleet")]
