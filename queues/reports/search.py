"""Finds text in items' data, reading only the ranges of ids whose search blocks do not rule it out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from queues import db

# Blocks are read in growing steps, so that a common text needs only the first few.
_FIRST_STEP, _LARGEST_STEP = 2, 256
_LAST_ID = 2**63 - 1


class Span(NamedTuple):
    """The items of some queues with ids from `first_id` to `last_id`."""

    queue_ids: tuple[int, ...]
    first_id: int
    last_id: int
    block_id: int | None = None


_BLOCKS = f"SELECT queue_id, first_id, last_id, id FROM queues_searchblock WHERE queue_id {db.among('$1')}"
_POSSIBLE = f"""
    SELECT id FROM queues_searchblock WHERE id {db.among("$1")} AND coalesce({db.FIND_TEXT}(lines, $2), 1) > 0
"""


def first_matches(
    queue_ids: Sequence[int],
    folded: str,
    read: Callable[[Span], Iterable[int]],
    after: int | None,
    limit: int,
    *,
    newest: bool,
) -> list[int]:
    """The first ids beyond `after` that `read` gives, which is asked only about spans that may hold `folded`."""
    sign = -1 if newest else 1

    def start(span: Span) -> int:
        return -span.last_id if newest else span.first_id

    def end(span: Span) -> int:
        return -span.first_id if newest else span.last_id

    spans = sorted((span for span in _spans(queue_ids) if after is None or end(span) > sign * after), key=start)
    found: list[int] = []

    def is_needed(span: Span) -> bool:
        # The spans of different queues overlap, so a full page can still change.
        return len(found) < limit or start(span) < sign * found[-1]

    for step in _in_growing_steps(spans):
        if not is_needed(step[0]):
            break
        for span in filter(is_needed, sorted(_joined(_possible(step, folded)), key=start)):
            found[:] = sorted({*found, *read(span)}, reverse=newest)[:limit]
    return found


def _spans(queue_ids: Sequence[int]) -> list[Span]:
    """Every block, and what each queue has beyond its last one."""
    blocks = [Span((queue_id,), *rest) for queue_id, *rest in db.query(_BLOCKS, db.id_list(queue_ids))]
    packed_to = dict(sorted((block.queue_ids[0], block.last_id) for block in blocks))
    tails = [Span((queue_id,), last_id + 1, _LAST_ID) for queue_id, last_id in packed_to.items()]
    if small := tuple(queue_id for queue_id in queue_ids if queue_id not in packed_to):
        tails.append(Span(small, 0, _LAST_ID))
    return blocks + tails


def _in_growing_steps(spans: list[Span]) -> Iterator[list[Span]]:
    done, size = 0, _FIRST_STEP
    while done < len(spans):
        yield spans[done : done + size]
        done, size = done + size, min(2 * size, _LARGEST_STEP)


def _possible(spans: list[Span], folded: str) -> list[Span]:
    block_ids = [span.block_id for span in spans if span.block_id]
    # A block does not keep the order of an item's lines.
    line = max(folded.split("\n"), key=len)
    holding = {row[0] for row in db.query(_POSSIBLE, db.id_list(block_ids), line)} if block_ids else set()
    return [span for span in spans if span.block_id is None or span.block_id in holding]


def _joined(spans: list[Span]) -> list[Span]:
    """Neighbours become one span, and so one query."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.queue_ids, span.first_id)):
        if joined and (joined[-1].queue_ids, joined[-1].last_id + 1) == (span.queue_ids, span.first_id):
            joined[-1] = joined[-1]._replace(last_id=span.last_id)
        else:
            joined.append(span)
    return joined
