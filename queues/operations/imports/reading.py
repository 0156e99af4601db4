"""How an import's file is read: what is recorded about it, what the queue expects, and what must be asked."""

from collections.abc import Iterator
from itertools import islice

import msgspec
from django.utils.translation import gettext as _

from queues.common import text
from queues.domain.masks import masking
from queues.models import ConfirmedEncoding, Import, Queue
from queues.operations.imports import headerless
from queues.operations.imports.masked_rows import RowMasker
from queues.spreadsheets.cells import shown
from queues.spreadsheets.options import Options, Question
from queues.spreadsheets.reading import Reading
from queues.spreadsheets.table import Table
from queues.spreadsheets.text_files import encodings

_EXAMPLES = 3
_EXAMPLE_LENGTH = 40
_VALUES_SEEN = 1_000


def of(job: Import) -> Reading | None:
    return msgspec.json.decode(job.reading, type=Reading) if job.reading else None


def row_name(job: Import, number: int) -> int | str:
    return (of(job) or Reading()).row_name(number)


def stored(table: Table) -> str:
    """Nothing while a question about the reading is open."""
    return "" if table.questions else msgspec.json.encode(table.reading).decode()


def without_names(job: Import) -> str:
    """For erasure. The sheets go by their places from then on."""
    if not (reading := of(job)):
        return ""
    sheets = [(f"#{place}", before) for place, (_name, before) in enumerate(reading.sheets, 1)]
    return msgspec.json.encode(msgspec.structs.replace(reading, sheets=sheets)).decode()


def expected_encodings(queue_id: int) -> tuple[str, ...]:
    return tuple(ConfirmedEncoding.objects.filter(queue=queue_id).values_list("encoding", flat=True)) or encodings.USUAL


def confirm(job: Import, options: Options) -> None:
    """Called as the first rows are added, so that an answer which was thought better of does not count."""
    if options.encoding and not encodings.is_unicode(encoding := encodings.codec_name(options.encoding)):
        ConfirmedEncoding.objects.update_or_create(queue_id=job.queue_id, defaults={"encoding": encoding})


def questions(queue: Queue, table: Table, options: Options) -> list[Question]:
    """Those that come before any about the rows."""
    asked = [headerless.with_fields(each, queue) if each.option == "header" else each for each in table.questions]
    return [_with_examples(queue, table, options, each) if each.option == "encoding" else each for each in asked]


def with_numbering(job: Import, question: Question) -> Question:
    """Most questions give a row's number in the whole table."""
    sheets = (of(job) or Reading()).sheets
    if len(sheets) < 2 or question.option in ("invalid_rows", "doubtful_rows", "duplicates", "changed_rows"):
        return question
    starts = ", ".join(f"{name}: {before + 1}" for name, before in sheets)
    note = _("Rows are numbered on through the sheets, which start at these numbers: %(starts)s.") % {"starts": starts}
    return msgspec.structs.replace(question, detail=f"{question.detail} {note}")


def _with_examples(queue: Queue, table: Table, options: Options, question: Question) -> Question:
    def read(value: str, encoding: str) -> str:
        return value.encode(table.encoding or "utf-8", "replace").decode(encoding, "replace")

    names = [answer.value for answer in question.answers]
    values = [(header, header) for header in table.headers if not header.isascii()]
    # A column whose header is misread would not be masked.
    if not any(queue.is_sensitive(read(header, name)) for header, _same in values for name in names):
        values[:0] = islice(_values(queue, table, options), _VALUES_SEEN)
    # Those that tell the most answers apart come first.
    most_different = sorted(dict.fromkeys(values), key=lambda each: -len({read(each[1], name) for name in names}))
    answers = []
    for answer in question.answers:
        examples = [
            _example(read(header, answer.value), read(value, answer.value))
            for header, value in most_different[:_EXAMPLES]
        ]
        label = f"{answer.label}: {', '.join(examples)}" if examples else answer.label
        answers.append(msgspec.structs.replace(answer, label=text.storable(label)))
    return msgspec.structs.replace(question, answers=answers)


def _values(queue: Queue, table: Table, options: Options) -> Iterator[tuple[str, str]]:
    masked = RowMasker(queue, table, options)
    for row in table.rows():
        if not all(shown(cell).isascii() for cell in row.cells):
            for header, value in zip(table.headers, map(shown, masked(row).cells), strict=True):
                if not value.isascii() and masking.MASK not in value:
                    yield header, value


def _example(header: str, value: str) -> str:
    if value == header:
        return f"“{header}”"
    start = max(0, next((place for place, each in enumerate(value) if not each.isascii()), 0) - _EXAMPLE_LENGTH // 2)
    part = text.shortened(value[start:], _EXAMPLE_LENGTH) if len(value) > _EXAMPLE_LENGTH else value
    return _("“%(value)s” in “%(column)s”") % {"value": part, "column": header}
