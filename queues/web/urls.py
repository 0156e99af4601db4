from django.urls import include, path

from queues.web import navigation

urlpatterns = [
    path("", navigation.home, name="home"),
    path("", include("queues.web.accounts.urls")),
    path("", include("queues.web.wizard.urls")),
    path("", include("queues.web.queues.urls")),
    path("", include("queues.web.items.urls")),
    path("", include("queues.web.repair.urls")),
    path("", include("queues.web.imports.urls")),
    path("", include("queues.web.exports.urls")),
]
