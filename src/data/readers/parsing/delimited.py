"""CSV and its kin, as programs and spreadsheets really write them."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any

from medsyn.data.readers.parsing.columns import (
    Roles,
    column_places,
    first_names_row,
    header_rank,
    match_columns,
)
from medsyn.data.readers.parsing.rows import LINES_ABOVE_HEADER, Row, Table
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, TextFile, too_long
from medsyn.support.errors import UserError

_DELIMITERS = ",;\t|"
_TSV_DELIMITERS = "\t;,"
_QUOTED = r'"(?:[^"]++|"")*+"'
_FROM_A_DATABASE = re.compile(r"[-+ ]*-{2,}[-+ ]*|\(\d+ rows?(?: affected)?\)|Completion time: \S+")


def open_delimited(file: TextFile, roles: Roles) -> Table:
    """Open a CSV or similar file as a table, finding its header line and its delimiter.

    The header is the first line with two known columns, under the delimiter that gives the most.
    """
    lines = file.head.split("\n")[: LINES_ABOVE_HEADER + 1]
    splits = {
        (number, delimiter): [cell.strip().strip('"') for cell in line.split(delimiter)]
        for number, line in enumerate(lines, start=1)
        for delimiter in (_TSV_DELIMITERS if file.suffix == ".tsv" else _DELIMITERS)
    }
    first_names = first_names_row((number, cells) for (number, _), cells in splits.items())

    def rank(choice: tuple[int, str]) -> tuple[int, ...]:
        """Rank a line and a delimiter as the header. A line inside a quoted cell ranks last."""
        number, _ = choice
        above = "\n".join(lines[: number - 1])
        is_in_a_cell = above.count('"') % 2 and re.search(r'[,;\t|] ?"', above)
        return (-1,) if is_in_a_cell else header_rank(number, splits[choice], roles, first_names)

    number, delimiter = max(splits, key=rank)
    line = lines[number - 1]
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": f"{delimiter} " in line}
    names = [name.strip() for name in next(csv.reader([line], **dialect), [])]
    columns = match_columns(names, roles)
    rows = partial(_rows, file, number, dialect, names, columns)
    return Table("TSV" if delimiter == "\t" else "CSV", names, columns, rows)


def _rows(
    file: TextFile, header: int, dialect: dict[str, Any], names: list[str], columns: dict[str, str]
) -> Iterator[Row]:
    """Yield the location and the cells of each row below a CSV file's header, and raise a
    `UserError` for a malformed one.

    Blank rows, repeated headers and a database's rules and footers are skipped.
    """
    indices = column_places(names, columns, f"{file.path}, line {header}")
    csv.field_size_limit(MAX_NOTE_CHARACTERS)
    with file.open(newline="") as text:
        below = (line for _, line in islice(file.numbered(text), header, None))
        lines = _Lines(below, dialect["delimiter"], len(names), file.head.split("\n")[header:-1])
        reader = csv.reader(lines, strict=True, **dialect)
        while True:
            location = f"{file.path}, line {header + reader.line_num + 1}"
            lines.starts_row = True
            try:
                cells = next(reader, None)
            except csv.Error as error:
                if "field limit" in str(error):
                    raise too_long(location) from None
                raise UserError(
                    f"{location}: a quote mark in this row is not closed or not doubled ({error}). "
                    'Put such a cell in quotes, and write each " inside it twice. If the file '
                    "was cut off, copy it again."
                ) from None
            if cells is None:
                return
            repeats_header = [cell.strip('\ufeff" ') for cell in cells] == names  # in joined files
            filled = (cell for cell in map(str.strip, cells) if cell)
            if repeats_header or all(map(_FROM_A_DATABASE.fullmatch, filled)):
                continue
            if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
                raise UserError(
                    f"{location}: the row has {len(cells)} cells and the header {len(names)}. "
                    f"Quote cells that hold a line break or {dialect['delimiter']!r}."
                )
            yield location, {role: cells[index] for role, index in indices.items()}


class _Lines:
    """The line iterator for `csv.reader`, which escapes quotes that quote nothing.

    Many exports never quote, so a stray quote would join rows. That is assumed only of a file
    whose first lines are all whole rows, and there of a line if the next has ids like its own.
    """

    starts_row = True

    def __init__(self, lines: Iterator[str], delimiter: str, columns: int, head: list[str]) -> None:
        """Set up reading the lines in pairs, and see from the file's head whether each line is a
        whole row and whether cells are quoted.
        """
        self._pairs = pairwise(chain(lines, [""]))
        self._delimiter, self._columns = delimiter, columns
        cell = re.compile(f"(?<![^{delimiter}]) ?{_QUOTED}(?![^{delimiter}])")
        rows = (line for line in head if line.strip() and not _FROM_A_DATABASE.fullmatch(line))
        self._has_whole_rows = all(self._is_whole(cell.sub("", line)) for line in rows)
        self._quotes_cells = any(map(cell.search, head))

    def __iter__(self) -> Iterator[str]:
        """Yield the file's lines, quoting the cells of a row whose stray quote marks would
        otherwise join it to the next.
        """
        for line, following in self._pairs:
            starts_row, self.starts_row = self.starts_row, False
            if starts_row and '"' in line and self._are_rows(line, following):
                yield self._delimiter.join(map(_quoted, line.rstrip("\r\n").split(self._delimiter)))
            else:
                yield line

    def _is_whole(self, line: str) -> bool:
        """Return whether a line has just as many delimiters as a whole row."""
        return line.count(self._delimiter) == self._columns - 1

    def _are_rows(self, line: str, following: str) -> bool:
        """Return whether a line and the next are each a whole row, so that a quote mark in the line
        does not open a cell of several lines.
        """
        if not following and (self._quotes_cells or not line.endswith(("\n", "\r"))):
            cells = line.rstrip().split(self._delimiter)
            if any(cell.lstrip().startswith('"') and cell.count('"') % 2 for cell in cells):
                return False  # the file was cut off inside its last cell
        rows = [line, following or line]
        if not (self._has_whole_rows and all(map(self._is_whole, rows))):
            return False
        own, other = (re.sub(r"\d+", "0", row).split(self._delimiter) for row in rows)
        pairs = ((a.strip(), b.strip()) for a, b in zip(own, other, strict=True))
        alike = [b in (a, "") for a, b in pairs if "0" in a and re.fullmatch(r"[\w./:-]+", a)]
        return all(alike) and (self._delimiter == "\t" or bool(alike))


def _quoted(cell: str) -> str:
    """Put a CSV cell in quotes and double those inside it, unless it is already properly quoted."""
    return cell if re.fullmatch(f" *{_QUOTED}", cell) else '"' + cell.replace('"', '""') + '"'
