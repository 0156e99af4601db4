"""The base of every API view."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.views import APIView

from queues.access import authentication, authorization
from queues.api.core import inputs
from queues.api.core.replies import as_problem, problem_reply
from queues.common import auth_header, limits
from queues.common.codec import Input
from queues.common.errors import Invalid, Unauthorized
from queues.engine.core.idempotency import IdempotencyKey

_BASIC_CHALLENGE = 'Basic realm="Control Room", Bearer'


def bearer_secret(http: HttpRequest, *, or_basic: bool = False) -> str:
    scheme, secret = auth_header.parse(http.META.get("HTTP_AUTHORIZATION", ""))
    if scheme == auth_header.BEARER or (or_basic and scheme == auth_header.BASIC):
        return secret
    if scheme == auth_header.BASIC:
        raise Unauthorized(_("This call needs the header “Authorization: Bearer TOKEN”, not Basic authentication."))
    raise Unauthorized(_("Send an API token in the header “Authorization: Bearer TOKEN”."))


def _may_want_basic(http: HttpRequest) -> bool:
    """A browser would answer the challenge with a password dialog, and then send that token with others' requests."""
    # Over plain HTTP, a browser sends no Sec-Fetch headers.
    is_browser = "HTTP_SEC_FETCH_SITE" in http.META or "HTTP_REFERER" in http.META
    return not is_browser and auth_header.parse(http.META.get("HTTP_AUTHORIZATION", ""))[0] != auth_header.BEARER


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[authorization.Actor, None]:
        view = (request.parser_context or {})["view"]
        actor = view.find_actor(bearer_secret(request._request, or_basic=view.takes_basic))
        if actor is None:
            raise authentication.unknown_token()
        return actor, None


class ApiView(APIView):
    """Handlers read `self.http` through `inputs`, and answer through `replies`, in JSON whatever `Accept` says."""

    authentication_classes = [BearerToken]
    permission_classes = []
    parser_classes = []
    renderer_classes = []
    metadata_class = None
    body_limit = limits.REQUEST_BYTES
    # Credentials are for bots, which can all send a header.
    gives_secrets = False
    # A lease or a run depends on a prompt answer, so the web server keeps threads for these.
    is_bot_call = False

    actor: authorization.Actor
    http: HttpRequest

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().dispatch(request, *args, **kwargs)
        finally:
            # These reference cycles would keep the body and the reply in memory until the next garbage collection.
            self.request.parser_context = {}
            vars(self).pop("head", None)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        self.http = request._request
        self.actor = request.user  # type: ignore[assignment]
        inputs.receive(self.http, self.body_limit)
        handler = getattr(self, str(request.method).lower(), None)
        if self.http.META.get("QUERY_STRING") and not getattr(handler, "reads_query", True):
            inputs.query(self.http, Input)
        if not getattr(handler, "reads_body", True):
            inputs.body(self.http, Input)

    @property
    def takes_basic(self) -> bool:
        """Only for reads, since a browser sends a Basic password that it has seen with any site's forms."""
        return self.request.method in ("GET", "HEAD") and not self.gives_secrets

    def find_actor(self, secret: str) -> authorization.Actor | None:
        return authentication.actor_for_token(secret, self.kwargs.get("name", ""))

    def handle_exception(self, exc: Exception) -> Any:
        return problem_reply(as_problem(exc))

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if response.status_code == 405:
            response["Allow"] = ", ".join(self.allowed_methods)
        elif response.status_code == 401 and self.takes_basic and _may_want_basic(request._request):
            response["WWW-Authenticate"] = _BASIC_CHALLENGE
        return response

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {}

    def request_key(self, scope: str, content: bytes | None = None) -> IdempotencyKey | None:
        return idempotency_key(self.http.META, self.actor, scope, self.http.body if content is None else content)


def idempotency_key(
    environ: Mapping[str, Any], actor: authorization.Actor, scope: str, content: bytes
) -> IdempotencyKey | None:
    """`scope` stands for the path, so that two spellings of one queue's name share their keys."""
    key = environ.get("HTTP_IDEMPOTENCY_KEY", "").strip()
    if len(key) > limits.NAME_LENGTH:
        raise Invalid(_("An Idempotency-Key has at most %(limit)d characters.") % {"limit": limits.NAME_LENGTH})
    if not key.isascii():
        raise Invalid(_("An Idempotency-Key has only ASCII characters."))
    return IdempotencyKey.of(actor.id, scope, key, content) if key else None
