"""Bots' logs."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.db.models import QuerySet

from queues.domain import log_lines
from queues.domain.log_lines import Line, Mark
from queues.domain.masks.masking import ERASED
from queues.models import Erasure, Log, LogQueue, Queue
from queues.operations.logs import rewriting
from queues.operations.privacy.text_erasure.place import Found, Place
from queues.operations.privacy.text_erasure.search_text import SearchText
from queues.queries.logs.reading import lines_of


class Logs(Place):
    kind = "log"
    at_once = 10

    def rows(self, queue: Queue) -> QuerySet[Any]:
        return Log.objects.filter(queues__queue=queue.id)

    def next_ids(self, queue: Queue, after: int) -> list[int]:
        ahead = LogQueue.objects.filter(queue=queue.id, log__gt=after).order_by("log")
        return list(ahead.values_list("log", flat=True)[: self.at_once])

    def first_ids(self, queues: list[Queue]) -> list[tuple[int, int]]:
        ahead = LogQueue.objects.filter(queue__in=[each.id for each in queues]).order_by("queue_id", "log_id")
        return list(ahead.values_list("queue", "log")[: self.at_once])

    def look(self, sought: SearchText, rows: QuerySet[Any]) -> Iterator[Found]:
        for log in rows:
            fit = sought.fit(log_lines.joined(lines_of(part)) for part in log.parts.all())
            yield Found(log.id, {"log": fit}, log.item_id)

    def erase(self, sought: SearchText, queue: Queue, job: Erasure, ids: list[int]) -> dict[int, str]:
        for log in self.among(queue, ids):
            rewriting.rewrite(log, partial(_erased, sought))
        return {}


def _erased(sought: SearchText, lines: list[Line]) -> list[Line]:
    return log_lines.replaced(lines, [Mark(*span, ERASED) for span in sought.places(log_lines.joined(lines))])
