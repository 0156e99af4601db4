"""What holds for every request, a bot's too: the name that it asked for, who sent it, and whether over HTTPS."""

import re
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.translation import gettext as _

from controlroom.environment import host_names, public_address
from queues.api.core.middleware import PREFIXES, early_refusal
from queues.common.errors import Invalid

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
# IIS and Azure's gateway add the client's port.
_WITH_PORT = re.compile(r"([\d.]+):\d+|\[(.+)\](?::\d+)?")


class RequestMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.scheme, _separator, self.host = settings.PUBLIC_URL.partition("://")
        self.own_names = (public_address.host_name(settings.PUBLIC_URL), *_LOOPBACK_NAMES)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        meta = request.META
        if not host_names.is_allowed(meta):
            return _unknown_host(request)
        if self.host and self._came_by_public_url(meta):
            meta["wsgi.url_scheme"] = self.scheme
            # A proxy may drop the port from Host, or send the name under which it knows this server.
            if host_names.asked_for(meta) in self.own_names:
                meta["HTTP_HOST"] = self.host
        # Only pages count by address, so bots do not pay for this.
        if settings.TRUSTED_PROXIES and not request.path_info.startswith(PREFIXES):
            meta["REMOTE_ADDR"] = client_address(meta.get("REMOTE_ADDR", ""), meta.get("HTTP_X_FORWARDED_FOR", ""))
        return self.get_response(request)

    def _came_by_public_url(self, meta: dict[str, Any]) -> bool:
        """Believed from anyone: a false claim only exposes the sender's own traffic."""
        if scheme := meta.get("HTTP_X_FORWARDED_PROTO"):
            return scheme.partition(",")[0].strip().lower() == self.scheme
        return "HTTP_X_FORWARDED_FOR" in meta or meta.get("HTTP_HOST") == self.host


def client_address(peer: str, forwarded_for: str) -> str:
    """Each proxy appends the address that it saw. What stands before the first stranger is that stranger's word."""
    address, hops = _parsed(peer), forwarded_for.split(",")
    while address and hops and any(address in network for network in settings.TRUSTED_PROXIES):
        if not (earlier := _parsed(hops.pop())):
            break
        address = earlier
    return str(address or peer)


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    found = _WITH_PORT.fullmatch(text.strip())
    try:
        address = ip_address(found[1] or found[2] if found else text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _unknown_host(request: HttpRequest) -> HttpResponse:
    # This thread's last request may have been for a page in another language.
    translation.deactivate()
    problem = Invalid(_("To use this host name, add it to CONTROLROOM_ALLOWED_HOSTS on the server."))
    return early_refusal(request.path_info, problem)
