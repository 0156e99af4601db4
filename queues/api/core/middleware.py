from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, ResolverMatch, get_resolver
from django.utils import translation
from django.utils.translation import gettext, gettext_noop

from queues.api.core.replies import problem_reply
from queues.api.robocorp import base as robocorp
from queues.api.uipath import base as uipath
from queues.common.errors import NotFound, Problem


class _Protocol(NamedTuple):
    prefix: str
    urls: str
    refusal: Callable[[Problem], HttpResponse]
    no_such_path: str


_PROTOCOLS = (
    _Protocol(
        "/api/v1/",
        "queues.api.urls",
        problem_reply,
        gettext_noop("The API has no such path. Its reference is at /api/v1/docs."),
    ),
    _Protocol(
        "/robocorp/",
        "queues.api.robocorp.urls",
        robocorp.refusal,
        gettext_noop("Of Robocorp's API, only the work items are served."),
    ),
    _Protocol(
        "/uipath/",
        "queues.api.uipath.urls",
        uipath.refusal,
        gettext_noop("Of UiPath's API, only the calls on queue items and assets are served, under /uipath/default."),
    ),
)
PREFIXES = tuple(each.prefix for each in _PROTOCOLS)


def _protocol_of(path: str) -> _Protocol | None:
    for protocol in _PROTOCOLS:
        if path.startswith(protocol.prefix):
            return protocol
    return None


def _route(urls: str, path: str) -> ResolverMatch:
    return get_resolver(urls).resolve(path.removesuffix("/"))


# Bots claim from the same few paths all day.
_route_again = lru_cache(maxsize=1024)(_route)


@cache
def _bot_routes(urls: str) -> list[tuple[Any, type]]:
    routes: list[Any] = get_resolver(urls).url_patterns
    views = [(route.pattern, getattr(route.callback, "view_class", object)) for route in routes]
    return [(pattern, view) for pattern, view in views if getattr(view, "is_bot_call", False)]


def bot_call(path: str) -> tuple[type, dict[str, Any]] | None:
    """The view and its arguments, if it has `is_bot_call`. This runs on the event loop, so it tries no other route."""
    if protocol := _protocol_of(path):
        rest = path[len(protocol.prefix) :].removesuffix("/")
        for pattern, view in _bot_routes(protocol.urls):
            if found := pattern.match(rest):
                return view, found[2]
    return None


class ApiShortcut:
    """Sends API calls straight to their view. They have no session, cookie or form for the rest to look after."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if not (protocol := _protocol_of(path)):
            return self.get_response(request)
        # This thread's last request may have been for a page in another language.
        translation.deactivate()
        route = _route_again if path.endswith("/claim") else _route
        try:
            match = route(protocol.urls, path[len(protocol.prefix) - 1 :])
        except Resolver404:
            return protocol.refusal(NotFound(gettext(protocol.no_such_path)))
        request.resolver_match = match
        response: Any = match.func(request, **match.kwargs)
        return response.render() if hasattr(response, "render") else response


def early_refusal(path: str, problem: Problem) -> HttpResponse:
    """For a request that has reached no view, in the form that this path's callers read."""
    if protocol := _protocol_of(path):
        return protocol.refusal(problem)
    return HttpResponse(problem.detail, "text/plain; charset=utf-8", problem.status)
