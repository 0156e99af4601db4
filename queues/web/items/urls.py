from django.urls import path

from queues.web.items import activity, commenting, detail

urlpatterns = [
    path("items/<int:item_id>", detail.item_detail, name="item-detail"),
    path("items/<int:item_id>/<str:part>.json", detail.item_json, name="item-json"),
    path("items/<int:item_id>/comment", commenting.comment, name="item-comment"),
    path("activity", activity.activity, name="activity"),
]
