"""Who a busy bot's token was a moment ago, in this process. See `authentication.revalidate` for why that is safe."""

from queues.access.authorization import Actor
from queues.common import clock

MAX_ENTRIES = 10_000
_LIFETIME = 2 * clock.SECOND

# By token digest and queue name: when it expires, and the actor.
_entries: dict[tuple[str, str], tuple[int, Actor]] = {}


def put(digest: str, queue_name: str, actor: Actor, now: int) -> None:
    if len(_entries) >= MAX_ENTRIES:
        _entries.clear()
    _entries[digest, queue_name] = now + _LIFETIME, actor._replace(is_cached=True)


def get(digest: str, queue_name: str) -> Actor | None:
    entry = _entries.get((digest, queue_name))
    return entry[1] if entry and entry[0] > clock.now() else None
