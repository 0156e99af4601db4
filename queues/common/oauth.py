"""Calls to an OAuth provider, for single sign-on and for mail. Their errors hold no secret, so they can be logged."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import requests

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ERROR_WORD = re.compile("[a-z_]{1,40}")
_BEARER_ERROR = re.compile(r'\berror="([^"]*)"')


class InvalidResponse(ValueError):
    """Its text quotes nothing from the provider but an error word."""


class Refused(InvalidResponse):
    def __init__(self, reply: "requests.Response") -> None:
        body = _json(reply) or {}
        in_header = _BEARER_ERROR.search(reply.headers.get("WWW-Authenticate", ""))
        self.status, self.word = reply.status_code, error_word(body.get("error") or (in_header and in_header[1]))
        # Entra ID has one word for many causes, and a number for each.
        numbers = body["error_codes"][:1] if isinstance(body.get("error_codes"), list) else []
        reason = " ".join([self.word, *(f"AADSTS{each}" for each in numbers if isinstance(each, int))])
        super().__init__(f"The provider answered with the status {self.status}: {reason}")


def request(method: str, url: str, **arguments: Any) -> dict[str, Any]:
    from queues.common import provider_http

    require_tls(url)
    reply = provider_http.request(method, url, **arguments)
    body = _json(reply)
    if reply.status_code != 200 or (body and body.get("error")):
        raise Refused(reply)
    if body is None:
        raise InvalidResponse("The provider's answer is not a JSON object")
    return body


def error_word(error: object) -> str:
    """Other text could quote a secret, or forge a line of the log."""
    return error if isinstance(error, str) and _ERROR_WORD.fullmatch(error) else "no reason"


def cause(error: Exception) -> str:
    from queues.common import provider_http

    return str(error) if isinstance(error, InvalidResponse | provider_http.Unreachable) else type(error).__name__


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise InvalidResponse(otherwise)


def require_tls(url: str) -> None:
    parts = urlsplit(url)
    require(parts.scheme == "https" or parts.hostname in _LOOPBACK, "The provider must be reached over HTTPS")


def _json(reply: "requests.Response") -> dict[str, Any] | None:
    try:
        body = reply.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None
