from django.urls import path

from queues.web.reports import views

urlpatterns = [
    path("reports", views.report, name="report"),
    path("reports/export.<slug:format>", views.export, name="report-export"),
]
