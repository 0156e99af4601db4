from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from queues import limits
from queues.api.replies import body_too_large


class PageGate:
    """Turns a request away before its body is read. Django would store an upload of any size, from anyone."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            return _refusal(400, _("To use this host name, add it to CONTROLROOM_ALLOWED_HOSTS on the server."))
        if int(request.META.get("CONTENT_LENGTH") or 0) > limits.REQUEST_BYTES:
            return _refusal(413, body_too_large().detail)
        return self.get_response(request)


def _refusal(status: int, text: str) -> HttpResponse:
    return HttpResponse(text, "text/plain; charset=utf-8", status)
