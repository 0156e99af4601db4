"""Finds and locks the next pending items. Each query reads one index in claim order and stops early."""

from typing import Any, NamedTuple

from queues import db
from queues.common import clock, limits
from queues.db import sized
from queues.domain.filters import tag_filter
from queues.domain.states import PENDING
from queues.engine.core import eligibility
from queues.engine.core.unit_of_work import ReadAhead, UnitOfWork
from queues.engine.rules import unique_keys
from queues.models import Queue
from queues.models.progress import CLAIM_ORDER
from queues.queries import item_view, key_spellings, rows, sizes
from queues.queries.item_view import Contents
from queues.queries.rows import Row

_RARITY_SAMPLE = 1000
_FIRST_LOOK = 100
_DUE_AT = Row.__struct_fields__.index("due_at")
_IN_CLAIM_ORDER = ", ".join(f'{{0}}."{column}"' for column in CLAIM_ORDER)
NEXT_PENDING = f"""
    SELECT item_id FROM queues_openitem WHERE queue_id = $1 AND {db.in_state_from(PENDING, "$2")}
    ORDER BY state, item_id LIMIT $3
"""
WITH_KEY = f"""
    SELECT id FROM queues_item WHERE {db.with_key_from("$1", "$2", "$3")} ORDER BY key, queue_id, id LIMIT $4
"""
AT_THE_FRONT = f"""
    SELECT count(*), count((SELECT 1 FROM queues_item WHERE id = front.item_id AND coalesce(key, '') = $1)) FROM (
        SELECT item_id FROM queues_openitem progress WHERE queue_id = $2 AND state = '{PENDING}'
        ORDER BY {_IN_CLAIM_ORDER.format("progress")} LIMIT $3
    ) front
"""


class Candidates(NamedTuple):
    """The tag prefilter's first matches, from shortly before the transaction, and the newest item then."""

    item_ids: tuple[int, ...]
    newest_id: int
    is_all: bool


class Wanted(NamedTuple):
    key: str | None = None
    tags: tuple[tag_filter.Term, ...] = ()
    candidates: Candidates | None = None
    # While background work is on its way through a large queue, the items that it will stop are passed over.
    max_retries: int | None = None
    forgives_failures: bool = False
    not_in_batches: tuple[int, ...] = ()
    # The ways in which items write `key`, once they have been looked up.
    spellings: tuple[str, ...] = ()


def pick(
    unit: UnitOfWork, count: int, wanted: Wanted, *, least: int = 1, after_id: int | None = None
) -> list[tuple[Row, Contents]]:
    """Beyond the first `least`, only as many as fit in a reply.

    `after_id` picks in order of arrival instead, from that item on.
    """
    if unit.changes_pending_work():
        unit.flush()
    if unit.flow.reorder_after is not None or unit.flow.withdrawing:
        batch_ids = tuple(unit.flow.withdrawing.values())
        wanted = wanted._replace(
            max_retries=unit.queue.max_retries,
            forgives_failures=unit.queue.forgives_failures,
            not_in_batches=batch_ids,
        )
    item_ids = None
    if wanted.key is not None:
        wanted = wanted._replace(spellings=tuple(sorted(key_spellings.of(unit.queue, [wanted.key]))))
        by_spelling = [_with_key(unit, spelling, count) for spelling in wanted.spellings]
        if not by_spelling:
            return []
        item_ids = None if None in by_spelling else [item_id for some in by_spelling for item_id in some or ()]
    if candidates := wanted.candidates if after_id is None else None:
        added = db.query(NEXT_PENDING, unit.queue.id, candidates.newest_id + 1, limits.REQUEST_ITEMS)
        item_ids = [*candidates.item_ids, *unit.made_pending, *(item_id for (item_id,) in added)]
    read = _read_ahead(unit, count, least) if wanted == Wanted() and after_id is None else None
    if read is None:
        read = _read(unit.queue.id, unit.now, count, least, wanted, after_id, item_ids)()
    picked = [(unit.adopt(found), found[rows.WIDTH :]) for found in read]
    # Matches that the prefilter did not reach come after its candidates, but may come before any other item.
    if (
        candidates
        and not candidates.is_all
        and (len(picked) < count or picked[-1][0].item_id not in candidates.item_ids)
    ):
        return pick(unit, count, wanted._replace(candidates=None), least=least)
    # Before the commit, so that a server which lacks the key locks nothing.
    return [(row, item_view.opened(contents)) for row, contents in picked] if unit.queue.encrypted else picked


def read_ahead(queue_id: int, count: int, least: int) -> ReadAhead:
    """What `pick` is likely to ask for, sent with the queue's lock to spare a round trip."""
    return {("pick", count, least): _read(queue_id, clock.now(), count, least, Wanted())}


def _read_ahead(unit: UnitOfWork, count: int, least: int) -> list[Any] | None:
    read = unit.read_ahead.pop(("pick", count, least), None)
    if not read or unit.has_due:
        return None
    found = read()
    # Time has passed, perhaps in a wait for the lock.
    return None if any(each[_DUE_AT] and each[_DUE_AT] <= unit.now for each in found) else found


def _read(queue_id: int, now: int, count: int, least: int, wanted: Wanted, *more: Any) -> db.Rows:
    sql, params = statement(queue_id, now, count, wanted, *more, with_size=count > least)
    if count > least:
        return sized.defer_packed(sql, params, limits.REPLY_BYTES, least)
    return db.defer_packed(sql, *params)


