from base64 import b64decode
from typing import Any, TypeVar

from django.http import HttpResponse
from django.utils.translation import gettext as _
from msgspec import Struct

from queues.access import authorization, folders
from queues.access.authorization import QueueAccess, Right
from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.replies import as_problem, problem_reply, reply
from queues.common import codec, text
from queues.common.errors import Invalid, NotFound, Problem, pointer
from queues.models import Folder

Shape = TypeVar("Shape", bound=Struct)

# Loaders look for this number.
_UIPATH_CODES = {"duplicate_key": 1016}


def error_code(problem: Problem) -> int | str:
    return _UIPATH_CODES.get(problem.code, problem.code)


def message(problem: Problem) -> str:
    place = problem.errors[0].pointer if problem.errors else ""
    if place == "/data" or place.startswith("/data/"):
        place = "/SpecificContent" + place.removeprefix("/data")
    return text.storable(f"{place[1:]}: {problem.detail}" if place else problem.detail)


def refusal(problem: Problem) -> HttpResponse:
    # The SDK's exception shows only the body's first 200 characters.
    content = {"message": message(problem), "errorCode": error_code(problem)}
    response = problem_reply(problem)
    response.content, response["Content-Type"] = reply(content).content, "application/json"
    return response


def not_served(detail: str) -> Invalid:
    return Invalid(detail, code="not_served")


def read(value: Any, shape: type[Shape]) -> Shape:
    """Names match in any case, null counts as left out, and OData's annotations are skipped."""
    if isinstance(value, dict):
        names = {name.lower(): name for name in shape.__struct_encode_fields__}
        given: dict[str, Any] = {}
        for written, part in value.items():
            if part is not None and "@odata." not in written:
                if (name := names.get(written.lower()) or str(written)) in given:
                    raise Invalid.at(pointer(name), _("“%(name)s” is given more than once.") % {"name": name})
                given[name] = part
        value = given
    return codec.convert(value, shape)


class ProtocolView(ApiView):
    schema = None
    gives_secrets = True

    def handle_exception(self, exc: Exception) -> Any:
        return refusal(as_problem(exc))

    @property
    def is_sdk(self) -> bool:
        return self.http.headers.get("x-uipath-user-agent", "").startswith("UiPath.Python.Sdk")

    def body(self, shape: type[Shape]) -> Shape:
        if self.http.GET:
            raise not_served(_("This call takes no query options."))
        return read(inputs.json_value(self.http), shape)

    def folder_name(self) -> str:
        """The last part of the folder path, if one was sent. Folders here have no subfolders."""
        path = self.http.headers.get("x-uipath-folderpath", "")
        if encoded := self.http.headers.get("x-uipath-folderpath-encoded"):
            try:
                path = b64decode(encoded, validate=True).decode("utf-16-le")
            except ValueError:
                raise Invalid(_("The encoded folder path must be UTF-16 in Base64.")) from None
        return text.storable(path).rstrip("/").rpartition("/")[2]

    def folder(self) -> Folder | None:
        """A queue's name is unique on the site, so a folder that exists only in UiPath does no harm."""
        name = self.folder_name()
        return folders.visible(self.actor).filter(name_key=text.caseless(name)).first() if name else None

    def queue(self, name: str, right: Right) -> QueueAccess:
        found = authorization.queue_named(self.actor, name, right)
        if (folder := self.folder()) and not folder.queues.filter(id=found.id).exists():
            detail = _("The queue “%(queue)s” is not in the folder “%(folder)s”.")
            raise NotFound(detail % {"queue": found.name, "folder": folder.name}, code="queue_not_found")
        return found
