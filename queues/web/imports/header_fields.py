"""A structure's fields, suggested by a file."""

from django.core.files import File

from queues.access import Actor, QueueAccess
from queues.operations.imports import lifecycle, source
from queues.spreadsheets.columns import suggest_fields
from queues.spreadsheets.options import Options
from queues.structure import Field

_SURVEYED_ROWS = 2_000


def read(actor: Actor, target: QueueAccess, upload: File, *, keep: bool) -> list[Field]:
    """With `keep`, a file that could be read waits as an import, so that it need not be chosen again."""
    job = lifecycle.create(actor, target, upload, Options(), preview=True)
    fields: list[Field] = []
    try:
        with source.opened(job, Options(), most_rows=_SURVEYED_ROWS) as table:
            fields = suggest_fields(table)
    finally:
        if not (keep and fields):
            lifecycle.discard(actor, job.id)
    return fields
