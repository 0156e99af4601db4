"""What every kind of place that stores users' text can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from django.db.models import QuerySet

from queues.common import codec
from queues.models import Erasure, Queue
from queues.operations.privacy.text_erasure.search_text import Fit, SearchText, texts_in
from queues.queries import sizes
from queues.storage import encryption


class Found(NamedTuple):
    target: int
    # By the part of it, such as "output".
    fits: Mapping[str, Fit]
    item_id: int | None = None


class Place(ABC):
    kind: str
    # So many are read, or erased in one transaction.
    at_once = 100
    # One of `sizes`, if its rows may be so large that a step must take fewer.
    measure = ""
    # Why it is never erased, if so.
    why_not = ""
    queue_column = "queue_id"

    @abstractmethod
    def rows(self, queue: Queue) -> QuerySet[Any]: ...

    @abstractmethod
    def look(self, sought: SearchText, rows: QuerySet[Any]) -> Iterator[Found]:
        """One for each row, whether it has the text or not."""

    @abstractmethod
    def erase(self, sought: SearchText, queue: Queue, job: Erasure, ids: list[int]) -> dict[int, str]:
        """Looks again, and leaves those that no longer have the text. Returns why any were refused."""

    def next_ids(self, queue: Queue, after: int) -> list[int]:
        return list(self.rows(queue).filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[: self.at_once])

    def first_ids(self, queues: list[Queue]) -> list[tuple[int, int]]:
        """As `next_ids` from the start, for several queues in one query: pairs of a queue's id and a row's, in order.

        A place whose `rows` are not simply those with the queue in `queue_column` must override this.
        """
        # The 0 is there for PostgreSQL's planner, as in `LargePlace`.
        wanted = {f"{self.queue_column}__in": [0, *(each.id for each in queues)]}
        rows = self.rows(queues[0]).model.objects.filter(**wanted)
        return list(rows.order_by(self.queue_column, "pk").values_list(self.queue_column, "pk")[: self.at_once])

    def in_step(self, ids: list[int]) -> list[int]:
        return sizes.in_step(ids, self.measure) if self.measure else ids

    def among(self, queue: Queue, ids: Iterable[int]) -> QuerySet[Any]:
        # By id alone, so that no index of the whole queue tempts the planner. An id never changes its queue.
        return self.rows(queue).model.objects.filter(pk__in=ids).order_by("pk")

    def found(self, sought: SearchText, queue: Queue, ids: list[int]) -> list[Found]:
        return [each for each in self.look(sought, self.among(queue, ids)) if any(each.fits.values())]


class LargePlace(Place):
    """A table with an index by queue and id."""

    def next_ids(self, queue: Queue, after: int) -> list[int]:
        # With a plain `queue_id = …`, PostgreSQL may walk through every queue's rows by id.
        ahead = self.rows(queue).model.objects.filter(queue__in=[queue.id, 0], pk__gt=after)
        return list(ahead.order_by("queue_id", "pk").values_list("pk", flat=True)[: self.at_once])


def decoded(stored: str | None) -> Any:
    return codec.loads(encryption.decrypt(stored)) if stored else None


def texts_of(stored: str | None) -> list[str]:
    return texts_in(decoded(stored))
