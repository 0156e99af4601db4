"""Log lines that say where an error happened, and hold no token, lease or item data."""

import logging
import traceback
from typing import Any

from django.db import InterfaceError, OperationalError
from django.template import TemplateDoesNotExist, TemplateSyntaxError

# Other errors may quote the value that caused them.
QUOTE_NO_DATA = (
    AttributeError,
    ImportError,
    InterfaceError,
    NameError,
    OperationalError,
    OSError,
    TemplateDoesNotExist,
    TemplateSyntaxError,
)


class DiscreetFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        if request := getattr(record, "request", None):
            # A path can hold a lease or a set-up code, so its pattern stands in for it.
            route = f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"
            record.message = f"{request.method} {route} answered {getattr(record, 'status_code', 500)}"
        elif record.name == "celery.app.trace" and record.exc_info and isinstance(record.args, dict):
            record.message = f"Task {record.args['name']} failed"
        return super().formatMessage(record)

    def formatException(self, ei: Any) -> str:
        _, error, frames = ei
        parts, seen = [], set()
        while error and id(error) not in seen:
            seen.add(id(error))
            parts.append("".join(traceback.format_tb(frames)) + _summary(error))
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
            frames = error and error.__traceback__
        return "Traceback (most recent call last):\n" + "\nCaused by:\n".join(parts)


def _summary(error: BaseException) -> str:
    kind = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    first_line = str(error).partition("\n")[0]
    return f"{kind}: {first_line}" if isinstance(error, QUOTE_NO_DATA) else kind
