from django.urls import path

from queues.web.audit import views

urlpatterns = [
    path("audit", views.events, name="audit-log"),
    path("audit/export.<slug:format>", views.export, name="audit-export"),
]
