"""The items that wait for one person, most urgent first: by deadline, then priority, then arrival.

Each source of work is read in that order from an index of its own, so the cost does not grow with what waits.
"""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Literal, NamedTuple, get_args

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import formats
from django.utils.translation import pgettext_lazy

from queues import db
from queues.access import approvers, pools, role_members
from queues.access.authorization import Actor
from queues.common import clock, limits
from queues.domain import states
from queues.models import Account, Approver, AuditEvent, FinishedItem, Item, OpenItem, PoolMember
from queues.models.progress import Progress
from queues.queries import sizes
from queues.queries.items import item_authors, sorting
from queues.queries.rows import Row

Kind = Literal["approval", "assigned", "offered"]
KINDS: tuple[Kind, ...] = get_args(Kind)
LABELS = {
    "approval": pgettext_lazy("my work", "To approve"),
    "assigned": pgettext_lazy("my work", "Assigned to you"),
    "offered": pgettext_lazy("my work", "Offered to you"),
}
_NEVER = 2**63 - 1
_CURSOR = re.compile(r"(-?[0-9]{1,18})?_(-?[0-9]{1,10})_([0-9]{1,18})")


class Place(NamedTuple):
    """Where an item stands in the order."""

    deadline: int
    priority: int
    item_id: int

    @classmethod
    def before(cls, deadline: int) -> "Place":
        return cls(deadline, -limits.PRIORITY, 0)

    @classmethod
    def of(cls, item: Item) -> "Place":
        deadline = item.progress.deadline
        return cls(clock.from_datetime(deadline) if deadline else _NEVER, item.progress.priority, item.id)

    @classmethod
    def parse(cls, cursor: str | None) -> "Place | None":
        if not cursor:
            return None
        match = _CURSOR.fullmatch(cursor)
        if not match or abs(int(match[2])) > limits.PRIORITY:
            raise sorting.cursor_refusal()
        return cls(int(match[1] or _NEVER), int(match[2]), int(match[3]))

    def __str__(self) -> str:
        return f"{'' if self.deadline == _NEVER else self.deadline}_{self.priority}_{self.item_id}"


class Entry(NamedTuple):
    place: Place
    kind: Kind
    # When the item last changed.
    since: int

    @property
    def item_id(self) -> int:
        return self.place.item_id

    @property
    def deadline(self) -> int | None:
        return None if self.place.deadline == _NEVER else self.place.deadline


class Counts(NamedTuple):
    """Each stops at `limits.WORK_COUNTED`."""

    by_kind: dict[Kind, int]

    @property
    def total(self) -> int:
        return min(sum(self.by_kind.values()), limits.WORK_COUNTED)

    @property
    def total_in_figures(self) -> str:
        return in_figures(self.total)


def in_figures(count: int) -> str:
    if count < limits.WORK_COUNTED:
        return formats.number_format(count, force_grouping=True)
    return f"{in_figures(limits.WORK_COUNTED - 1)}+"


class _Source(NamedTuple):
    """The rows of `table` that meet `condition` for any of the `ids` of `owners`, each of which is `owner` in it."""

    kind: Kind
    table: str
    condition: str
    owners: str
    ids: Collection[int]

    def select(self, columns: str, bounds: str = "") -> str:
        """`$1` is the person, `$2` the ids, and `$3` the most rows for each of them."""
        owners = f"(SELECT id, CAST($1 AS bigint) AS person FROM {self.owners} WHERE id {db.among('$2')}) owner"
        rows = db.join_first(self.table, f"{self.condition} {bounds}", "deadline, priority, item_id LIMIT $3")
        return f"SELECT {columns} FROM {owners} {rows}"


_OPEN, _FINISHED, _QUEUES = "queues_openitem", "queues_finisheditem", "queues_queue"
# Without what the person added or changed. The rarer ways to have a hand in an item are in `item_authors`.
# These are scalar subqueries, and the action an expression, so that each stays one look-up for each row.
_TO_APPROVE = f"""
    queue_id = owner.id AND state = '{states.AWAITING_APPROVAL}'
    AND (SELECT coalesce(added_by_id, 0) FROM queues_item WHERE id = {_OPEN}.item_id) <> owner.person
    AND (
        SELECT count(*) FROM queues_auditevent WHERE item_id = {_OPEN}.item_id AND account_id + 0 = owner.person
        AND action || '' IN {AuditEvent.DATA_CHANGES}
    ) = 0
"""
_OFFERED = f"queue_id = owner.id AND failure_kind = '{states.BUSINESS}' AND assignee_id IS NULL"
# A deleted queue keeps its items until they are purged.
_ASSIGNED = f"""
    assignee_id = owner.id AND state = '{{state}}'
    AND (SELECT name_key FROM {_QUEUES} WHERE id = {{table}}.queue_id) IS NOT NULL
"""
_DATED = "AND deadline IS NOT NULL AND deadline <= $7 AND (deadline, priority, item_id) > ($6, $4, $5)"
_UNDATED = "AND deadline IS NULL AND (priority, item_id) > ($4, $5)"
_COLUMNS = "owner.id, picked.deadline, picked.priority, picked.item_id, picked.updated_at"


