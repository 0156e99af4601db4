"""Downloading a queue's definition, and importing one: first the file, then a look at what it will do."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe
from msgspec import Struct

from queues.access import authorization
from queues.access.authorization import QueueAccess, Right
from queues.common import codec, limits
from queues.common.errors import Conflict, FieldError, Invalid, Problem
from queues.engine.core.transaction import current_queue
from queues.models import Folder, Queue
from queues.operations.definitions import exporting, importing, scope_steps
from queues.operations.definitions.importing import Definition
from queues.operations.queues import confirmations, definitions, moving
from queues.operations.queues.queue_shapes import Settings
from queues.web.common.confirming import Question
from queues.web.common.forms import submitted
from queues.web.common.problems import problems_on
from queues.web.common.request import PageRequest
from queues.web.folders.fields import folder_field
from queues.web.wizard import setting_text


class _Download(Struct):
    members: bool = True


@require_safe
def download(request: PageRequest, queue_id: int) -> HttpResponse:
    queue = current_queue(authorization.queue_by_id(request.actor, queue_id).id)
    with_members = codec.convert(request.GET.dict(), _Download, from_text=True).members
    content = codec.pretty(codec.dumps(exporting.queue(request.actor, queue, with_members=with_members)))
    headers = {"Content-Disposition": content_disposition_header(True, f"{queue.name}.json")}
    return HttpResponse(f"{content}\n", "application/json; charset=utf-8", headers=headers)


class FileForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("Definition file"),
        help_text=gettext_lazy("The JSON that “Download definition” gives, from this or another Control Room."),
        widget=forms.FileInput({"accept": ".json,application/json"}),
    )
    members = forms.BooleanField(
        label=gettext_lazy("Also take the owners, participants, consumers and viewers from the file"), required=False
    )


class ReviewForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name of the new queue"), max_length=limits.NAME_LENGTH)
    leave_out = forms.BooleanField(label=gettext_lazy("Import without them"), required=False)


def import_new(request: PageRequest) -> HttpResponse:
    moving.require_creator(request.actor)
    return _import(request, None)


def import_onto(request: PageRequest, queue_id: int) -> HttpResponse:
    return _import(request, authorization.queue_by_id(request.actor, queue_id, Right.MANAGE))


def _import(request: PageRequest, target: QueueAccess | None) -> HttpResponse:
    queue = current_queue(target.id) if target else None
    if "definition" in request.POST:
        return _review(request, target, queue, importing.read(request.POST["definition"].encode()))
    form = FileForm(submitted(request), request.FILES or None, initial={"members": not target})
    if form.is_valid():
        with problems_on(form, **{"": "file"}):
            definition = importing.read(form.cleaned_data["file"].read(limits.DEFINITION_BYTES + 1))
            if not form.cleaned_data["members"]:
                definition = definitions.without_members(definition)
            return _review(request, target, queue, definition)
    return render(request, "definitions/import_file.html", {"queue": queue, "form": form})


def _review(request: PageRequest, target: QueueAccess | None, queue: Queue | None, given: Definition) -> HttpResponse:
    plan = importing.plan(request.actor, queue, given)
    form = ReviewForm(request.POST if "definition" in request.POST else None, initial={"name": given.get("name")})
    form.fields["name"].required = not target
    if not target and (field := folder_field(request.actor)):
        form.fields["folder"] = field
        form.initial["folder"] = Folder.objects.filter(name=plan.settings.get("folder", "")).first()
    to_confirm = (
        confirmations.needed(queue, codec.convert(scope_steps.settings_in(plan.settings), Settings)) if queue else []
    )
    question = Question(to_confirm, request.POST)
    if form.is_valid() and question.is_answered:
        with problems_on(form):
            if queue and request.POST.get("previewed") != plan.digest:
                raise Conflict(_("Something has changed since the preview, so nothing was saved. Check it again."))
            if any(plan.lacking) and not form.cleaned_data["leave_out"]:
                raise Invalid.at("/leave_out", _("Create these first, or tick this box to go on without them."))
            version = queue.version if queue else None
            place = {"folder": str(form.cleaned_data["folder"] or "") or None} if "folder" in form.fields else {}
            return _save(request, target, version, plan.settings | place, form.cleaned_data["name"], question)
    context = {
        "queue": queue,
        "form": form,
        "question": question,
        "definition": codec.dumps(plan.asked),
        "previewed": plan.digest,
        "lacking": plan.lacking if any(plan.lacking) else None,
        "changes": [
            (setting_text.label(name), *(setting_text.value(name, each) for each in (before, plan.settings[name])))
            for name, before in plan.before.items()
        ],
    }
    return render(request, "definitions/import_review.html", context)


def _save(
    request: PageRequest,
    target: QueueAccess | None,
    version: int | None,
    definition: Definition,
    name: str,
    question: Question,
) -> HttpResponse:
    try:
        if target is None:
            draft = importing.create(request.actor, definition | {"name": name, "draft": True})
            messages.success(request, _("Imported as a draft. Check it, then publish it."))
            return redirect("queue-step", draft.id, "review")
        importing.save(request.actor, target, definition, version, question.confirm)
    except Problem as problem:
        problem.errors = list(map(_with_its_setting, problem.errors))
        raise
    messages.success(request, _("The queue now has the file's settings."))
    # The file's owners may not include the person who imported it.
    still_seen = authorization.visible_queues(request.actor).filter(id=target.id).exists()
    return redirect("queue-detail", target.id) if still_seen else redirect("queue-list")


def _with_its_setting(error: FieldError) -> FieldError:
    """The form has no field for a setting, so the message has to name it."""
    setting = error.pointer.removeprefix("/").partition("/")[0]
    if setting in ("", "name"):
        return error
    return FieldError("", _("%(setting)s: %(fault)s") % {"setting": setting_text.label(setting), "fault": error.detail})
