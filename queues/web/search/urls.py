from django.urls import path

from queues.web.search import views

urlpatterns = [path("search", views.results, name="search")]
