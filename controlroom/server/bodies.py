"""Request bodies reach Django whole and within the limit, or not at all."""

from collections.abc import Iterable
from io import BytesIO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from queues import codec, limits
from queues.errors import TooLarge


def within_limit(application: WSGIApplication) -> WSGIApplication:
    def guarded(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Django takes a chunked body, which states no length, for an empty one.
        if "HTTP_TRANSFER_ENCODING" in environ:
            body = environ["wsgi.input"].read(limits.REQUEST_BYTES + 1)
            environ["wsgi.input"], environ["CONTENT_LENGTH"] = BytesIO(body), str(len(body))
        if int(environ.get("CONTENT_LENGTH") or 0) > limits.REQUEST_BYTES:
            return _refuse(start_response)
        return application(environ, start_response)

    return guarded


def _refuse(start_response: StartResponse) -> list[bytes]:
    start_response("413 Content Too Large", [("Content-Type", "application/problem+json; charset=utf-8")])
    detail = f"A request may be up to {limits.REQUEST_BYTES // limits.MB} MB."
    return [codec.dumps({"status": TooLarge.status, "code": TooLarge.code, "detail": detail}).encode()]
