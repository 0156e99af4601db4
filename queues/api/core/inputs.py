"""Reads a request's body and query into checked shapes, however a low-code tool chooses to send them."""

from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qs

import msgspec
from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

from queues.api.core.replies import body_too_large
from queues.common import codec, limits, request_body
from queues.common.errors import Invalid, Problem, pointer

Shape = TypeVar("Shape")

_MULTIPART = "multipart/form-data"
_FORMS = ("application/x-www-form-urlencoded", _MULTIPART)
_JSON_IN_FORMS = ("checkpoint", "output", "data", "follow_ups", "columns", "item_rows")


def receive(request: HttpRequest, limit: int) -> None:
    """Call this once the sender is known, and before the view acts."""
    if int(request.META.get("CONTENT_LENGTH") or 0) > limit:
        raise body_too_large(limit)
    request_body.require(request, limit)


def body(request: HttpRequest, shape: type[Shape], *, exact: bool = True) -> Shape:
    """The body is JSON whatever its Content-Type says, since many tools send their default."""
    return from_json(_text(request), shape, exact=exact)


def from_json(content: str, shape: type[Shape], *, exact: bool = True) -> Shape:
    return codec.convert(codec.loads(content, exact=exact) if content and not content.isspace() else {}, shape)


def json_value(request: HttpRequest) -> Any:
    return codec.loads(_text(request))


def _text(request: HttpRequest) -> str:
    try:
        return request.body.decode(request.encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise _wrong_charset() from None


def _wrong_charset() -> Invalid:
    return Invalid.at("", _("The body is not UTF-8. Send UTF-8, or name the charset in Content-Type."))


def _form(request: HttpRequest) -> MultiValueDict[str, str]:
    if request.content_type == _MULTIPART:
        if name := next(iter(request.FILES), None):
            raise Invalid.at(pointer(name), _("Send “%(name)s” as a text field, not as a file.") % {"name": name[:100]})
        return request.POST
    # Django's own reading takes no charset but UTF-8, and replaces the bytes that it cannot decode.
    try:
        fields = parse_qs(
            _text(request).strip(),
            keep_blank_values=True,
            encoding=request.encoding or "utf-8",
            errors="strict",
            max_num_fields=limits.FORM_FIELDS,
        )
    except UnicodeError:
        raise _wrong_charset() from None
    except ValueError:
        raise Invalid.at("", _("A form has at most %(limit)d fields.") % {"limit": limits.FORM_FIELDS}) from None
    return MultiValueDict(fields)


def body_or_form(request: HttpRequest, shape: type[Shape]) -> Shape:
    if request.content_type not in _FORMS or _text(request).lstrip().startswith("{"):
        return body(request, shape)
    return form(_form(request), shape)


def form(fields: MultiValueDict[str, str], shape: type[Shape]) -> Shape:
    given = _single_values(fields, shape, keep_empty=("reason",))
    for name in _JSON_IN_FORMS:
        if given.get(name, "").lstrip().startswith(("{", "[")):
            try:
                given[name] = codec.loads(given[name])
            except Problem as problem:
                raise problem.under(name) from None
    return codec.convert(given, shape, from_text=True)


def body_shape(shape: Any, without: str = "") -> Any:
    """`shape` less what the request's path says: its tag, and the field `without`."""
    described: list[Any] = [
        (each.name, each.type, msgspec.field(default=each.default, default_factory=each.default_factory))  # type: ignore[call-overload]
        for each in msgspec.structs.fields(shape)
        if each.name != without
    ]
    return msgspec.defstruct(f"{shape.__name__}Body", described, bases=(codec.Input,), kw_only=True)


def query(request: HttpRequest, shape: type[Shape]) -> Shape:
    """A list is given as a repeated parameter, or separated by commas."""
    given = request.GET.copy()
    kind: type = shape
    lists = {
        name: [part for value in given.pop(name, []) for part in value.split(",") if part]
        for name in _list_fields(kind)
    }
    return codec.convert({**_single_values(given, shape), **lists}, shape, from_text=True)


@cache
def _list_fields(shape: type) -> list[str]:
    return [field.name for field in msgspec.structs.fields(shape) if field.default_factory is list]


def _single_values(given: MultiValueDict[str, str], shape: Any, keep_empty: tuple[str, ...] = ()) -> dict[str, Any]:
    """An empty field counts as left out. An unknown one stays, to be refused: it may be a whole body of broken JSON."""
    for name, values in given.lists():
        if len(values) > 1:
            raise Invalid.at(pointer(name), _("“%(name)s” is given more than once.") % {"name": name[:100]})
    optional = set(shape.__struct_encode_fields__).difference(keep_empty)
    return {name: value for name, value in given.items() if value or name not in optional}
