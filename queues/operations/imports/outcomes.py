"""What became of each row of an import."""

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from queues.models import Import, ImportPart


class Outcome(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    row: int
    kind: Literal["added", "duplicate", "rejected", "hidden"]
    # The item that was added, or the one that was already there.
    item_id: int | None = None
    reason: str | None = None


_decode = msgspec.json.Decoder(list[Outcome]).decode
_COUNTERS = {"added": "added", "duplicate": "duplicates", "rejected": "rejected", "hidden": "hidden"}


def record(job: Import, outcomes: Sequence[Outcome]) -> None:
    """Also counts them on `job`, which the caller saves."""
    if outcomes:
        ImportPart.objects.create(file_import=job, outcomes=msgspec.json.encode(outcomes).decode())
    for kind, counter in _COUNTERS.items():
        setattr(job, counter, getattr(job, counter) + sum(outcome.kind == kind for outcome in outcomes))


def clear(job: Import) -> None:
    job.parts.all().delete()
    job.added = job.duplicates = job.rejected = job.hidden = 0


def of(job: Import) -> Iterator[Outcome]:
    """In row order. Before anything is added, these are only the rows that would not be."""
    for part_id in list(job.parts.order_by("id").values_list("id", flat=True)):
        for stored in job.parts.filter(id=part_id).values_list("outcomes", flat=True):
            yield from _decode(stored)