def _sources(actor: Actor, kinds: Collection[Kind] = KINDS) -> Iterator[_Source]:
    if not actor.uses_queues:
        return
    if "approval" in kinds and (queue_ids := set(approvers.queue_ids(actor.id))):
        yield _Source("approval", _OPEN, _TO_APPROVE, _QUEUES, queue_ids)
    for state in states.STUCK if "assigned" in kinds else ():
        table = _FINISHED if state in states.FINISHED else _OPEN
        yield _Source("assigned", table, _ASSIGNED.format(state=state, table=table), "queues_account", [actor.id])
    if "offered" in kinds and (queue_ids := set(pools.queue_ids(actor.id))):
        yield _Source("offered", _FINISHED, _OFFERED, _QUEUES, queue_ids)


def counts(actor: Actor) -> Counts:
    """Every page asks, so those who cannot have work cost one statement."""
    found = dict.fromkeys(KINDS, 0)
    for source in _sources(actor) if people().filter(id=actor.id).exists() else ():
        sql = f"SELECT count(*) FROM ({source.select('1')} LIMIT $3) counted"
        ((count,),) = db.query(sql, actor.id, db.id_list(source.ids), limits.WORK_COUNTED)
        found[source.kind] = min(found[source.kind] + count, limits.WORK_COUNTED)
    return Counts(found)


def first(
    actor: Actor, limit: int, *, after: Place | None = None, until: int = _NEVER, kinds: Collection[Kind] = KINDS
) -> list[Entry]:
    """With `until`, only those whose deadline is no later."""
    start, sources = after or Place.before(-_NEVER), list(_sources(actor, kinds))

    def read(wanted: int, bounds: str, *values: int) -> list[Entry]:
        # An item that moves on between two statements may be found by both.
        found = {entry.item_id: entry for each in sources for entry in _read(actor, each, wanted, bounds, values)}
        return sorted(found.values())[:wanted]

    entries = []
    if start.deadline != _NEVER:
        entries = read(limit, _DATED, start.priority, start.item_id, start.deadline, until)
        start = Place.before(_NEVER)
    if len(entries) < limit and until == _NEVER:
        entries += read(limit - len(entries), _UNDATED, start.priority, start.item_id)
    return entries


def _read(actor: Actor, source: _Source, limit: int, bounds: str, values: tuple[int, ...]) -> list[Entry]:
    """Reads a few rows of every queue, and then more of only those queues that may have more among the first."""
    found: dict[int, list[Entry]] = {}
    ids, share, entries = source.ids, 0, []
    while ids and share < limit:
        share = min(max(2 * share, 2 * limit // len(ids), 1), limit)
        found |= {each: [] for each in ids}
        rows = db.query(source.select(_COLUMNS, bounds), actor.id, db.id_list(ids), share, *values)
        for owner, deadline, priority, item_id, since in rows:
            place = Place(_NEVER if deadline is None else deadline, priority, item_id)
            found[owner].append(Entry(place, source.kind, since))
        entries = sorted(chain(*found.values()))[:limit]
        unfinished = [each for each in ids if len(found[each]) == share]
        ids = [each for each in unfinished if len(entries) < limit or max(found[each]) < entries[-1]]
    return entries


def page(actor: Actor, cursor: str | None, limit: int, kind: Kind | None = None) -> tuple[list[Entry], str | None]:
    """With the cursor of the next page."""
    found = first(actor, limit + 1, after=Place.parse(cursor), kinds=[kind] if kind else KINDS)
    limit = len(sizes.in_reply([entry.item_id for entry in found[:limit]]))
    return found[:limit], str(found[limit - 1].place) if len(found) > limit else None


def kind_of(actor: Actor, row: Row | Progress) -> Kind | None:
    """The kind of work that the item is now, if the actor is among its queue's approvers or in its pool."""
    if row.state == states.AWAITING_APPROVAL:
        return "approval"
    if row.assignee_id:
        return "assigned" if row.assignee_id == actor.id and row.state in states.STUCK else None
    return "offered" if (row.state, row.failure_kind) == (states.EXCEPTION, states.BUSINESS) else None


def needing_another(actor: Actor, entries: Collection[Entry]) -> set[int]:
    """The ids of those that the actor can reject but not approve, such as the follow-ups of an item of their own."""
    return item_authors.own_among(actor, [entry.item_id for entry in entries if entry.kind == "approval"])


def people() -> QuerySet[Account]:
    """All who may have work."""
    named = role_members.is_named_in(Approver.objects.all()) | role_members.is_named_in(PoolMember.objects.all())
    for model in (OpenItem, FinishedItem):
        named |= Q(Exists(model.objects.filter(assignee=OuterRef("id"), state__in=states.STUCK)))
    return Account.objects.filter(named, kind=Account.Kind.PERSON, is_active=True)
