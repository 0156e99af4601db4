"""QueueItems."""

import re
from datetime import UTC
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework.request import Request

from queues.access import authorization
from queues.access.authorization import Right
from queues.api.core.replies import reply
from queues.api.uipath import base, item_shape, odata
from queues.api.uipath.item_shape import STATUSES, QueueItem
from queues.common import limits, links, text
from queues.engine.core.transaction import current_queue
from queues.models import StateCount
from queues.operations.uipath import references
from queues.queries.filtering.filters import ItemFilter, Selection
from queues.queries.items import listing

_OPTIONS = ("$filter", "$top", "$skip", "$orderby", "$select", "$count", "$skiptoken")
_FILTERED = ("QueueDefinitionName", "QueueDefinitionId", "Status", "Reference")
_ORDER = re.compile(r"(?:Id|CreationTime)(?: +(asc|desc))?")
_ATTRIBUTES = dict(zip(QueueItem.__struct_encode_fields__, QueueItem.__struct_fields__, strict=True))
_OTHER_FOLDER_HEADERS = ("x-uipath-folderkey", "x-uipath-organizationunitid")
_ANY = 10**18 - 1


class QueueItems(base.ProtocolView):
    def get(self, request: Request) -> HttpResponse:
        given = odata.options(self.http, _OPTIONS)
        fields, newest = _fields(given.get("$select", "*")), _is_newest_first(given.get("$orderby", "Id"))
        if given.get("$count", "true") not in ("true", "false"):
            raise base.not_served(_("$count must be true or false."))
        top, after = odata.number(given, "$top", _ANY), odata.number(given, "$skiptoken", _ANY)
        skip = odata.number(given, "$skip", limits.UIPATH_SKIPPED_ITEMS)
        selection = self._selection(given.get("$filter", ""))

        if skip:
            skipped = listing.ids_after(selection, after, skip, newest=newest)
            after = skipped[-1] if skipped else after
        page = listing.Page([], None, None)
        if top != 0:
            order, cursor = "newest" if newest else "arrival", None if after is None else str(after)
            page = listing.page(selection, order, cursor, min(top or _ANY, limits.LIST_ITEMS))
        if page.next_cursor and top is None and self.is_sdk:
            # Its `list_items` follows no link, so its caller would take the first page for the whole.
            detail = _(
                "list_items cannot return this many items. Use api_client with $top, and follow @odata.nextLink."
            )
            raise base.not_served(detail)
        # An item may have moved on between finding it and reading it.
        items = [each for each in item_shape.stored(page.item_ids) if each.control_room_state in selection.states]

        content: dict[str, Any] = {"@odata.count": _count(selection)}
        content["value"] = [{name: getattr(each, _ATTRIBUTES[name]) for name in fields} for each in items]
        if page.next_cursor and top != len(items):
            rest = {name: value for name, value in given.items() if name != "$skip"} | {"$skiptoken": page.next_cursor}
            rest |= {"$top": str(top - len(items))} if top else {}
            content["@odata.nextLink"] = links.absolute(self.http, f"{self.http.path}?{urlencode(rest)}")
        return reply(content)

    def _selection(self, written: str) -> Selection:
        visible = authorization.visible_queues(self.actor)
        tests = odata.equalities(written, _FILTERED, lambda name: visible.filter(name_key=text.caseless(name)).exists())
        queue_ids = self._queue_ids(tests)
        wanted = ItemFilter()
        if (status := tests.get("Status")) is not None:
            wanted.state = [state for state, word in STATUSES.items() if word == status]
            if not wanted.state:
                detail = _("Status can be one of these: %(statuses)s.")
                raise base.not_served(detail % {"statuses": ", ".join(dict.fromkeys(STATUSES.values()))})
        if (reference := tests.get("Reference")) is not None:
            if not reference.strip():
                raise base.not_served(_("Items cannot be found by an empty Reference."))
            for queue_id in queue_ids:
                references.require_keys(current_queue(queue_id))
            wanted.key = reference
        return Selection(queue_ids, wanted, UTC, self.actor)

    def _queue_ids(self, tests: dict[str, str]) -> list[int]:
        names = [tests["QueueDefinitionName"]] if "QueueDefinitionName" in tests else []
        if (queue_id := odata.number(tests, "QueueDefinitionId", _ANY)) is not None:
            names.append(authorization.queue_by_id(self.actor, queue_id).name)
        if named := {self.queue(name, Right.SEE).id for name in names}:
            return list(named) if len(named) == 1 else []
        queues = authorization.visible_queues(self.actor)
        if folder := self.folder():
            queues = queues.filter(folder=folder)
        elif self.folder_name() or any(name in self.http.headers for name in _OTHER_FOLDER_HEADERS):
            raise base.not_served(_("This folder is not known here. Name a queue, or send the path of a folder."))
        return list(queues.values_list("id", flat=True))


def _fields(written: str) -> list[str]:
    names = list(_ATTRIBUTES) if written == "*" else [name.strip() for name in written.split(",")]
    for name in names:
        if name not in _ATTRIBUTES:
            raise base.not_served(_("$select: an item has no field “%(name)s”.") % {"name": name[:50]})
    return list(dict.fromkeys(names))


def _is_newest_first(written: str) -> bool:
    if not (order := _ORDER.fullmatch(written.strip())):
        raise base.not_served(_("$orderby can be Id or CreationTime, with asc or desc."))
    return order[1] == "desc"


def _count(selection: Selection) -> int:
    if not selection.wanted.is_by_state_alone:
        return selection.items().count()
    per_queue = StateCount.counts(selection.queue_ids).values()
    return sum(counts[state] for counts in per_queue for state in selection.states)
