"""CSV and its kin, as programs and spreadsheets really write them."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any

from medsyn.data.readers.parsing.columns import Roles, are_names, match_columns
from medsyn.data.readers.parsing.rows import LINES_ABOVE_HEADER, Row, Table
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, TextFile, too_long
from medsyn.support.errors import UserError

_DELIMITERS = ",;\t|"
_TSV_DELIMITERS = "\t;,"


def open_delimited(file: TextFile, roles: Roles) -> Table:
    """Find the header and the delimiter.

    The header is the first line with two known columns, under the delimiter that gives the most.
    """
    lines = file.head.split("\n")[: LINES_ABOVE_HEADER + 1]
    candidates = [
        (number, delimiter, [cell.strip().strip('"') for cell in line.split(delimiter)], line)
        for number, line in enumerate(lines, start=1)
        for delimiter in (_TSV_DELIMITERS if file.suffix == ".tsv" else _DELIMITERS)
    ]
    # Below a row of plain names, a line with known ones is a row of data, or part of a note.
    last = next((number for number, _, cells, _ in candidates if are_names(cells)), len(lines))

    def fit(candidate: tuple[int, str, list[str], str]) -> tuple[int, ...]:
        number, _, cells, _ = candidate
        is_in_a_cell = sum(line.count('"') for line in lines[: number - 1]) % 2
        if number > last or is_in_a_cell:
            return (-1,)
        known = len(match_columns(cells, roles))
        if known >= 2:
            return 2, -number, known
        # With none known, the first line with several cells serves to list the columns.
        return known, len(cells) > 1, -number

    number, delimiter, _, line = max(candidates, key=fit)
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": f"{delimiter} " in line}
    names = [name.strip() for name in next(csv.reader([line], **dialect), [])]
    columns = match_columns(names, roles)
    rows = partial(_rows, file, number, dialect, names, columns)
    return Table("TSV" if delimiter == "\t" else "CSV", names, columns, rows)


def _rows(
    file: TextFile, header: int, dialect: dict[str, Any], names: list[str], columns: dict[str, str]
) -> Iterator[Row]:
    if repeated := [name for name in columns.values() if names.count(name) > 1]:
        raise UserError(f"{file.path}, line {header}: two columns are {repeated[0]}. Rename one.")
    indices = {role: names.index(name) for role, name in columns.items()}
    csv.field_size_limit(MAX_NOTE_CHARACTERS)
    with file.open(newline="") as text:
        below = (line for _, line in islice(file.numbered(text), header, None))
        lines = _Lines(below, dialect["delimiter"], len(names))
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
                    'Put such a cell in quotes, and write each " inside it twice.'
                ) from None
            if cells is None:
                return
            repeats_header = [cell.strip('\ufeff" ') for cell in cells] == names  # in joined files
            if repeats_header or not any(map(str.strip, cells)):
                continue
            if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
                raise UserError(
                    f"{location}: the row has {len(cells)} cells and the header {len(names)}. "
                    f"Quote cells that hold a line break or {dialect['delimiter']!r}."
                )
            yield location, {role: cells[index] for role, index in indices.items()}


class _Lines:
    """The line iterator for `csv.reader`, which escapes quotes that quote nothing.

    Many exports never quote, so a stray quote would join rows. A line is taken for a whole row if
    it has all its delimiters, and so does the next (or the file ends). Notes hold commas and bars,
    so unless the delimiter is a tab, both must also start with an id of the same shape.
    """

    starts_row = True

    def __init__(self, lines: Iterator[str], delimiter: str, columns: int) -> None:
        self._pairs = pairwise(chain(lines, [""]))
        self._delimiter, self._columns = delimiter, columns

    def __iter__(self) -> Iterator[str]:
        for line, following in self._pairs:
            starts_row, self.starts_row = self.starts_row, False
            if starts_row and '"' in line and self._are_rows(line, following):
                yield self._delimiter.join(map(_quoted, line.rstrip("\r\n").split(self._delimiter)))
            else:
                yield line

    def _are_rows(self, line: str, following: str) -> bool:
        rows = [line, following] if following else [line]
        if any(row.count(self._delimiter) != self._columns - 1 for row in rows):
            return False
        shapes = {re.sub(r"\d+", "0", row.partition(self._delimiter)[0]) for row in rows}
        is_id = len(shapes) == 1 and re.fullmatch(r"[\w.-]*0[\w.-]*", min(shapes)[:99])
        return self._delimiter == "\t" or bool(is_id)


def _quoted(cell: str) -> str:
    is_quoted = re.fullmatch(r' *"(?:[^"]++|"")*+"', cell)
    return cell if is_quoted else '"' + cell.replace('"', '""') + '"'
