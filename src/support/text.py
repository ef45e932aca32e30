"""Makes users' text safe to show in a terminal or spreadsheet, and formats it as CSV."""

import csv
import io
import re
from collections.abc import Iterable

# The signs also count in their full-width forms, and after spaces that an import may trim.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+@\uff1d\uff0b\uff0d\uff20-]")
_NUMBER = re.compile(r"[+-][0-9]+(?:\.[0-9]+)?")
_BOTH_LINE_ENDS = "\r\n"  # the csv module quotes only the line ends that it writes itself


def one_line(text: str) -> str:
    """Return a text on one line, with single spaces and without control characters.

    A terminal would obey those.
    """
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def for_spreadsheet(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula.

    A number with a sign is none, and stays as it is so that an id still loads and joins.
    """
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def spreadsheet_row(cells: Iterable[object], line_end: str = "\n") -> str:
    """Format one row of CSV, escaping any cell that a spreadsheet would run as a formula."""
    return as_csv([[for_spreadsheet(c) if isinstance(c, str) else c for c in cells]], line_end)


def as_csv(rows: Iterable[Iterable[object]], line_end: str = "", delimiter: str = ",") -> str:
    """Format rows as CSV or TSV text, quoted as needed, with `line_end` after each row."""
    return "".join(_csv_row(row, delimiter) + line_end for row in rows)


def _csv_row(cells: Iterable[object], delimiter: str) -> str:
    """Format some cells as one row of CSV or TSV, quoted as needed and without a line end."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=_BOTH_LINE_ENDS).writerow(cells)
    return text.getvalue().removesuffix(_BOTH_LINE_ENDS)
