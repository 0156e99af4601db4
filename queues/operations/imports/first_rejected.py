"""The first rows that an import rejected or found changed, without decoding the outcomes of all the others."""

from collections.abc import Callable

import msgspec

from queues.domain.masks import masking
from queues.models import Import
from queues.operations.imports.outcomes import Outcome


def of(job: Import, most: int) -> list[Outcome]:
    found = _first(job, min(most, job.rejected), ',"rejected",', lambda each: each.kind == "rejected")
    for each in found:
        each.reason = each.reason and masking.in_message(job.queue.is_sensitive, each.reason)
    return found


def changed(job: Import, most: int) -> list[Outcome]:
    return _first(job, min(most, job.changed), ',null,["', lambda each: bool(each.changed))


def _first(job: Import, most: int, sign: str, is_wanted: Callable[[Outcome], bool]) -> list[Outcome]:
    found: list[Outcome] = []
    # The database cannot look into encrypted outcomes.
    parts = job.parts.all() if job.queue.encrypted else job.parts.filter(outcomes__contains=sign)
    parts, after = parts.order_by("id"), 0
    while len(found) < most and (part := parts.filter(id__gt=after).first()):
        found += filter(is_wanted, msgspec.json.decode(part.outcomes, type=list[Outcome]))
        after = part.id
    return found[:most]
