"""Excel workbooks. Each sheet that is laid out like the best one is read."""

import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from itertools import islice
from typing import Any
from zipfile import BadZipFile

from medsyn.data.readers.parsing.columns import Roles, first_names_row, header_rank, match_columns
from medsyn.data.readers.parsing.rows import LINES_ABOVE_HEADER, Row, Table
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError

_WHOSE = {"id", "patient"}
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    SyntaxError,
    OSError,
    RuntimeError,
)


def open_workbook(file: TextFile, roles: Roles) -> Table:
    """Open an Excel workbook as one table, made of the sheet whose header fits best and the others
    that are laid out like it.
    """
    with _sheets(file) as sheets:
        headers = {sheet.title: _header(sheet, roles) for sheet in sheets}
    best = max((names for _, names in headers.values()), key=lambda n: _fit(n, roles), default=[])
    columns = match_columns(best, roles)

    def rows() -> Iterator[Row]:
        """Yield the rows of each sheet that is laid out like the best one, and refuse a sheet that
        has text but no ids.
        """
        with _sheets(file) as sheets:
            for sheet in sheets:
                header, names = headers[sheet.title]
                own = {role: names.index(n) for role, n in match_columns(names, roles).items()}
                where = f"{file.path}, sheet {sheet.title}"
                if own.keys() == columns.keys() or ("text" in own and own.keys() & _WHOSE):
                    for location, cells in _rows(where, sheet, header, own):
                        yield location, dict.fromkeys(columns, "") | cells
                elif "text" in own and sum(map(bool, names)) > 1:
                    raise UserError(
                        f"{where} has a column {names[own['text']]}, but not the others' ids. "
                        "Give it their header, or remove it."
                    )

    return Table("Excel", best, columns, rows)


def _fit(names: list[str], roles: Roles) -> tuple[bool, int]:
    """Return a sort key for a sheet's header: whether it has a text column, and then how many known
    columns.
    """
    columns = match_columns(names, roles)
    return "text" in columns, len(columns)


def _header(sheet: Any, roles: Roles) -> tuple[int, list[str]]:
    """Find a sheet's header, and return its row number and its cells.

    It is the first row with two known columns, or else the likeliest.
    """
    rows = [
        (number, ["" if cell is None else str(cell).strip() for cell in row])
        for number, row in enumerate(islice(sheet.values, LINES_ABOVE_HEADER + 1), start=1)
    ]
    first_names = first_names_row(rows)
    ranks = {n: header_rank(n, [*filter(None, cells)], roles, first_names) for n, cells in rows}
    return max(rows, key=lambda row: ranks[row[0]], default=(0, []))


def _rows(where: str, sheet: Any, header: int, columns: dict[str, int]) -> Iterator[Row]:
    """Yield the location and the cells of each row below a sheet's header that is not blank."""
    for number, row in islice(enumerate(sheet.values, start=1), header, None):
        cells = {role: _cell(row[at] if at < len(row) else None) for role, at in columns.items()}
        if any(map(str.strip, cells.values())):
            yield f"{where}, row {number}", cells


def _cell(value: object) -> str:
    """Convert an Excel cell to the text that a CSV file would have.

    Excel keeps 15 digits, so a longer number is written with an exponent, to show that it is
    rounded.
    """
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and abs(value) >= 1e15:
        return f"{value:E}"
    return "" if value is None else str(value)


@contextmanager
def _sheets(file: TextFile) -> Iterator[list[Any]]:
    """Keep a workbook open during a `with` block, and give that block the list of its sheets.

    Raise a `UserError` if it is damaged or has a password.
    """
    from openpyxl import load_workbook

    try:
        with file.open_bytes() as raw, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            sheets: list[Any] = list(load_workbook(raw, read_only=True, data_only=True).worksheets)
            for sheet in sheets:
                sheet.reset_dimensions()  # which some programs state wrongly
            yield sheets
    except PermissionError:
        raise
    except _DAMAGE:
        raise UserError(
            f"{file.path} is not a whole Excel workbook, or has a password. Save it again."
        ) from None
