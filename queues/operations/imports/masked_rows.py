"""A file's own rows, as they may be shown."""

from queues.common import codec
from queues.domain.masks import masking
from queues.models import Queue
from queues.spreadsheets.cells import Cell, Json, SourceRow, shown
from queues.spreadsheets.doubtful_rows import doubts
from queues.spreadsheets.history import reading
from queues.spreadsheets.options import Options, Question
from queues.spreadsheets.table import Table


class RowMasker:
    def __init__(self, queue: Queue, table: Table | Question, options: Options) -> None:
        self._queue = queue
        chosen = {masking.folded(name): own.field for name, own in options.columns.items()}
        self._fields = [chosen.get(masking.folded(header)) or header for header in table.headers]
        self._covered = [any(map(queue.is_sensitive, names)) for names in zip(table.headers, self._fields, strict=True)]
        if isinstance(table, Table) and any(
            question.option in ("header", "header_row") for question in table.questions
        ):
            # No column has its name yet.
            self._covered = [True] * len(self._covered)

    def of(self, row: SourceRow) -> masking.Masker:
        """For the row's other cells, and for what is said about it."""
        queue = self._queue
        if not queue.sensitive_fields:
            return queue.masker()
        row = self._with_json(row)
        own = [_value(cell) for cell, is_covered in zip(row.cells, self._hidden(row), strict=True) if is_covered]
        own += map(_value, row.stray)
        nested = [_value(cell) for cell in row.cells if isinstance(cell, Json)]
        return queue.masker({min(queue.sensitive_fields): own}, nested)

    def __call__(self, row: SourceRow) -> SourceRow:
        if not self._queue.sensitive_fields:
            return row
        masker, key = self.of(row), masking.folded(self._queue.key_field)
        read = self._with_json(row)
        cells = [
            cell if masking.folded(field) == key and not is_covered else _masked(masker, cell, is_covered)
            for cell, field, is_covered in zip(read.cells, self._fields, self._hidden(read), strict=True)
        ]
        return row._replace(cells=cells, stray=tuple(_masked(masker, cell, True) for cell in row.stray))

    def _with_json(self, row: SourceRow) -> SourceRow:
        """A text cell may hold an object with sensitive fields. If it is broken, any value may be one."""
        cells, fault = list(row.cells), row.fault
        for position, value in reading.objects_in(row).items():
            if value is None:
                fault = fault or shown(cells[position])
            elif any(masking.fields_in(self._queue.is_sensitive, value)):
                cells[position] = Json(shown(cells[position]))
        return row._replace(cells=cells, fault=fault)

    def _hidden(self, row: SourceRow) -> list[bool]:
        # A faulty row's values may lie under the wrong headers.
        return [True] * len(self._covered) if row.fault or row.doubt in doubts.SLIPPED else self._covered


def _value(cell: Cell) -> object:
    return codec.loads(cell.text) if isinstance(cell, Json) else shown(cell)


def _masked(masker: masking.Masker, cell: Cell, is_covered: bool) -> Cell:
    if is_covered and cell not in (None, ""):
        return masking.MASK
    if isinstance(cell, Json):
        return Json(codec.dumps(masker.value(codec.loads(cell.text))))
    return masker.text(shown(cell)) if masker.spans(shown(cell)) else cell
