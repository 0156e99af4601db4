"""Reading XLSX, XLS and ODS workbooks, in a child process that may fail without harm."""

from queues.spreadsheets.workbook.parent import Workbook, open_workbook

__all__ = ["Workbook", "open_workbook"]
