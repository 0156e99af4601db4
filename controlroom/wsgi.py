from collections.abc import Iterable
from contextlib import closing
from importlib import import_module
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from controlroom import startup
from controlroom.server.body import Body

startup.set_up()
# Now rather than at the first request, so that a worker which answers is ready.
import_module(settings.ROOT_URLCONF)
_django = WSGIHandler()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    environ["wsgi.input"] = Body(environ)
    response: Any = _django(environ, start_response)
    if response.streaming:
        return response
    # Granian sends a list in one write, with its length. It streams anything else, which is slower.
    with closing(response):
        return [response.content]
