"""Which items a list, an export or a bulk action is about."""

import copy
from collections.abc import Sequence
from datetime import tzinfo
from typing import Annotated, Any

from django.db.models import BooleanField, F, Func, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Concat
from msgspec import Meta

from queues.access import authorization
from queues.common import clock, limits, text
from queues.common.codec import Input
from queues.common.errors import Problem
from queues.domain import causes, flags, key_forms, states, structure
from queues.domain.filters import data_filter, tag_filter
from queues.models import Account, BatchBackfill, FinishedItem, Item, OpenItem, Queue
from queues.queries import key_spellings
from queues.queries.filtering import data_queries, unsearchable
from queues.queries.filtering.by_deadline import ByDeadline

Id = Annotated[int, Meta(ge=1, le=2**63 - 1)]
Line = Annotated[str, Meta(max_length=limits.NAME_LENGTH)]
FolderName = Annotated[Line, Meta(description="Only the queues in this folder, or with `/`, those in none.")]
After = Annotated[str, Meta(description="A time, or a date from whose start on items count.")]
Before = Annotated[str, Meta(description="A time, or a date at whose start items stop counting.")]
Conditions = Annotated[str, Meta(max_length=limits.DATA_FILTER_LENGTH, examples=["Amount > 100; Note is empty"])]
_NO_ITEM = 0


class ItemFilter(Input, kw_only=True, omit_defaults=True):
    """An item must meet every part that is given."""

    state: Annotated[list[states.State], Meta(description="Any of these states.")] = []
    key: Annotated[Line, Meta(description="The whole key.")] | None = None
    q: Annotated[Line, Meta(description="Part of the key or of any value in the data.")] | None = None
    tag_filter: Annotated[str, Meta(examples=["+uk; -vip; card:*"])] | None = None
    data: Conditions | None = None
    status: Annotated[Line, Meta(description="The whole status text.")] | None = None
    bot: Annotated[Line, Meta(description="The account that made the latest attempt.")] | None = None
    cause: causes.Cause | None = None
    has_bot: Annotated[bool, Meta(description="False for items done by hand or never attempted.")] | None = None
    flag: Annotated[flags.Name, Meta(description="One of the item's `flags`.")] | None = None
    failure_kind: Annotated[states.FailureKind, Meta(description="Of exceptions and retrying items.")] | None = None
    assignee: Annotated[Line, Meta(description="A person's name.")] | None = None
    has_assignee: bool | None = None
    batch: Id | None = None
    parent: Id | None = None
    created_after: After | None = None
    created_before: Before | None = None
    finished_after: After | None = None
    finished_before: Before | None = None
    updated_after: After | None = None
    late: Annotated[bool, Meta(description="Open and past its deadline, or finished after it.")] | None = None
    deadline_after: After | None = None
    deadline_before: Before | None = None

    @property
    def parts_given(self) -> set[str]:
        return {part for part in ItemFilter.__struct_fields__ if getattr(self, part) not in (None, [])}

    @property
    def is_by_state_alone(self) -> bool:
        """Whether the state counts know how many match."""
        return self.parts_given <= {"state"}

    @property
    def is_narrow(self) -> bool:
        """Whether an index on the item finds the few that can match."""
        return bool(self.key or self.batch or self.parent)


