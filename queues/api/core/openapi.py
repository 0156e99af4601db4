"""What each handler takes and gives, in the same msgspec shapes that check requests and build replies."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Operation(NamedTuple):
    name: str
    summary: str
    bodies: dict[str, Any]
    bare: str | None
    query: Any
    reply: Any
    file: str | None
    other_files: Iterable[str]
    status: int
    idempotent: bool


# `schema_hooks` takes them from here when the schema is first asked for.
undescribed: list[tuple[Any, Operation]] = []


def operation(
    name: str,
    summary: str,
    *,
    body: Any = None,
    form: Any = None,
    bare: str | None = None,
    query: Any = None,
    reply: Any = None,
    file: str | None = None,
    other_files: Iterable[str] = (),
    status: int = 200,
    idempotent: bool = False,
) -> Callable[[Handler], Handler]:
    """Describes a handler. `name` is "section.operation"; its docstring is the description.

    `bare` and `file` are the media types of a request and of a reply that are plain bytes, and
    `other_files` those that the reply may have instead.
    """
    bodies = {"application/json": body, "multipart/form-data": form}
    described = Operation(name, summary, bodies, bare, query, reply, file, other_files, status, idempotent)

    def decorate(handler: Any) -> Any:
        handler.reads_query, handler.reads_body = query is not None, any(bodies.values())
        undescribed.append((handler, described))
        return handler

    return decorate
