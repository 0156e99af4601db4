"""An import's stored file and options."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from django.utils.translation import gettext as _

from queues.common.errors import Conflict, Invalid, TooLarge
from queues.domain.masks import masking
from queues.models import Import
from queues.operations.imports import doubtful_rows, headerless, reading, stored_table
from queues.operations.imports.masked_rows import RowMasker
from queues.operations.imports.outcomes import RowMissing
from queues.spreadsheets.notation.objections import Context
from queues.spreadsheets.opening import open_table
from queues.spreadsheets.options import Options, Question, merged
from queues.spreadsheets.reading import Reading
from queues.spreadsheets.table import Table
from queues.spreadsheets.writing.reimport import restored
from queues.storage import files


class Remembered(msgspec.Struct):
    """The choices that an import took over from an earlier one."""

    import_id: int = msgspec.field(name="import")
    options: Options


def given_options(job: Import) -> Options:
    return msgspec.json.decode(job.options, type=Options)


def remembered_by(job: Import) -> Remembered | None:
    return msgspec.json.decode(job.remembered, type=Remembered) if job.remembered else None


def options_of(job: Import) -> Options:
    """Those with which its rows were checked."""
    remembered = remembered_by(job)
    return merged(remembered.options, given_options(job)) if remembered else given_options(job)


def context_of(job: Import, table: Table) -> Context:
    return Context(job.created_at.astimezone(job.queue.zone).date(), table.separator)


def questions_of(job: Import) -> list[Question]:
    questions = msgspec.json.decode(job.questions, type=list[Question])
    for question in questions:
        if question.rows:
            doubtful_rows.mask(question, RowMasker(job.queue, question, options_of(job)))
        question.detail = masking.in_message(job.queue.is_sensitive, question.detail)
        covers = job.queue.is_sensitive
        names_one = any(masking.in_message(covers, answer.label) != answer.label for answer in question.answers)
        if (question.column and covers(question.column)) or (question.option == "encoding" and names_one):
            for answer in question.answers:
                # An example follows the colon.
                answer.label = answer.label.partition(":")[0]
    return questions


# What is raised for a file that cannot be read row by row.
UNREADABLE = (Invalid, TooLarge, RowMissing)


def require_file(job: Import) -> None:
    if job.erased_at:
        raise Conflict(_("This import's file has been erased."), code="upload_erased")


@contextmanager
def copied(job: Import) -> Iterator[Path]:
    """The storage may be on another machine, and the readers need a path."""
    require_file(job)
    with TemporaryDirectory(prefix="controlroom-import-") as folder:
        path = Path(folder, "upload")
        with files.read(str(job.file.name)) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


@contextmanager
def opened(job: Import, options: Options, *, most_rows: int | None = None, anew: bool = False) -> Iterator[Table]:
    """As it was read when its rows were checked, unless `anew`."""
    known = reading.of(job)
    with copied(job) as path:
        if stored_table.is_one(str(job.file.name)):
            yield replace(stored_table.read(path, options, most_rows), reading=known or Reading())
            return
        expected = reading.expected_encodings(job.queue_id)
        with open_table(
            path,
            job.name,
            options,
            most_rows=most_rows,
            known=None if anew else known,
            expected_encodings=expected,
            fields=headerless.fields_of(job.queue) if anew else (),
        ) as table:
            yield restored(table)
