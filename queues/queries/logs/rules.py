"""What a log's queues ask of it: which key encrypts it, and what it must not show."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from operator import attrgetter

from queues import db
from queues.common import limits
from queues.domain import log_lines
from queues.domain.log_lines import Line, Mark
from queues.domain.masks import masking, value_matching
from queues.models import Log, LogErasure, Queue, Reencryption, RunAttempt
from queues.queries import item_view, value_digests

# Each run of words is looked up, so a long text is taken in overlapping pieces.
_PIECE, _OVERLAP = 20_000, 2_000
# A bot may still write about an item when it has the next ones.
_EARLIER_ATTEMPTS = 10
_ERASURES = "SELECT id FROM queues_logerasure WHERE run_id = $1"

Finder = Callable[[str], list[value_matching.Span]]


class Rules:
    """Only `for_storing` looks for the values of all the queues' items. Readers would wait too long for that."""

    def __init__(self, log: Log, queues: Iterable[Queue] = (), *, for_storing: bool = False) -> None:
        self._log, self._for_storing = log, for_storing
        self.queues = sorted(queues or Queue.objects.filter(id__in=log.queues.values("queue")), key=attrgetter("id"))
        self.key_id = next((queue.key_id for queue in self.queues if queue.key_id), "")
        self.sensitive = [queue for queue in self.queues if queue.sensitive_fields]
        erasure_ids = [found[0] for found in db.query(_ERASURES, log.run_id)] if log.run_id else []
        self._erasures = (
            list(LogErasure.objects.filter(id__in=erasure_ids).select_related("queue")) if erasure_ids else []
        )
        # What was stored under other rules must be masked again.
        self.version = [(queue.key_id, queue.sensitive_fields) for queue in self.queues], set(erasure_ids)

    @cached_property
    def _being_masked(self) -> set[int]:
        return set(Reencryption.objects.filter(queue__in=self.sensitive).values_list("queue", flat=True))

    def applied(self, lines: list[Line]) -> list[Line]:
        marks = self.marks(log_lines.joined(lines), self.own_values(lines))
        return self.without_erased_lines(log_lines.replaced(lines, marks))

    def without_erased(self, lines: list[Line]) -> list[Line]:
        return self.without_erased_lines(log_lines.replaced(lines, self._erased_values(log_lines.joined(lines))))

    def without_erased_lines(self, lines: list[Line]) -> list[Line]:
        return log_lines.without_periods(lines, (period for each in self._erasures for period in each.periods))

    def marks(self, words: str, own_values: set[str]) -> list[Mark]:
        spans = self.sensitive[0].masker(values=own_values).spans(words) if own_values else []
        for queue in self.sensitive:
            if self._for_storing:
                spans += _in_pieces(value_digests.QueueMasker(queue).spans, words)
            elif queue.id in self._being_masked:
                spans += _in_pieces(value_digests.for_reading(queue).spans, words)
        return [Mark(*span, masking.MASK) for span in spans] + self._erased_values(words)

    def _erased_values(self, words: str) -> list[Mark]:
        marks = []
        for erasure in self._erasures:
            if erasure.digests:
                erasure.queue.key_id = erasure.key_id
                find = partial(value_digests.spans_among, erasure.queue, erasure.digests)
                marks += [Mark(*span, masking.ERASED) for span in _in_pieces(find, words)]
        return marks

    def own_values(self, lines: list[Line]) -> set[str]:
        """The sensitive values of the items that were being worked on. These count even if they are short."""
        values: set[str] = set()
        for queue in self.sensitive if lines else ():
            item_ids = [self._log.item_id] if self._log.item_id else self._items_of_run(queue, lines)
            values.update(*(masker.values for masker in item_view.maskers(queue, item_ids).values()))
        return values

    def _items_of_run(self, queue: Queue, lines: list[Line]) -> list[int]:
        times = [line.at for line in lines]
        made = RunAttempt.objects.filter(run=self._log.run_id, started_at__lte=max(times)).order_by("-started_at")
        earlier = list(made.filter(started_at__lte=min(times)).values_list("started_at", flat=True)[:_EARLIER_ATTEMPTS])
        since = made.filter(started_at__gte=earlier[-1] if earlier else 0).values_list("item", "item__queue")
        return [item_id for item_id, queue_id in since[: 2 * limits.CLAIM_ITEMS] if queue_id == queue.id]


def key_of(log: Log) -> str:
    """As `Rules.key_id`, but as of now."""
    return log.queues.exclude(queue__key_id="").order_by("queue").values_list("queue__key_id", flat=True).first() or ""


def _in_pieces(find: Finder, words: str) -> Iterator[value_matching.Span]:
    for at in range(0, len(words), _PIECE):
        yield from ((at + start, at + end) for start, end in find(words[at : at + _PIECE + _OVERLAP]))
