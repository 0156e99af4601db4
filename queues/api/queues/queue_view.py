"""A queue as the API shows it: every setting under the name by which it is set, and how the queue stands."""

from collections.abc import Sequence
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Annotated, Any, get_args

from msgspec import Meta, UnsetType, defstruct, structs

from queues.access import authorization
from queues.domain import states
from queues.models import Queue
from queues.operations.queues import definitions
from queues.operations.queues.queue_shapes import Settings
from queues.queries.health.backups import restore_warning
from queues.queries.queue_status import statuses

Counts = defstruct("Counts", [(state, int) for state in states.ALL])


def _when_set(annotation: Any) -> Any:
    return reduce(or_, (option for option in get_args(annotation) if option is not UnsetType))


QueueView = defstruct(
    "Queue",
    [
        ("id", int),
        *((field.name, _when_set(field.type)) for field in structs.fields(Settings) if field.name != "schedules"),
        ("version", Annotated[int, Meta(description="Raised by each change of settings or members.")]),
        ("state", Annotated[str, Meta(description="draft, running or paused.")]),
        ("waiting_reason", Annotated[str | None, Meta(description="The `reason` that a claim would get.")]),
        ("waiting_detail", Annotated[str, Meta(description="Why work is or is not flowing, in words.")]),
        ("warning", Annotated[str | None, Meta(description="After a restore, and in the reply to `copy`.")]),
        ("sensitive_fields", Annotated[list[str], Meta(description="Also those that were renamed or removed.")]),
        ("counts", Counts),
        ("created_at", datetime),
    ],
)


def queue_views(actor: authorization.Actor, queues: Sequence[Queue]) -> list[Any]:
    return [
        QueueView(
            id=status.queue.id,
            **definition,
            version=status.queue.version,
            state=status.queue.state,
            waiting_reason=status.wait.reason if status.wait else None,
            waiting_detail=status.sentence,
            warning=restore_warning(status.queue),
            sensitive_fields=sorted(status.queue.sensitive_fields),
            counts=status.counts,
            created_at=status.queue.created_at,
        )
        for status, definition in zip(statuses(queues), definitions.of(actor, queues), strict=True)
    ]
