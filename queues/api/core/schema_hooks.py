"""Gives drf-spectacular the operations of `openapi`. It loads this module when it builds the schema."""

from threading import Lock
from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema

from queues.api.core.openapi import Operation, undescribed
from queues.api.core.replies import ProblemReply

_REFERENCE = "#/components/schemas/{name}"
_PROBLEM = "application/problem+json"
_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    str,
    OpenApiParameter.HEADER,
    description="Any text that is new for each call. For 24 hours, a repeat gets what the first call got.",
)

_shapes: dict[Any, None] = {}
_describing = Lock()


def _reply_header(name: str, kind: type, status: Any, *, required: bool = True) -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, required=required, response=[status])


_REFUSAL_HEADERS = _reply_header("Retry-After", int, 503), _reply_header("WWW-Authenticate", str, "4XX", required=False)


def _reference(shape: Any) -> dict[str, str]:
    _shapes[shape] = None
    return {"$ref": _REFERENCE.format(name=shape.__name__)}


def describe_operations(endpoints: Any, **_context: Any) -> Any:
    """drf-spectacular's pre-processing hook."""
    with _describing:
        while undescribed:
            _describe(*undescribed.pop(0))
    return endpoints


def _describe(handler: Any, operation: Operation) -> None:
    name, summary, bodies, bare, query, reply, file, other_files, status, idempotent = operation
    parameters = [*(_parameters(query) if query else []), *([_IDEMPOTENCY_KEY] if idempotent else [])]
    request: dict[str, Any] = {kind: _reference(shape) for kind, shape in bodies.items() if shape}
    content = bytes if file else None
    done = OpenApiResponse(_reference(reply) if reply else content, "Done")
    parameters += [*_REFUSAL_HEADERS, *([_reply_header("Content-Disposition", str, status)] if file else [])]
    describe = extend_schema(
        operation_id=name,
        tags=[name.partition(".")[0]],
        summary=summary,
        parameters=parameters,
        request=request | ({bare: bytes} if bare else {}) or None,
        responses={
            **{(status, media_type): done for media_type in (file or "application/json", *other_files)},
            ("4XX", _PROBLEM): OpenApiResponse(_reference(ProblemReply), "Refused"),
            (503, _PROBLEM): OpenApiResponse(_reference(ProblemReply), "Try again after `Retry-After`"),
        },
    )
    describe(handler)


def _parameters(shape: Any) -> list[OpenApiParameter]:
    described = msgspec.json.schema(shape)["$defs"][shape.__name__]
    parameters = []
    for name, schema in described["properties"].items():
        given = next(option for option in schema.get("anyOf", [schema]) if option.get("type") != "null")
        required = name in described.get("required", [])
        parameters.append(OpenApiParameter(name, given, required=required, description=given.get("description", "")))
    return parameters


def add_shapes(result: dict[str, Any], **_context: Any) -> dict[str, Any]:
    """drf-spectacular's post-processing hook."""
    _references, components = msgspec.json.schema_components(list(_shapes), ref_template=_REFERENCE)
    result["components"].setdefault("schemas", {}).update(components)
    return result


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = "queues.api.core.base.BearerToken"
    name = ["token", "token_as_password"]

    def get_security_requirement(self, auto_schema: Any) -> list[dict[str, list[Any]]]:
        takes_basic = auto_schema.method == "GET" and not auto_schema.view.gives_secrets
        return [{name: []} for name in self.name[: 1 + takes_basic]]

    def get_security_definition(self, auto_schema: Any) -> list[dict[str, str]]:
        basic = {"type": "http", "scheme": "basic", "description": "Any user name, and a token as the password."}
        return [{"type": "http", "scheme": "bearer"}, basic]