class Selection:
    """A filter over some queues, as querysets. The caller has checked that the queues may be seen.

    A filter by parent matches nothing unless `viewer` can see that parent.
    """

    def __init__(
        self, queue_ids: Sequence[int], wanted: ItemFilter, zone: tzinfo, viewer: authorization.Actor | None = None
    ) -> None:
        self.queue_ids, self.wanted, self._zone, self._viewer = queue_ids, wanted, zone, viewer
        # The parts that were given, but are so empty that they rule nothing out.
        self.blank_parts: list[str] = []
        self._tags = self._read("tag_filter", tag_filter.parse) or []
        self._conditions = self._read("data", data_filter.parse) or []
        self._words = self._read("q", lambda words: text.searchable(words.strip())) or ""
        self._on_key: list[Q] = []
        self._on_item = self._item_lookups()
        closed = unsearchable.for_fields(queue_ids, [condition.field for condition in self._conditions], "data")
        self._hides_tags = bool(self._tags) and unsearchable.has_sensitive_fields(queue_ids)
        if self._words or self._conditions or self._hides_tags:
            closed |= unsearchable.for_search(queue_ids)
        self.queue_ids = unsearchable.without(queue_ids, closed)
        self._on_progress = self._progress_lookups()
        self.updated_since: int | None = self._read("updated_after", self._instant)
        after, before = (self._read(part, self._instant) for part in ("deadline_after", "deadline_before"))
        self.by_deadline = ByDeadline(wanted.late, after, before, clock.now())
        only_finished = wanted.finished_after or wanted.finished_before
        self.states = [
            state
            for state in states.ALL
            if state in (wanted.state or states.ALL) and (state in states.FINISHED or not only_finished)
        ]
        if wanted.cause:
            self.states = [state for state in self.states if state in causes.STATES]
        if wanted.failure_kind:
            self.states = [state for state in self.states if state in states.FAILED]
            if states.EXCEPTION in self.states:
                unsearchable.require_failure_kinds(self.queue_ids)

    def within(self, group: Sequence[str]) -> "Selection":
        """The same, narrowed to some states."""
        part = copy.copy(self)
        part.states = [state for state in self.states if state in group]
        return part

    def in_queues(self, queue_ids: Sequence[int]) -> "Selection":
        """The same, narrowed to some of its queues."""
        part = copy.copy(self)
        part.queue_ids = queue_ids
        return part

    @property
    def period(self) -> dict[str, int]:
        """The lookups on when an item finished."""
        return {lookup: at for lookup, at in self._on_progress.items() if lookup.startswith("updated_at")}

    @property
    def added(self) -> dict[str, int]:
        """The lookups on when an item was added."""
        return {lookup: at for lookup, at in self._on_item.items() if lookup.startswith("created_at")}

    @property
    def searched_for(self) -> str:
        """The longest text that every match's search text holds."""
        return max([self._words, *map(data_queries.searched_for, self._conditions)], key=len)

    @property
    def accounts(self) -> list[int] | None:
        return self._on_progress.get("account__in")

    @property
    def on_assignee(self) -> dict[str, Any]:
        """The lookups that only assigned items meet."""
        lookups = {lookup: value for lookup, value in self._on_progress.items() if lookup.startswith("assignee")}
        return {} if self.wanted.has_assignee is False else lookups

    def items(self, in_queues: QuerySet[Item] | None = None) -> QuerySet[Item]:
        """`in_queues` are the items of these queues, for a caller that knows a quicker way to them."""
        found = Item.objects.filter(queue__in=self.queue_ids) if in_queues is None else in_queues
        found = found.filter(*self._on_contents(), **self._on_item)
        found = found.filter(self._updated("open__") | self._updated("finished__"))
        on_open = self.by_deadline.met(finished=False, under="open__")
        if self._on_progress or on_open or len(self.states) < len(states.ALL):
            lookups = {**self._on_progress, "state__in": self.states}
            on_finished = self.by_deadline.met(finished=True, under="finished__")
            found = found.filter(Q(on_open, **_under("open", lookups)) | Q(on_finished, **_under("finished", lookups)))
        return self._tagged(found)

    def progress(self, queue_id: int, state: str) -> QuerySet[Any]:
        """The matches in one state, found through that state's own index."""
        model: Any = FinishedItem if state in states.FINISHED else OpenItem
        return self._matching(model.objects.filter(queue=queue_id, state=state))

    def open_work(self, queue_id: int) -> QuerySet[Any]:
        """The open matches, written so that the planner takes the index of their order and not that of a state."""
        rows = OpenItem.objects.alias(plain_state=Concat("state", Value(""), output_field=TextField()))
        return self._matching(rows.filter(queue=queue_id, plain_state__in=self.states))

    def _matching(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        on_deadline = self.by_deadline.met(finished=rows.model is FinishedItem)
        found = rows.filter(on_deadline, self._updated(), **self._on_progress, **_under("item", self._on_item))
        if on_contents := self._on_contents():
            # For a join, PostgreSQL may read through the contents of every earlier item to reach these.
            meeting = Item.objects.filter(*on_contents, id=OuterRef("item_id")).values("id")
            found = found.alias(meeting=Subquery(meeting)).filter(meeting__isnull=False)
        return self._tagged(found)

    def _updated(self, relation: str = "") -> Q:
        either = () if self.updated_since is None else ("updated_at", "changed_at")
        return Q(*((f"{relation}{column}__gte", self.updated_since) for column in either), _connector=Q.OR)

    def _on_contents(self) -> list[Q]:
        words = [Q(search__contains=self._words)] * bool(self._words)
        return [*words, *map(data_queries.met, self._conditions), *self._on_key]

    def _spellings(self, written: str) -> list[str]:
        """Those that share only the key's value count only in queues with number keys, which `_on_key` sees to."""
        key = key_forms.as_text(structure.normal_key(text.storable(written)))
        spellings = sorted(key_spellings.in_any_queue([key]))
        same_text = [each for each in spellings if key_forms.as_text(each) == key]
        if same_text != spellings:
            queues = Queue.objects.filter(id__in=self.queue_ids).only("key_field", "fields")
            self._on_key = [Q(key__in=same_text) | Q(queue__in=[each.id for each in queues if each.has_number_keys])]
        return spellings

    def _item_lookups(self) -> dict[str, Any]:
        return _given(
            key__in=self._read("key", self._spellings),
            status=self._read("status", text.storable),
            **self._batch_lookup(),
            parent=self._parent(),
            created_at__gte=self._read("created_after", self._instant),
            created_at__lt=self._read("created_before", self._instant),
        )

    def _batch_lookup(self) -> dict[str, Any]:
        if batch_id := self.wanted.batch:
            unwritten = BatchBackfill.objects.filter(batch=batch_id, queue__in=self.queue_ids).values("item")
            if unwritten.exists():
                written = Item.objects.filter(batch=batch_id, queue__in=self.queue_ids).values("id")
                return {"id__in": written.union(unwritten, all=True)}
        return {"batch": batch_id}

    def _parent(self) -> int | None:
        parent = self.wanted.parent
        if parent and not (self._viewer and authorization.visible_items(self._viewer, [parent])):
            return _NO_ITEM
        return parent

    def _progress_lookups(self) -> dict[str, Any]:
        return _given(
            account__in=self._read("bot", accounts_named),
            account__isnull=None if self.wanted.has_bot is None else not self.wanted.has_bot,
            assignee__in=self._read("assignee", accounts_named),
            assignee__isnull=None if self.wanted.has_assignee is None else not self.wanted.has_assignee,
            failure_kind=self.wanted.failure_kind,
            cause=self._read("cause", causes.read),
            flags__in=self._read("flag", lambda name: flags.values_with(flags.BY_NAME[name])),
            # The index's own condition, which a planner must see to use it.
            flags__isnull=False if self.wanted.flag else None,
            updated_at__gte=self._read("finished_after", self._instant),
            updated_at__lt=self._read("finished_before", self._instant),
        )

    def _instant(self, written: str) -> int:
        return clock.parse(written, self._zone)

    def _read(self, part: str, read: Any) -> Any:
        written = getattr(self.wanted, part)
        try:
            value = read(written) if written else None
        except Problem as problem:
            raise problem.under(part) from None
        if written == "" or (written and part in ("q", "tag_filter", "data") and not value):
            self.blank_parts.append(part)
        return value

    def _tagged(self, found: QuerySet[Any]) -> QuerySet[Any]:
        return found.filter(_HasTags(self._tags, self._hides_tags)) if self._tags else found


class _HasTags(Func):
    output_field = BooleanField()

    def __init__(self, terms: list[tag_filter.Term], but_masked: bool) -> None:
        super().__init__(F("pk"))
        self.terms, self.but_masked = terms, but_masked

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, Any]:
        item_id_column, _none = compiler.compile(self.source_expressions[0])
        params: list[str] = []

        def bind(value: str) -> str:
            params.append(value)
            return "%s"

        return f"({tag_filter.condition(self.terms, item_id_column, bind, but_masked=self.but_masked)})", params


def accounts_named(name: str) -> list[int]:
    named = Q(name_key=text.caseless(name)) | Q(name=text.storable(name))
    return list(Account.objects.filter(named).values_list("id", flat=True))


def _given(**lookups: Any) -> dict[str, Any]:
    return {lookup: value for lookup, value in lookups.items() if value is not None}


def _under(relation: str, lookups: dict[str, Any]) -> dict[str, Any]:
    return {f"{relation}__{lookup}": value for lookup, value in lookups.items()}
