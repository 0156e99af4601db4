from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from queues.operations import comments
from queues.web.forms import submitted
from queues.web.items.lookup import visible_item
from queues.web.problems import problems_on
from queues.web.repair.dialogs import CommentedForm, leave, receipt_key
from queues.web.request import PageRequest


def comment(request: PageRequest, item_id: int) -> HttpResponse:
    item = visible_item(request, item_id)
    form = CommentedForm(submitted(request))
    form.fields["comment"].required = True
    form.fields["comment"].widget.attrs["rows"] = 4
    if form.is_valid():
        with problems_on(form):
            comments.add(request.actor, item_id, form.cleaned_data["comment"], receipt_key(request))
            messages.success(request, _("The comment was added."))
            return leave(request, "item-detail", item_id)
    return render(request, "items/comment.html", {"item": item, "queue": item.queue, "form": form})
