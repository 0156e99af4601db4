"""What a new queue would be, found in memory. Creating each one twice would double the time of a large run."""

from collections.abc import Callable
from copy import copy

from queues.access import authorization
from queues.access.authorization import Right
from queues.common import codec, limits, text
from queues.common.errors import Invalid
from queues.domain.filters import data_filter
from queues.models import Queue, SavedView, Schedule
from queues.operations import saved_views
from queues.operations.definitions import entries, parts, reading
from queues.operations.definitions.entries import Entry
from queues.operations.definitions.scope_steps import QueueStep
from queues.operations.definitions.shapes import QueueDefinition
from queues.operations.definitions.steps import Step
from queues.operations.notifications import subscriptions
from queues.operations.privacy import encryption_keys
from queues.operations.queues import approval_setting, queue_validation
from queues.operations.queues.queue_shapes import COLUMNS, LISTS, with_columns
from queues.operations.schedules import schedule_validation
from queues.queries import calendars
from queues.queries.filtering import unsearchable


class NewQueues:
    def __init__(self, rehearse: Callable[[Step, None], Entry | None]) -> None:
        self._rehearse = rehearse
        self._bare: dict[str, Entry] = {}

    def outcome(self, step: QueueStep) -> Entry:
        """A refusal says only that there is a fault. The full rehearsal then names it."""
        actor, given = step.actor, codec.convert(step.wanted, QueueDefinition)
        entry = dict(self._bare_queue(step))
        queue = Queue(id=0, time_zone=entry["time_zone"], calendar=calendars.chosen(given.calendar or None))
        queue.state = Queue.State.DRAFT if given.draft else Queue.State.RUNNING
        queue_validation.clean(with_columns(queue, given))
        encryption_keys.choose_key(queue)
        entry |= {name: getattr(queue, name) for name in COLUMNS} | {"calendar": queue.calendar_name}
        if given.next_queue:
            entry["next_queue"] = (
                step.new_next_queue or authorization.queue_named(actor, given.next_queue, Right.ADD).name
            )
        if given.approval:
            entry["approval"] = entry["approval"] | {"when": approval_setting.checked_when(given.approval.when or "")}
        names = {entries.key(name): name for name in map(text.clean_name, reversed(given.secrets or []))}
        entry["secrets"] = entries.in_order(names.values())

        schedules = []
        for each in given.schedules or []:
            schedules.append(Schedule(data="{}"))
            schedule_validation.apply(actor, queue, schedules[-1], each)
        listed = [*step.wanted.get("alerts", ()), *step.wanted.get("webhooks", ())]
        if len(listed) > limits.SUBSCRIPTIONS:
            raise Invalid("")
        told = [subscriptions.checked(actor, parts.new_subscription(each)) for each in listed]
        views = []
        for view in map(parts.new_view, step.wanted.get("views", ())):
            views.append(SavedView(name=view.name, shared=True))
            saved_views.tidy(views[-1], queue, saved_views.layout_in(view))
            # `tidy` asks this of the stored queue.
            filtered = [condition.field for condition in data_filter.parse(view.filter.data or "")]
            if refusal := unsearchable.refusal(queue, filtered, "data"):
                raise refusal
        return reading.completed(queue, entry, schedules, told, views, is_owner=True)

    def _bare_queue(self, step: QueueStep) -> Entry:
        """Rights and members are rehearsed, once for all the queues that have the same folder and lists."""
        wanted = {name: step.wanted[name] for name in ("folder", *LISTS) if name in step.wanted}
        if (rule := step.wanted.get("approval")) is not None:
            wanted["approval"] = rule | {"when": ""}
        if (key := codec.dumps(wanted)) not in self._bare:
            bare = copy(step)
            bare.wanted = wanted | {"name": step.wanted["name"]}
            self._bare[key] = self._rehearse(bare, None) or {}
        return self._bare[key]
