"""What a queue keeps beside its items and uploads."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db.models import F, QuerySet
from django.db.transaction import atomic

from queues.access import grants
from queues.common import codec, limits, text
from queues.engine.core import transaction
from queues.engine.privacy import audit_values, typed_traces
from queues.engine.rules import subscribers
from queues.models import (
    AuditEvent,
    Batch,
    BulkAction,
    Erasure,
    Grant,
    Item,
    KnownWorker,
    Queue,
    Run,
    SavedView,
    Schedule,
    TaskOutput,
    TaskRun,
)
from queues.operations.privacy.text_erasure.place import Found, LargePlace, Place, decoded, texts_of
from queues.operations.privacy.text_erasure.search_text import SearchText, texts_in
from queues.queries import sizes
from queues.storage import encryption

# What an event says in Control Room's own words and numbers, which pages rely on.
_OWN = {"state", "action", "priority", "until", "defer_until", "copy_of", "batch", "import", "bulk_action", "erasure"}
_OWN |= {"items", "keys", "ids", "rows", "counts", "added", "duplicates", "rejected", "places"}


def _texts_said(stored: str | None) -> list[str]:
    values = decoded(stored) or {}
    said = [value for name, value in values.items() if name not in _OWN and name != "filter"]
    return texts_in(said) + _filter_texts(values)


def _filter_texts(holder: dict[str, Any]) -> list[str]:
    return [(holder.get("filter") or {}).get(name) or "" for name in typed_traces.FILTER_TEXTS]


class Events(LargePlace):
    """Items' history and the audit log."""

    kind = "event"
    measure = sizes.EVENT

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return AuditEvent.objects.filter(queue=queue.id)

    def look(self, sought: SearchText, rows: QuerySet[Any]) -> Iterator[Found]:
        for event in rows.annotate(present_name=F("queue__name")):
            fits = {
                "values": sought.fit([*_texts_said(event.before), *_texts_said(event.after)]),
                "comment": sought.fit([encryption.decrypt(event.comment)]),
                # The queue's present name is a setting.
                "name": sought.fit([event.subject] if event.subject != event.present_name else []),
            }
            yield Found(event.id, fits, event.item_id)

    def erase(self, sought: SearchText, queue: Queue, job: Erasure, ids: list[int]) -> dict[int, str]:
        with transaction.exclusive(queue.id) as unit:
            found = self.found(sought, queue, ids)
            for event in self.among(queue, [each.target for each in found]):
                for column in ("before", "after", "comment"):
                    if stored := getattr(event, column):
                        plain = encryption.decrypt(stored)
                        new = sought.erased(plain) if column == "comment" else _erased_values(sought, plain)
                        setattr(event, column, encryption.encrypt(unit.queue.key_id if plain != stored else "", new))
                event.subject = event.subject if event.subject == queue.name else sought.erased(event.subject)
                event.save(update_fields=["before", "after", "comment", "subject"])
            # The rest of a deleted item's values would still say whose it was.
            named = {each.item_id for each in found if each.item_id and each.fits["values"]}
            gone = named.difference(Item.objects.filter(id__in=named).values_list("id", flat=True))
            audit_values.clear(audit_values.of_items(gone))
        return {}


def _erased_values(sought: SearchText, stored: str) -> str:
    values = codec.loads(stored)
    for name in values.keys() - _OWN:
        if name != "filter":
            values[name] = sought.erased_in(values[name])
        elif wanted := values[name]:
            wanted |= {part: sought.erased_in(wanted[part]) for part in typed_traces.FILTER_TEXTS if part in wanted}
    return codec.dumps(values)


class BulkActions(Place):
    kind = "bulk_action"
    at_once = 20

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return BulkAction.objects.filter(queue=queue.id)

    def look(self, sought: SearchText, rows: QuerySet[Any]) -> Iterator[Found]:
        for job_id, action, choice, keys in rows.values_list("id", "action", "choice", "unmatched_keys"):
            chosen = sought.fit([*_texts_said(choice), *texts_of(keys)])
            yield Found(job_id, {"filter": chosen, "comment": sought.fit(_texts_said(action))})

    def erase(self, sought: SearchText, queue: Queue, job: Erasure, ids: list[int]) -> dict[int, str]:
        with transaction.exclusive(queue.id):
            still = self.among(queue, [each.target for each in self.found(sought, queue, ids)])
            typed_traces.clear_bulk_actions(queue.id, list(still))
        return {}


