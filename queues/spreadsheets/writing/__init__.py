"""Writes rows as CSV or XLSX, so that Excel shows each value as it is."""
