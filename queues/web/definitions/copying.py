"""The page that copies a queue into a draft."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from queues.access import authorization, folders
from queues.access.authorization import Actor
from queues.common import limits
from queues.engine.core.transaction import current_queue
from queues.models import Permission, Queue
from queues.operations.definitions import copying
from queues.operations.queues import moving
from queues.web.common.forms import LongSelect, submitted
from queues.web.common.problems import problems_on
from queues.web.common.request import PageRequest


class CopyForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name of the new queue"), max_length=limits.NAME_LENGTH)
    members = forms.BooleanField(label=gettext_lazy("Also copy its members"), required=False, initial=True)

    def __init__(self, data: Any, actor: Actor, original: Queue) -> None:
        name = (_("%(name)s (copy)") % {"name": original.name})[: limits.NAME_LENGTH]
        super().__init__(data, initial={"name": name, "folder": copying.usual_folder(actor, original)})
        if owned := [(name, name) for name in folders.owned(actor).order_by("name_key").values_list("name", flat=True)]:
            needs_one = not actor.may(Permission.CREATE_QUEUES)
            choices = owned if needs_one else [("", _("No folder")), *owned]
            self.fields["folder"] = forms.ChoiceField(
                label=_("Folder"), choices=choices, required=needs_one, widget=LongSelect
            )
            self.order_fields(["name", "folder"])


def copy(request: PageRequest, queue_id: int) -> HttpResponse:
    source = authorization.queue_by_id(request.actor, queue_id)
    moving.require_creator(request.actor)
    original = current_queue(source.id)
    form = CopyForm(submitted(request), request.actor, original)
    if form.is_valid():
        with problems_on(form):
            wanted: dict[str, Any] = form.cleaned_data | {"folder": form.cleaned_data.get("folder") or None}
            draft, notes = copying.copy(request.actor, source, copying.QueueCopy(**wanted, draft=True))
            messages.success(request, _("Copied as a draft. Check it, then publish it."))
            if notes:
                messages.warning(request, " ".join(notes))
            return redirect("queue-step", draft.id, "review")
    context = {"queue": original, "form": form, "cancel_url": reverse("queue-detail", args=[source.id])}
    return render(request, "definitions/copy.html", context)