class SavedViews(Place):
    """Everyone's, since a view that is not shared stores the text all the same."""

    kind = "saved_view"

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return SavedView.objects.filter(queue=queue.id)

    def look(self, sought: SearchText, rows: QuerySet[Any]) -> Iterator[Found]:
        for view_id, name, stored in rows.values_list("id", "name", "layout"):
            layout = decoded(stored)
            texts = [*_filter_texts(layout), *layout.get("columns", [])]
            yield Found(view_id, {"name": sought.fit([name]), "filter": sought.fit(texts)})

    def erase(self, sought: SearchText, queue: Queue, job: Erasure, ids: list[int]) -> dict[int, str]:
        with atomic():
            self.among(queue, [each.target for each in self.found(sought, queue, ids)]).delete()
        return {}


class Labels(Place):
    """Short texts that stay, with a mark where the sought one was."""

    # The part that each column is listed as.
    columns: dict[str, str]

    def look(self, sought: SearchText, rows: QuerySet[Any]) -> Iterator[Found]:
        for row_id, *values in rows.values_list("pk", *self.columns):
            parts: dict[str, list[Any]] = {}
            for part, value in zip(self.columns.values(), values, strict=True):
                parts.setdefault(part, []).append(value)
            yield Found(row_id, {part: sought.fit(self.texts(each)) for part, each in parts.items()})

    def texts(self, values: list[Any]) -> list[str]:
        return texts_in(values)

    def erase(self, sought: SearchText, queue: Queue, job: Erasure, ids: list[int]) -> dict[int, str]:
        with transaction.exclusive(queue.id):
            for values in self.among(queue, ids).values("pk", *self.columns):
                row = self.among(queue, [values.pop("pk")])
                for column, old in values.items():
                    if (new := sought.erased_in(old)) != old:
                        row.update(**{column: text.shortened(new, limits.NAME_LENGTH) if type(new) is str else new})
        return {}


class Batches(Labels):
    kind = "batch"
    columns = {"name": "name"}

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return Batch.objects.filter(queue=queue.id)


class Runs(Labels):
    kind = "run"
    columns = {"worker": "worker", "error": "reason"}

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return Run.objects.filter(queue=queue.id)


class KnownWorkers(Labels):
    kind = "worker"
    columns = {"worker": "worker"}

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return KnownWorker.objects.filter(queue=queue.id)

    def erase(self, sought: SearchText, queue: Queue, job: Erasure, ids: list[int]) -> dict[int, str]:
        with atomic():
            self.among(queue, ids).delete()
        return {}


class TaskRuns(Labels):
    """A run names no queue, so these are the runs of the queue's consumers."""

    kind = "task"
    columns = {"key": "key", "tag_filter": "filter", "worker": "worker"}

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return TaskRun.objects.filter(account__in=grants.holders([queue.id], Grant.Kind.CONSUMER))

    def first_ids(self, queues: list[Queue]) -> list[tuple[int, int]]:
        consumers = grants.holders([each.id for each in queues], Grant.Kind.CONSUMER)
        if not TaskRun.objects.filter(account__in=consumers).exists():
            return []
        return list(islice(((each.id, run_id) for each in queues for run_id in self.next_ids(each, 0)), self.at_once))


class TaskOutputs(Labels):
    kind = "task_output"
    columns = {"awaited": "name"}

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return TaskOutput.objects.filter(queue_id=queue.id)


class Setup(Labels):
    """Bots and receivers depend on these, so an owner decides what they say instead."""

    why_not = "setting"

    def erase(self, sought: SearchText, queue: Queue, job: Erasure, ids: list[int]) -> dict[int, str]:
        return dict.fromkeys(ids, self.why_not)


class Settings(Setup):
    kind = "settings"
    queue_column = "id"
    columns = {"name": "name", "description": "description", "key_field": "fields", "fields": "fields"}

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return Queue.objects.filter(id=queue.id)

    def texts(self, values: list[Any]) -> list[str]:
        return codec.scalars(values, lambda name: name in ("type", "required", "sensitive"))


class Schedules(Setup):
    kind = "schedule"

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return Schedule.objects.filter(queue=queue.id)

    def look(self, sought: SearchText, rows: QuerySet[Any]) -> Iterator[Found]:
        for schedule_id, name, data in rows.values_list("id", "name", "data"):
            yield Found(schedule_id, {"name": sought.fit([name]), "data": sought.fit(texts_of(data))})


class Subscriptions(Setup):
    kind = "subscription"
    columns = {"name": "name", "recipients": "recipients"}

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return subscribers.of(queue)

    def first_ids(self, queues: list[Queue]) -> list[tuple[int, int]]:
        found = list(subscribers.of(*queues).values_list("id", "queue", "folder"))
        pairs = (
            (queue.id, subscription_id)
            for queue in queues
            for subscription_id, queue_id, folder_id in found
            if queue_id == queue.id or (folder_id and folder_id == queue.folder_id)
        )
        return list(islice(pairs, self.at_once))
