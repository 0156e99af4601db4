"""How to write a row of the access table. Each module in `rows` has a list of them, ROWS."""

from collections.abc import Callable
from typing import Any, NamedTuple

CAST = ("owner", "participant", "consumer", "viewer", "folder_owner", "queue_admin", "admin", "outsider", "anonymous")
API = "/api/v1"
FOR_BOTS = (API, "/robocorp", "/uipath")
# A redirect to the sign-in page, which must not be taken for the 302 after a form that was accepted.
SIGN_IN = "sign-in"

# Who is let in. The rest of the cast is refused.
EVERYONE = CAST
SIGNED_IN = CAST[:-1]
ADMIN = ("admin",)
QUEUE_ADMINS = ("queue_admin", "admin")
FOLDER_OWNERS = ("folder_owner", *QUEUE_ADMINS)
OWNERS = ("owner", *FOLDER_OWNERS)
ADDERS = (*OWNERS, "participant")
LABELLERS = (*OWNERS, "consumer")
CONTRIBUTORS = (*OWNERS, "participant", "consumer")
VIEWERS = (*CONTRIBUTORS, "viewer")
CONSUMER = ("consumer",)


class Row(NamedTuple):
    """One call, and the status that each of the cast gets.

    `path` is formatted with the world as `w`. `body` is JSON for the API and a form for a page, or a function
    that makes it from the world. In both, `w.caller` is who will call. `given(w)` prepares the world, once for all
    callers, and may add names to it. A write that is let in must change something, unless `changes` is false.
    """

    method: str
    path: str
    statuses: dict[str, int | str]
    body: Any = None
    given: Callable | None = None
    changes: bool = True
    # What the outsider gets as an approver of the queues, if not what they get otherwise.
    as_approver: int | None = None


def on_site(method, path, allowed, status=200, *, refusal=403, **options):
    """A call that roles decide."""
    statuses = dict.fromkeys(CAST, refusal) | {"anonymous": 401 if path.startswith(FOR_BOTS) else SIGN_IN}
    return Row(method, path, statuses | dict.fromkeys(allowed, status), **options)


def on_queue(method, path, allowed, status=200, **options):
    """A call about a queue of the cast, or a thing in one, which does not exist for the outsider."""
    row = on_site(method, path, allowed, status, **options)
    return row._replace(statuses=row.statuses | {"outsider": 404})
