"""Hand-written SQL for the statements that bots wait on. All that differs between databases is in here.

Statements use `$1` placeholders and run on Django's connection, inside its transactions.
"""

from contextlib import AbstractContextManager
from importlib import import_module
from typing import TYPE_CHECKING

from django.db import connection

from queues.db.statements import Change, Delete, Insert, Patch, Rows, Write, lock_number, text_list

if TYPE_CHECKING:
    from queues.db.postgresql import fragments as _fragments
    from queues.db.postgresql import locks as _locks
    from queues.db.postgresql import maintenance as _maintenance
    from queues.db.postgresql import queries as _queries
    from queues.db.postgresql import writes as _writes
else:
    _fragments = import_module(f"queues.db.{connection.vendor}.fragments")
    _locks = import_module(f"queues.db.{connection.vendor}.locks")
    _maintenance = import_module(f"queues.db.{connection.vendor}.maintenance")
    _queries = import_module(f"queues.db.{connection.vendor}.queries")
    _writes = import_module(f"queues.db.{connection.vendor}.writes")

EXACT_TEXT_TYPE = _fragments.EXACT_TEXT_TYPE
FIND_TEXT = _fragments.FIND_TEXT
JOIN_TEXTS = _fragments.JOIN_TEXTS
JSON_ARRAY_AGG = _fragments.JSON_ARRAY_AGG
ROW_ID_TYPE = _fragments.ROW_ID_TYPE
among = _fragments.among
among_selected = _fragments.among_selected
among_texts = _fragments.among_texts
each_text = _fragments.each_text
id_list = _fragments.id_list
in_state_from = _fragments.in_state_from
join_each = _fragments.join_each
join_first = _fragments.join_first
materialized = _fragments.materialized
select_ids = _fragments.select_ids
with_key_from = _fragments.with_key_from

LOCK_FREE_ROWS = _locks.LOCK_FREE_ROWS
LOCK_KEYS = _locks.LOCK_KEYS
LOCK_ROWS = _locks.LOCK_ROWS
check_at_commit = _locks.check_at_commit
defer_locks = _locks.defer_locks
is_deadlock = _locks.is_deadlock
is_failed_check = _locks.is_failed_check
is_lock_timeout = _locks.is_lock_timeout
lock = _locks.lock
oldest_writer = _locks.oldest_writer

maintain = _maintenance.maintain
scrub = _maintenance.scrub

CAN_BE_SHARED = _queries.CAN_BE_SHARED
change = _queries.change
close_if_stale = _queries.close_if_stale
commit_marker = _queries.commit_marker
defer = _queries.defer
defer_packed = _queries.defer_packed
enable_connection_pool = _queries.enable_connection_pool
is_encrypted = _queries.is_encrypted
packed = _queries.packed
pooled_connection = _queries.pooled_connection
query = _queries.query
query_once = _queries.query_once
query_packed = _queries.query_packed
take = _queries.take

count_slot = _writes.count_slot
new_ids = _writes.new_ids
write = _writes.write


# Not aliases like the others, since mypy reads this module before it knows a decorated function's type.
def short_lock_timeout() -> AbstractContextManager[None]:
    return _locks.short_lock_timeout()


def steady_plans() -> AbstractContextManager[None]:
    return _locks.steady_plans()


__all__ = ["Change", "Delete", "Insert", "Patch", "Rows", "Write", "lock_number", "text_list"]
