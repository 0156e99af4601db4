"""The dialogs that choose the queue page's columns and data filters. Each ends in the page's new address."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect

from queues.access import authorization
from queues.common import codec, limits, text
from queues.domain.filters import data_filter
from queues.engine.core.transaction import current_queue
from queues.models import Queue
from queues.operations.saved_views import Layout
from queues.queries.filtering import filter_words
from queues.queries.filtering.filters import ItemFilter
from queues.queries.items import columns
from queues.queries.items.sorting import DATA
from queues.web.common import typed_values
from queues.web.common.forms import submitted
from queues.web.common.problems import problems_on
from queues.web.common.request import PageRequest
from queues.web.queues import layout
from queues.web.templatetags.queue_tags import visible

_SAMPLED_ITEMS = 20
_TESTS = filter_words.CONDITIONS | {
    "=": _("equals"),
    ">": _("is greater than, or after"),
    "<": _("is less than, or before"),
}


def show(request: PageRequest, queue_id: int, wanted: Layout) -> HttpResponse:
    url = layout.url(queue_id, wanted)
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def _field_names(queue: Queue) -> list[str]:
    """The structure's fields, then those that the newest items have besides."""
    newest = queue.items.order_by("-id").values_list("data", flat=True)[:_SAMPLED_ITEMS]
    names = [*(field.name for field in queue.structure), *(name for data in newest for name in codec.fields(data))]
    offered = [
        name for name in dict.fromkeys(names) if len(name) <= limits.NAME_LENGTH and name == text.printable(name)
    ]
    return offered[: limits.FIELDS]


class ColumnsForm(forms.Form):
    own = forms.MultipleChoiceField(
        label=_("Item"), choices=list(layout.OWN_COLUMNS.items()), widget=forms.CheckboxSelectMultiple, required=False
    )

    def __init__(self, request: PageRequest, queue: Queue, shown: list[str]) -> None:
        super().__init__(submitted(request), initial={"own": shown, "of_data": shown})
        names = [DATA + name for name in _field_names(queue) if name != queue.key_field]
        if names := list(dict.fromkeys([*names, *(name for name in shown if name.startswith(DATA))])):
            choices = [(name, visible(name.removeprefix(DATA))) for name in names]
            self.fields["of_data"] = forms.MultipleChoiceField(
                label=_("Data fields"), choices=choices, widget=forms.CheckboxSelectMultiple, required=False
            )

    def chosen(self) -> list[str]:
        own = self.cleaned_data["own"]
        lead = 1 if "state" in own else 0
        return [*own[:lead], *self.cleaned_data.get("of_data", []), *own[lead:]] or ["key"]


def choose_columns(request: PageRequest, queue_id: int) -> HttpResponse:
    queue = current_queue(authorization.queue_by_id(request.actor, queue_id).id)
    wanted, usual = layout.from_query(request.GET), layout.usual_columns(queue)
    form = ColumnsForm(request, queue, wanted.columns or usual)
    if form.is_valid():
        with problems_on(form):
            wanted.columns = [] if "reset" in request.POST or form.chosen() == usual else columns.checked(form.chosen())
            return show(request, queue_id, wanted)
    return render(request, "queues/columns.html", {"queue": queue, "form": form})


class ConditionForm(forms.Form):
    field = forms.CharField(
        label=_("Field"), strip=False, widget=forms.TextInput({"list": "field-names", "autocomplete": "off"})
    )
    test = forms.ChoiceField(label=_("Condition"), choices=list(_TESTS.items()))
    value = forms.CharField(
        label=_("Value"), required=False, help_text=_("Write a number as 1250.50, and a date as 2027-03-31.")
    )


def _as_meant(queue: Queue, typed: data_filter.Condition) -> data_filter.Condition:
    """A filter travels in URLs and saved views, so its numbers are in no language."""
    is_number_field = any(field.name == typed.field and field.type == "number" for field in queue.structure)
    is_numeric = typed.test in data_filter.ORDERING or (typed.test == data_filter.EQUALS and is_number_field)
    number = typed_values.number(typed.value) if is_numeric else None
    return typed if number is None else typed._replace(value=str(number))


def add_condition(request: PageRequest, queue_id: int) -> HttpResponse:
    queue = current_queue(authorization.queue_by_id(request.actor, queue_id).id)
    wanted, form = layout.from_query(request.GET), ConditionForm(submitted(request))
    if form.is_valid():
        with problems_on(form):
            added = data_filter.checked(_as_meant(queue, data_filter.Condition(**form.cleaned_data)))
            written = data_filter.joined([*data_filter.parse(wanted.filter.data or ""), added])
            wanted.filter.data = codec.convert({"data": written}, ItemFilter).data
            data_filter.parse(written)
            return show(request, queue_id, wanted)
    return render(request, "queues/condition.html", {"queue": queue, "form": form, "names": _field_names(queue)})
