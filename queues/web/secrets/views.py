"""A queue's or a folder's secrets, for its owners."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from queues.access import folders
from queues.access.authorization import FolderRight
from queues.access.scopes import Scope
from queues.common import codec
from queues.models import Secret
from queues.operations.secrets import changing, reach, readers, reading
from queues.web.common import scope_pages
from queues.web.common.confirming import Question
from queues.web.common.forms import submitted
from queues.web.common.problems import problems_on
from queues.web.common.request import PageRequest
from queues.web.secrets import forms


def _plain_text(secret: Secret | None) -> str:
    value = secret.if_readable() if secret and secret.plain else None
    return codec.pretty(codec.dumps(value)) if isinstance(value, dict) else value or ""


def _page(request: PageRequest, template: str, scope: Scope, **context: Any) -> HttpResponse:
    return render(request, f"secrets/{template}.html", scope_pages.context(scope, "secrets") | context)


@require_safe
def listing(request: PageRequest, **ids: int) -> HttpResponse:
    scope = scope_pages.owned(request, **ids)
    secrets = list(reading.of(scope).select_related("set_by", "folder"))
    by_secret, reached = readers.by_secret(scope, secrets), reach.names(secrets)
    hidden = reach.hidden_in(ids.get("queue_id", 0))
    rows = [
        {
            "id": each.id,
            "name": each.name,
            "is_set": not each.must_be_set,
            "plain_text": _plain_text(each),
            "set_at": each.set_at,
            "set_by": each.set_by.name,
            "readers": by_secret.get(each.id, []),
            "from_folder": None if "folder_id" in ids else each.folder,
            "hides": each.name_key in hidden,
            "queues": reached[each.id] if "folder_id" in ids else None,
        }
        for each in secrets
    ]
    new_reads = readers.to_confirm(request.actor, scope).order_by("secret", "id")
    return _page(request, "list", scope, rows=rows, new_reads=new_reads.values("id", "secret__name", "account__name"))


@sensitive_post_parameters()
def edit(request: PageRequest, name: str = "", **ids: int) -> HttpResponse:
    """With no name, for a new secret."""
    scope = scope_pages.owned(request, **ids)
    old = reading.find_own(scope, name) if name else None
    usual = forms.for_value(old.if_readable(), plain=old.plain) if old else forms.CredentialForm
    shape = forms.OFFERED.get(request.GET.get("kind", ""), usual)
    form = shape(submitted(request), initial={"name": old and old.name, "value": _plain_text(old)})
    form.fields["name"].disabled = old is not None
    question = Question(changing.to_confirm(old, plain=form.plain), request.POST)
    if form.is_valid() and question.is_answered:
        with problems_on(form, value=form.value_field):
            new = changing.NewValue(value=form.given(), plain=form.plain, confirm=question.confirm)
            saved = changing.put(request.actor, scope, form.cleaned_data["name"], new, only_new=old is None)
            if saved.folder_id and old is None:
                return redirect("folder-secret-queues", scope.id, saved.name)
            if saved.folder_id:
                done = _("“%(name)s” is saved. In the queues that it reaches, bots get it at their next read.")
            else:
                done = _("“%(name)s” is saved. Bots get it at their next read.")
            messages.success(request, done % {"name": saved.name})
            return redirect(scope_pages.url(scope, "secrets"))
    kinds = [(kind, each.label, each.label == shape.label) for kind, each in forms.OFFERED.items()]
    return _page(request, "form", scope, form=form, name=old and old.name, kinds=kinds, question=question)


def choose_queues(request: PageRequest, folder_id: int, name: str) -> HttpResponse:
    folder = folders.by_id(request.actor, folder_id, FolderRight.MANAGE)
    secret = reading.find_own(folder, name)
    form = forms.QueuesForm(submitted(request), secret)
    if form.is_valid():
        with problems_on(form):
            changing.choose_queues(request.actor, folder, name, form.chosen)
            return redirect("folder-secrets", folder.id)
    return _page(request, "queues", folder, form=form, name=secret.name)


@require_POST
def delete(request: PageRequest, name: str, **ids: int) -> HttpResponse:
    scope = scope_pages.owned(request, **ids)
    changing.delete(request.actor, scope, name)
    return redirect(scope_pages.url(scope, "secrets"))


@require_POST
def confirm_readers(request: PageRequest, **ids: int) -> HttpResponse:
    scope = scope_pages.owned(request, **ids)
    read_ids = {int(each) for each in request.POST.getlist("read") if each.isdecimal() and len(each) < 20}
    readers.confirm(request.actor, scope, read_ids)
    return redirect(scope_pages.url(scope, "secrets"))
