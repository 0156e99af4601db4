"""The part of OData's query options that is served. Any other is refused, since ignoring it would give a wrong list."""

import re
from collections.abc import Callable, Collection

from django.http import HttpRequest
from django.utils.translation import gettext as _

from queues.api.uipath.base import not_served
from queues.common import limits, text
from queues.common.errors import Invalid

_TEST = re.compile(r"[ (]*(\w+) +eq +(?:'((?:[^']|'')*)'|([0-9]{1,18}))[ )]*")
_AND = re.compile(r"(?<=[ )])and(?=[ (])")
_ONE_NAME = re.compile(r"(\w+) eq '(.*)'")


def options(request: HttpRequest, served: Collection[str]) -> dict[str, str]:
    for name, values in request.GET.lists():
        if name not in served:
            detail = _("The option %(name)s is not served. These are: %(served)s.")
            raise not_served(detail % {"name": name[:50], "served": ", ".join(served)})
        if len(values) > 1:
            raise Invalid(_("“%(name)s” is given more than once.") % {"name": name})
    return {name: values[0] for name, values in request.GET.lists()}


def number(given: dict[str, str], name: str, most: int) -> int | None:
    if (written := given.get(name)) is None:
        return None
    if not re.fullmatch("[0-9]{1,18}", written) or int(written) > most:
        raise not_served(_("%(name)s must be a whole number from 0 to %(most)d.") % {"name": name, "most": most})
    return int(written)


def equalities(written: str, fields: Collection[str], exists: Callable[[str], bool]) -> dict[str, str]:
    """What a `$filter` asks of each field. `exists` says whether a text is a name, as the first field holds."""
    if not written:
        return {}
    if len(written) <= limits.DATA_FILTER_LENGTH and not text.UNSTORABLE.search(written):
        if (tests := _tests(written)) and tests.keys() <= set(fields):
            return tests
        # The SDK does not double the apostrophes in a name.
        if (whole := _ONE_NAME.fullmatch(written)) and whole[1] == next(iter(fields)) and exists(whole[2]):
            return {whole[1]: whole[2]}
    detail = _("This $filter is not served. It can test each of these once, with eq, joined by and: %(fields)s.")
    raise not_served(detail % {"fields": ", ".join(fields)})


def _tests(written: str) -> dict[str, str] | None:
    """With no operator but `and`, brackets change nothing."""
    tests, position = {}, 0
    while (test := _TEST.match(written, position)) and test[1] not in tests:
        tests[test[1]] = test[3] or test[2].replace("''", "'")
        if test.end() == len(written):
            return tests
        if not (joined := _AND.match(written, test.end())):
            break
        position = joined.end()
    return None
