from django.urls import include, path

from controlroom.web.health import healthz, readyz

handler500 = "controlroom.outages.error_page"

urlpatterns = [
    path("api/v1/", include("queues.api.urls")),
    path("robocorp/", include("queues.api.robocorp.urls")),
    path("uipath/", include("queues.api.uipath.urls")),
    path("healthz", healthz, name="healthz"),
    path("readyz", readyz, name="readyz"),
    path("", include("queues.web.urls")),
]
