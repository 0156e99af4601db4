"""JSON replies, and RFC 9457 problems for everything that goes wrong."""

import logging
from http import HTTPStatus
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParserError
from django.utils.translation import gettext as _
from msgspec import Struct
from rest_framework.exceptions import APIException

from queues.common import codec, limits, text
from queues.common.errors import Invalid, Problem, TooLarge, Unavailable, database_locked
from queues.db import lock_waits
from queues.storage import files

logger = logging.getLogger(__name__)

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
# For a reply that is sent with no `HttpResponse`.
JSON_HEADERS = [*_HEADERS.items(), ("Content-Type", "application/json; charset=utf-8")]


class Fault(Struct):
    pointer: str
    detail: str


class ProblemReply(Struct, omit_defaults=True):
    type: str
    title: str
    status: int
    code: str
    detail: str
    errors: list[Fault] = []


def reply(content: Any, status: int = 200, media_type: str = "application/json") -> HttpResponse:
    return HttpResponse(codec.encode(content), f"{media_type}; charset=utf-8", status, headers=_HEADERS)


def no_content() -> HttpResponse:
    return HttpResponse(status=204)


def problem_reply(problem: Problem) -> HttpResponse:
    errors = [Fault(text.storable(error.pointer), text.storable(error.detail)) for error in problem.errors]
    title = HTTPStatus(problem.status).phrase
    content = ProblemReply("about:blank", title, problem.status, problem.code, text.storable(problem.detail), errors)
    response = reply(content, problem.status, "application/problem+json")
    if problem.status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    if problem.status in (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS):
        response["Retry-After"] = "2"
    return response


def body_too_large(limit: int = limits.REQUEST_BYTES) -> TooLarge:
    return TooLarge(_("This request is larger than %(limit)d MB.") % {"limit": limit // limits.MB})


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, RequestDataTooBig):
        return body_too_large()
    if isinstance(error, SuspiciousOperation | MultiPartParserError | UnreadablePostError):
        return Invalid(error)
    if isinstance(error, OperationalError | InterfaceError):
        logger.warning("The database is not available: %s", error)
        if lock_waits.timed_out(error):
            return database_locked()
        return Unavailable(_("The database is not available. Try again shortly."))
    if files.is_disk_full(error):
        return files.away(error)
    if isinstance(error, APIException):
        problem = Problem(error.detail, code=error.default_code)
        problem.status = error.status_code
        return problem
    logger.error("An API call failed", exc_info=error)
    return Problem(_("Something went wrong on the server. Its log has the cause."))
