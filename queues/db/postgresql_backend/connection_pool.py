"""A pool of one connection, which a web worker's threads share for claims and lease calls."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.db import connections

_in_use = threading.Lock()
_is_enabled = False


def enable() -> None:
    """For a web worker. Other processes have few threads, and close their connections as they please."""
    global _is_enabled
    _is_enabled = True


@cache
def _shared_connection() -> Any:
    database = connections.create_connection("default")
    database.inc_thread_sharing()
    return database


@contextmanager
def pooled_connection() -> Iterator[None]:
    """One PostgreSQL backend with warm caches is faster than many. If it is in use, the thread uses its own."""
    own: Any = connections["default"]
    if not _is_enabled or own.in_atomic_block:
        yield
        return
    is_free = _in_use.acquire(blocking=False)
    try:
        used = connections["default"] = _shared_connection() if is_free else own
        # No request looks after the connections of a group's leader.
        used.close_if_stale()
        try:
            yield
        finally:
            used.close_if_unusable_or_obsolete()
    finally:
        connections["default"] = own
        if is_free:
            _in_use.release()
