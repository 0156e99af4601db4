"""A step makes one role, calendar, folder or queue what its entry says, through the usual operations."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from django.db.models import QuerySet

from queues.access.authorization import Actor
from queues.common import codec
from queues.common.errors import Invalid
from queues.models import Account, Calendar, Permission, Role
from queues.operations import calendars
from queues.operations.accounts import roles
from queues.operations.auth import token_guards
from queues.operations.definitions import entries, reading, shapes
from queues.operations.definitions.entries import Entry

# A section's name, and the key of a name in it.
Reference = tuple[str, str]


@dataclass(eq=False)
class Step:
    section: ClassVar[str]
    kind: ClassVar[str]
    shape: ClassVar[Any]
    # The settings that cannot be judged while another one is faulty.
    depends_on: ClassVar[dict[str, tuple[str, ...]]] = {}

    actor: Actor
    position: int
    wanted: Entry
    confirm: Collection[str] = ()
    before: Entry | None = None
    after: Entry | None = None
    # What `write` left for `link`, and for `hand_over`.
    links: Entry = field(default_factory=dict)
    last: Entry = field(default_factory=dict)

    @property
    def key(self) -> str:
        return entries.key(self.wanted["name"])

    @classmethod
    def stored(cls, actor: Actor) -> QuerySet[Any]:
        raise NotImplementedError

    @classmethod
    def entries_of(cls, actor: Actor, found: Sequence[Any]) -> list[Entry]:
        raise NotImplementedError

    @classmethod
    def read_all(cls, actor: Actor, keys: Collection[str]) -> dict[str, Entry]:
        found = list(cls.stored(actor).filter(name_key__in=keys))
        return entries.by_name(cls.entries_of(actor, found)) if found else {}

    @classmethod
    def load(cls, actor: Actor, steps: Sequence[Self]) -> None:
        present = cls.read_all(actor, [each.key for each in steps])
        for step in steps:
            step.before = step.after = present.get(step.key)

    def read(self) -> Entry | None:
        return self.read_all(self.actor, [self.key]).get(self.key)

    def current(self) -> Entry | None:
        """As `read`, which it may spare if nothing has changed since `before` was read."""
        return self.read()

    def differing(self, present: Entry | None) -> Entry:
        return entries.differing(self.wanted, present)

    def write(self, present: Entry | None) -> None:
        """All that needs no later step, and takes no right from the actor."""
        raise NotImplementedError

    def for_others(self, present: Entry | None) -> Entry:
        """The part of the entry that the rehearsal of later steps needs."""
        return self.wanted

    def link(self) -> None:
        """Once every queue is there."""

    def with_links(self, entry: Entry) -> Entry:
        """What `link` will make of the entry."""
        return entry

    def hand_over(self) -> None:
        """What may take rights from the actor, once all else is done."""

    def needs(self) -> Iterator[Reference]:
        """The steps that come before this one, and bear on it."""
        for path, names in self.named():
            if path[-1] == "roles":
                yield from (("roles", entries.key(name)) for name in names)

    def named(self) -> Iterator[tuple[tuple[str, ...], list[str]]]:
        """Its lists of accounts or of roles, each with its path."""
        yield from ()

    def drop(self, setting: str) -> None:
        """Goes on without a faulty setting, to find the other faults."""
        gone = (setting, *self.depends_on.get(setting, ()))
        self.wanted = {name: value for name, value in self.wanted.items() if name not in gone}


class RoleStep(Step):
    section, kind, shape = "roles", "role", shapes.RoleDefinition

    @classmethod
    def stored(cls, actor: Actor) -> QuerySet[Role]:
        return Role.objects.none() if token_guards.manager_refusal(actor) else Role.objects.all()

    @classmethod
    def entries_of(cls, actor: Actor, found: Sequence[Role]) -> list[Entry]:
        return reading.of_roles(found)

    @property
    def manages_accounts(self) -> bool:
        held = [*self.wanted.get("permissions", ()), *(self.before or {}).get("permissions", ())]
        return Permission.MANAGE_ACCOUNTS in held

    def named(self) -> Iterator[tuple[tuple[str, ...], list[str]]]:
        yield ("members",), self.wanted.get("members", [])

    def write(self, present: Entry | None) -> None:
        token_guards.require_manager(self.actor)
        changed = self.differing(present)
        old: Entry = present or {"permissions": [], "members": []}
        wanted = old | changed
        permissions = wanted["permissions"]
        if present is None:
            role = roles.create(self.actor, self.wanted["name"], permissions)
        else:
            role = Role.objects.get(name_key=self.key)
            if changed.keys() & {"name", "permissions"}:
                roles.update(self.actor, role, self.wanted["name"], [*permissions, *old["permissions"]])
        were, are = entries.by_name(old["members"]), entries.by_name(wanted["members"])
        for name in sorted(are.keys() - were):
            try:
                roles.add_member(self.actor, role, name)
            except Invalid as problem:
                raise Invalid.at("/members", problem.detail) from None
        self.last = {"leaving": sorted(were.keys() - are)} if were.keys() - are else {}
        if set(old["permissions"]) - set(permissions):
            self.last["permissions"] = permissions

    def hand_over(self) -> None:
        role = roles.roles_named([self.key])[0]
        leaving = list(Account.objects.filter(name_key__in=self.last.get("leaving", [])).order_by("name_key"))
        for account in (each for each in leaving if each.id != self.actor.id):
            roles.remove_member(self.actor, role, account)
        if "permissions" in self.last:
            roles.update(self.actor, role, role.name, self.last["permissions"])
        for account in (each for each in leaving if each.id == self.actor.id):
            roles.remove_member(self.actor, role, account)


class CalendarStep(Step):
    section, kind, shape = "calendars", "calendar", calendars.NewCalendar
    depends_on = {"country": ("subdivision",)}

    @classmethod
    def stored(cls, actor: Actor) -> QuerySet[Calendar]:
        return Calendar.objects.all()

    @classmethod
    def entries_of(cls, actor: Actor, found: Sequence[Calendar]) -> list[Entry]:
        return reading.of_calendars(found)

    def for_others(self, present: Entry | None) -> Entry:
        """A change locks every queue that uses it, and only the weekdays limit a queue's settings."""
        return {name: value for name, value in self.wanted.items() if not present or name in ("name", "weekdays")}

    def write(self, present: Entry | None) -> None:
        given = codec.convert(self.wanted, calendars.NewCalendar)
        if present is None:
            calendars.create(self.actor, given)
        else:
            calendars.update(self.actor, Calendar.objects.get(name_key=self.key).id, given)
