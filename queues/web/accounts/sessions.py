"""Setting up, signing in and signing out."""

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from queues import limits
from queues.errors import Invalid
from queues.models import Account, SignInFailure
from queues.operations import setup, sign_in
from queues.web.accounts.forms import SetupForm, SignInForm
from queues.web.forms import submitted
from queues.web.problems import problems_on

_KNOWN_BROWSER = "known_browser"


@login_not_required
@sensitive_post_parameters()
def set_up(request: HttpRequest, secret: str) -> HttpResponse:
    setup.require_open(secret)
    form = SetupForm(submitted(request))
    if form.is_valid():
        with problems_on(form):
            given = form.cleaned_data
            admin = setup.finish(secret, given["name"], given["password"], given["time_zone"])
            messages.success(request, _("Control Room is ready, and you are its admin."))
            return _start_session(request, admin)
    return render(request, "accounts/setup.html", {"form": form})


@login_not_required
@sensitive_post_parameters()
def sign_in_page(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated and request.method != "POST":
        return _onward(request)
    form, status = SignInForm(submitted(request)), 200
    if form.is_valid():
        name, password = form.cleaned_data["name"], form.cleaned_data["password"]
        try:
            return _start_session(request, sign_in.check(name, password, _source(request, name)))
        except Invalid as problem:
            form.add_error(None, problem.detail)
        except sign_in.TooManyGuesses as problem:
            form.add_error(None, problem.detail)
            status = problem.status
    form.fields["password" if form.is_bound else "name"].widget.attrs["autofocus"] = True
    context = {"form": form, "needs_setup": setup.is_needed()}
    return render(request, "accounts/sign_in.html", context, status=status)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    with transaction.atomic():
        auth.logout(request)
    return redirect("sign-in")


def _source(request: HttpRequest, name: str) -> str:
    known = request.get_signed_cookie(_KNOWN_BROWSER, "", max_age=limits.YEAR_SECONDS)
    if known == SignInFailure.digest_of(name):
        return sign_in.KNOWN_BROWSER
    return sign_in.network_of(request.META.get("REMOTE_ADDR", ""))


def _start_session(request: HttpRequest, person: Account) -> HttpResponse:
    with transaction.atomic():
        SessionStore.clear_expired()
        auth.login(request, person)
    response = _onward(request)
    response.set_signed_cookie(
        _KNOWN_BROWSER,
        SignInFailure.digest_of(person.name),
        max_age=limits.YEAR_SECONDS,
        secure=request.is_secure(),
        httponly=True,
        samesite="Strict",
    )
    return response


def _onward(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    safe = url_has_allowed_host_and_scheme(wanted, request.get_host(), request.is_secure())
    return HttpResponseRedirect(wanted if safe else reverse("home"))
