"""The name by which a request asks for this server."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host

_name_in = lru_cache(maxsize=64)(lambda host: split_domain_port(host)[0])


def asked_for(environ: Mapping[str, Any]) -> str:
    return _name_in(environ.get("HTTP_HOST") or environ["SERVER_NAME"])


def is_allowed(environ: Mapping[str, Any]) -> bool:
    name = asked_for(environ)
    return bool(name) and validate_host(name, settings.ALLOWED_HOSTS)
