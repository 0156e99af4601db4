from datetime import date
from typing import Annotated, Any

from django.http import HttpResponse, StreamingHttpResponse
from django.urls import URLPattern, path
from msgspec import Meta, Struct, defstruct
from rest_framework.request import Request

from queues.api.core import inputs
from queues.api.core.base import ApiView
from queues.api.core.openapi import operation
from queues.api.core.replies import reply
from queues.queries.stats import periods, report_figures, report_sheets
from queues.queries.stats.periods import ReportQuery
from queues.spreadsheets.writing.response import FORMATS, respond

_ALWAYS_SET = {"work_seconds": float}
_FIELDS: list[Any] = [
    ("first", date),
    ("last", date),
    ("queue", str | None),
    ("bot", str | None),
    ("folder", str | None),
    *((name, int) for name in periods.COUNTS),
    *(
        (name, Annotated[_ALWAYS_SET.get(name, float | None), Meta(description=meaning)])
        for name, meaning in report_figures.MEASURES.items()
    ),
    ("queue_id", Annotated[int | None, Meta(description="In a report by queue.")]),
    ("deleted", Annotated[bool, Meta(description="Whether the row's queue, or folder, has been deleted.")]),
]
ReportRow: Any = defstruct("ReportRow", _FIELDS, rename={"first": "from", "last": "to"})


class PeriodReport(Struct):
    rows: list[ReportRow]
    total: ReportRow
    time_zones: Annotated[list[str], Meta(description="Those that the days are in.")]
    closed: Annotated[bool, Meta(description="Whether the last day has ended.")]


def _row(report: periods.Report, row: periods.Row) -> Any:
    return ReportRow(
        *row.days, *report.names(row), **report_figures.of(row), queue_id=row.queue_id, deleted=row.deleted
    )


class Reports(ApiView):
    @operation("reports.read", "Report by period, queue, folder or bot", query=ReportQuery, reply=PeriodReport)
    def get(self, request: Request) -> HttpResponse:
        """Items count on the day they finished, and attempts on the day they ended, in their queue's time zone.

        With `time_zone`, all days are in that zone.
        """
        report = periods.report(self.actor, inputs.query(self.http, ReportQuery))
        rows = [_row(report, row) for row in report.rows]
        return reply(PeriodReport(rows, _row(report, report.total), report.zones, report.is_closed))


def _downloads(extension: str) -> list[URLPattern]:
    kind, media_type = extension.upper(), FORMATS[extension].media_type

    class ReportFile(ApiView):
        @operation(f"reports.export_{extension}", f"Download a report as {kind}", query=ReportQuery, file=media_type)
        def get(self, request: Request) -> StreamingHttpResponse:
            report = periods.report(self.actor, inputs.query(self.http, ReportQuery))
            return respond(report_sheets.of_report(report), extension)

    return [
        path(f"reports/export.{extension}", ReportFile.as_view()),
    ]


ROUTES = [path("reports", Reports.as_view()), *(route for extension in FORMATS for route in _downloads(extension))]
