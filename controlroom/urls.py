from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("queues.api.urls")),
    path("", include("queues.web.urls")),
]
