"""The first rows of a file as they would be stored."""

from itertools import islice
from typing import Any, NamedTuple

from queues.common import codec
from queues.common.errors import Problem
from queues.domain.masks.masking import Masker
from queues.engine.core import transaction
from queues.engine.rules.entries import Entry
from queues.models import Import, Queue
from queues.operations.imports import checking, history, masked_rows, reading, source
from queues.operations.imports.outcomes import Outcome
from queues.operations.imports.resending import recall
from queues.spreadsheets import columns
from queues.spreadsheets.cells import SourceRow
from queues.spreadsheets.columns import Column
from queues.spreadsheets.history import outcome_columns
from queues.spreadsheets.options import Options, Question
from queues.spreadsheets.table import Table

SHOWN_ROWS = 10
_SURVEYED_ROWS = 2_000


class PreviewRow(NamedTuple):
    source: SourceRow
    # None if the columns could not be mapped.
    result: Entry | Outcome | None

    @property
    def data(self) -> dict[str, Any] | None:
        return codec.loads(self.result.data) if isinstance(self.result, Entry) else None


class Preview(NamedTuple):
    """As much as could be worked out before `problem`, if there is one."""

    table: Table | None = None
    columns: list[Column] = []
    rows: list[PreviewRow] = []
    # What the first rows leave open. The rest of the file may settle it.
    questions: list[Question] = []
    problem: Problem | None = None
    state_values: list[str] = []
    remembered: source.Remembered | None = None


def preview(job: Import, options: Options) -> Preview:
    queue = transaction.current_queue(job.queue_id)
    try:
        with recall.opened(job, queue, options, most_rows=_SURVEYED_ROWS) as recalled:
            table, options = recalled.table, recalled.options
            masked = masked_rows.RowMasker(queue, table, options)
            first = list(islice(table.rows(), SHOWN_ROWS))
            asked = reading.questions(queue, table, options)
            is_owner = history.is_owner(job)
            asked = asked + outcome_columns.preset_questions(table, recalled.confirmed, is_owner=is_owner)
            try:
                mapped = columns.map_columns(table, queue.structure, queue.key_field, options, queue.is_sensitive)
            except Problem as problem:
                unmapped = [PreviewRow(masked(row), None) for row in first]
                # Another sheet or encoding may have the columns that are missing.
                refusal = None if asked else problem
                return Preview(table, rows=unmapped, questions=asked, problem=refusal, remembered=recalled.remembered)
            watch = recalled.watch(mapped, is_owner=is_owner)
            asked += watch.questions()
            mapped, questions = recalled.settle(mapped)
    except Problem as problem:
        return Preview(problem=problem)
    check = checking.checker(queue, mapped, options)
    rows = [PreviewRow(masked(row), _shown(queue, check(row), masked.of(row))) for row in first]
    return Preview(
        table, mapped, rows, asked + questions, state_values=watch.state_values, remembered=recalled.remembered
    )


def _shown(queue: Queue, result: Entry | Outcome, of_row: Masker) -> Entry | Outcome:
    if isinstance(result, Outcome):
        result.reason = result.reason and of_row.text(result.reason)
    elif queue.sensitive_fields:
        data = codec.loads(result.data)
        masker = queue.masker(data, values=of_row.values)
        if result.past:
            history.mask(result.past, masker)
        result.data = codec.dumps(masker.data(data))
        result.tags = {name: masker.text(tag) for name, tag in result.tags.items()}
    return result