class Query:
    """The way through pending items, as `progress`, that passes the fewest which are not wanted."""

    def __init__(
        self, queue_id: int, wanted: Wanted, after_id: int | None = None, item_ids: list[int] | None = None
    ) -> None:
        self.params: list[Any] = []
        self._tags, bind = wanted.tags, self.bind
        self.source, self.order = "queues_openitem progress", _IN_CLAIM_ORDER.format("progress")
        # Written as an expression, the state cannot lure the planner to an index of the whole queue.
        still_pending = f"progress.state || '' = '{PENDING}'"
        if item_ids is not None:
            self.where = f"progress.item_id {db.among(bind(db.id_list(item_ids)))} AND {still_pending}"
        elif wanted.key is None and after_id is not None:
            # Shaped like `records.IN_STATE_AFTER`, for the same reason.
            self.order = "progress.state, progress.item_id"
            self.where = f"progress.queue_id = {bind(queue_id)} AND ({self.order}) > ('{PENDING}', {bind(after_id)})"
            self.where += f" AND progress.state <= '{PENDING}'"
        elif wanted.key is None and (tag := _rarest_tag(queue_id, wanted)) is not None:
            self.source = "queues_tag place CROSS JOIN queues_openitem progress"
            self.where = f"place.queue_id = {bind(queue_id)} AND place.name = {bind(tag)} AND place.lane IS NOT NULL"
            self.where += f" AND progress.item_id = place.item_id AND {still_pending}"
            self.order = _IN_CLAIM_ORDER.format("place")
        else:
            self.where = f"progress.queue_id = {bind(queue_id)} AND progress.state = '{PENDING}'"

    def bind(self, value: Any) -> str:
        self.params.append(value)
        return f"${len(self.params)}"

    def has_tags(self) -> str:
        return tag_filter.condition(self._tags, "progress.item_id", self.bind)


def statement(
    queue_id: int,
    now: int,
    count: int,
    wanted: Wanted,
    after_id: int | None = None,
    item_ids: list[int] | None = None,
    *,
    with_size: bool = False,
) -> tuple[str, list[Any]]:
    query = Query(queue_id, wanted, after_id, item_ids)
    where = query.where
    if wanted.spellings:
        where += f" AND coalesce(item.key, '') IN ({', '.join(map(query.bind, wanted.spellings))})"
    if wanted.tags:
        where += f" AND {query.has_tags()}"
    if wanted.max_retries is not None:
        max_retries = query.bind(wanted.max_retries)
        where += f" AND {eligibility.within_retries(max_retries, forgives_failures=wanted.forgives_failures)}"
    if wanted.not_in_batches:
        batches = query.bind(db.id_list(wanted.not_in_batches))
        where += f" AND NOT (coalesce(progress.batch_id, progress.origin_batch_id, 0) {db.among(batches)})"
    # A pending item is due only when a timer is about to stop it, as at a deadline that cancels.
    where += f" AND coalesce(progress.due_at > {query.bind(now)}, TRUE)"
    columns = f"{rows.COLUMNS}, {item_view.CONTENTS}" + f", {sizes.CONTENT_BYTES} AS size" * with_size
    source = f"{query.source} CROSS JOIN queues_item item WHERE item.id = progress.item_id AND {where}"
    source += f" ORDER BY {query.order} LIMIT {query.bind(count)} {db.LOCK_FREE_ROWS}"
    if with_size and item_ids is not None:
        # These are sorted, which must not take all their contents into memory.
        columns = columns.replace("item.", "queues_item.")
        contents = db.join_each("queues_item", "queues_item.id = progress.item_id")
        source = f"(SELECT progress.* FROM {source}) progress {contents}"
    return f"SELECT {columns} FROM {source}", query.params


def _with_key(unit: UnitOfWork, key: str, count: int) -> list[int] | None:
    """Items among which are all the pending ones with this key, or None if a walk in claim order is shorter.

    Keys may repeat, so the two ways alternate with growing limits, and history with no pending item amid it is skipped.
    """
    queue, size, start = unit.queue, _FIRST_LOOK, 0
    found: list[int] = []
    while True:
        some = db.query(WITH_KEY, key, queue.id, start, size)
        found += (item_id for (item_id,) in some)
        if len(some) < size:
            return found
        if queue.unique_keys == Queue.UniqueKeys.OPEN and unit.flow.rebuild_keys_from is None:
            unit.flush()
            return list(unique_keys.stored(queue, [queue.compared_key(key)]).values())
        ((seen, matches),) = db.query(AT_THE_FRONT, key, queue.id, size)
        if seen < size or matches >= count:
            return None
        if not (pending := db.query(NEXT_PENDING, queue.id, found[-1] + 1, 1)):
            return found
        start, size = pending[0][0], size * 4


def _rarest_tag(queue_id: int, wanted: Wanted) -> str | None:
    names = [term.pattern for term in wanted.tags if term.required and term.is_exact]
    if len(names) < 2:
        return names[0] if names else None
    sample = f"SELECT 1 FROM queues_tag WHERE queue_id = $1 AND name = $2 AND lane IS NOT NULL LIMIT {_RARITY_SAMPLE}"
    return min(names, key=lambda name: db.query(f"SELECT count(*) FROM ({sample}) AS sample", queue_id, name)[0][0])
