from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from queues.common import codec, limits
from queues.domain.time import public_holidays
from queues.models import Calendar
from queues.operations import calendars
from queues.operations.accounts.administration import accounts_locked
from queues.operations.calendars import CalendarChange, NewCalendar
from queues.queries.calendars import Year, by_id, this_year
from queues.web.calendars import words, year
from queues.web.calendars.forms import CalendarForm
from queues.web.common.forms import submitted
from queues.web.common.problems import problems_as_toasts, problems_on
from queues.web.common.request import PageRequest


@require_safe
def listing(request: PageRequest) -> HttpResponse:
    found = list(Calendar.objects.defer("days_off", "extra_days").order_by("name_key"))
    standings = calendars.standings(request.actor, found)
    rows = [
        (each, words.place(each.country, each.subdivision), words.weekdays(each.weekdays), standings[each.id])
        for each in found
    ]
    return render(request, "calendars/list.html", {"rows": rows, "may_create": calendars.may_create(request.actor)})


@require_safe
def detail(request: PageRequest, calendar_id: int) -> HttpResponse:
    calendar = by_id(calendar_id)
    shown = codec.convert({"year": request.GET.get("year") or None}, Year, from_text=True).year or this_year()
    context = {
        "calendar": calendar,
        "standing": calendars.standings(request.actor, [calendar])[calendar.id],
        "place": words.place(calendar.country, calendar.subdivision),
        "weekdays": words.weekdays(calendar.weekdays),
        "year": str(shown),
        "previous": shown - 1 in limits.CALENDAR_YEARS and str(shown - 1),
        "next": shown + 1 in limits.CALENDAR_YEARS and str(shown + 1),
        "view": year.of(calendar.working_days(), shown),
        "today": timezone.localdate(),
        "lacks_holidays": calendar.country and shown not in public_holidays.years(calendar.country),
    }
    return render(request, "calendars/detail.html", context)


def create(request: PageRequest) -> HttpResponse:
    calendars.require_creator(request.actor)
    form = CalendarForm(submitted(request), Calendar())
    if form.is_valid():
        with problems_on(form):
            calendar = calendars.create(request.actor, codec.convert(form.cleaned_data, NewCalendar))
            done = _("Created “%(name)s”. Now choose it in a queue's settings or in a schedule.")
            messages.success(request, done % {"name": calendar.name})
            return redirect("calendar-detail", calendar.id)
    return render(request, "calendars/form.html", {"form": form})


def edit(request: PageRequest, calendar_id: int) -> HttpResponse:
    calendar, standing = calendars.changeable(request.actor, calendar_id)
    form = CalendarForm(submitted(request), calendar)
    if form.is_valid():
        with problems_on(form):
            with accounts_locked(request.actor):
                change = codec.convert(form.changes(by_id(calendar_id)), CalendarChange)
                calendar = calendars.update(request.actor, calendar_id, change)
            messages.success(request, _("Saved “%(name)s”.") % {"name": calendar.name})
            return redirect("calendar-detail", calendar.id)
    return render(request, "calendars/form.html", {"form": form, "calendar": calendar, "standing": standing})


@require_safe
def subdivisions(request: PageRequest) -> HttpResponse:
    """The form's field for the country that was just chosen."""
    form = CalendarForm(None, Calendar(country=request.GET.get("country")))
    return render(request, "calendars/subdivision.html", {"form": form})


@require_POST
def delete(request: PageRequest, calendar_id: int) -> HttpResponse:
    calendar = by_id(calendar_id)
    with problems_as_toasts(request):
        calendars.delete(request.actor, calendar_id)
        messages.success(request, _("Deleted “%(name)s”.") % {"name": calendar.name})
        return redirect("calendar-list")
    return redirect("calendar-detail", calendar_id)
